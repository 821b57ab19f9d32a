"""Names for experiments' code, alike for commits that differ only in their records."""

from msgspec import Struct

from git_zar.git import code, refs
from git_zar.model.layout import commit_in
from git_zar.model.rows import UNSEEN, Row
from git_zar.store import cache
from git_zar.store.read import Snapshot

_CACHE = "code-names"


class _Known(Struct):
    locations: list[str]
    names: dict[str, str]


class Codes:
    """Call it with a row. An experiment with no commit here goes by its code_ref."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._repo, self._seen = snapshot.store.repo, snapshot.history.seen
        self._names: dict[str, str] = {}
        if self._repo is None:
            return
        others = (each.label.location for each in refs.journals(self._repo))
        self._locations = sorted({snapshot.store.location, *others})
        rows = snapshot.history.rows.values()
        unnamed = {row.code_ref for row in rows if not self._seen.get(row.id, UNSEEN).code}
        known = (
            cache.load(self._repo.common_dir, _CACHE, _Known) if unnamed and snapshot.tip else None
        )
        if known and known.locations == self._locations:
            self._names = known.names
        commits = [commit for ref in unnamed - self._names.keys() if (commit := commit_in(ref))]
        present = list(code.existing(self._repo, commits)) if commits else []
        if found := self.of_commits(present):
            self._names |= {f"git:{commit}": name for commit, name in found.items()}
            if snapshot.tip:  # only the journal keeps a commit, and so its name, from vanishing
                cache.save(self._repo.common_dir, _CACHE, _Known(self._locations, self._names))

    def of_commits(self, commits: list[str]) -> dict[str, str]:
        return code.code_names(self._repo, commits, self._locations) if self._repo else {}

    def __call__(self, row: Row) -> str:
        return self._seen.get(row.id, UNSEEN).code or self._names.get(row.code_ref, row.code_ref)
