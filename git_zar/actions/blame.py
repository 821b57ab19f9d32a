"""`blame`: which experiment brought in each line of a file, and what it gained.

It follows the experiments' own lineage, not git's. To git, a line that was changed, discarded and
put back belongs to the commit that put it back.
"""

from decimal import Decimal

from msgspec import Struct

from git_zar.actions.ancestry import Ancestry
from git_zar.actions.log import line_of
from git_zar.git import code, patches
from git_zar.model.history import History
from git_zar.model.layout import commit_in
from git_zar.model.rows import Row
from git_zar.sources.files import read_limited
from git_zar.store.codes import Codes
from git_zar.store.place import Store
from git_zar.store.read import read

MAX_BYTES = 8 * 2**20


class Blamed(Struct):
    line: int
    text: str
    experiment_id: str | None
    """None for a line that no experiment has run."""
    gain: Decimal | None


class Blame(Struct):
    path: str
    lines: list[Blamed]


def _line_of_work(history: History, tip: Row | None) -> list[Row]:
    """The experiment and those that it builds on, oldest first."""
    chain: dict[str, Row] = {}
    while tip and tip.id not in chain:
        chain[tip.id] = tip
        tip = history.rows.get(tip.baseline_id or tip.parent_id or "")
    return list(chain.values())[::-1]


def blame(store: Store, file: str) -> Blame:
    snapshot, repo, path = read(store), store.git(), store.from_root(file)
    content = read_limited(store.root / path, MAX_BYTES)
    history, codes = snapshot.history, Codes(snapshot)
    ancestry = Ancestry(snapshot, codes, repo.head())
    rows = [row for row in history.current() if commit_in(row.code_ref)]
    kept = [row for row in rows if row.decision == "keep"]
    at_head = [row for row in rows if codes(row) == ancestry.code]
    tip = ancestry.nearest([row for row in at_head if row in kept] or at_head or kept)
    chain = [row for row in _line_of_work(history, tip) if commit_in(row.code_ref)]
    versions = code.read_objects(
        repo, [f"{commit_in(row.code_ref)}:{store.from_top(path)}" for row in chain]
    )
    steps: list[tuple[Row | None, bytes]] = [
        (r, v[1]) for r, v in zip(chain, versions, strict=True) if v
    ]
    owners: list[Row | None] = []
    previous = b""
    for row, data in [*steps, (None, content)]:
        data = data if data.endswith(b"\n") or not data else data + b"\n"
        for first, removed, added in (
            reversed(patches.hunks(previous, data)) if data != previous else ()
        ):
            owners[first : first + removed] = [row] * added
        previous = data
    gains = {row.id: line_of(history, row).gain for row in set(filter(None, owners))}
    texts = previous.decode(errors="replace").split("\n")[:-1]
    lines = [
        Blamed(
            number, text.removesuffix("\r"), row.id if row else None, gains[row.id] if row else None
        )
        for number, (text, row) in enumerate(zip(texts, owners, strict=True), 1)
    ]
    return Blame(path, lines)
