"""Record commits, made beside the user's staged and unstaged work without touching it.

`git commit --only` would run the user's hooks, which can add code to the commit or stash files
under a running job. So the commit is built in an index of its own.
"""

import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from git_zar.errors import ZarError
from git_zar.git.repository import GitFailed, Repository, names_in
from git_zar.git.worktree import operation_under_way

_ATTEMPTS = 10
_TRAILERS_PER_CALL = 200


def require_calm(repo: Repository) -> None:
    if operation := operation_under_way(repo):
        hint = f"Finish or abort the {operation}, then run `git zar commit`."
        raise ZarError("conflict", f"A {operation} is under way.", hint, "git")


def pending(repo: Repository, store: str) -> list[str]:
    """The paths in the store that may differ from HEAD."""
    listing = ("status", "--porcelain", "-z", "-uall", "--no-renames", "--")
    lines = names_in(repo.run(*listing, f":(top,literal){store}"))
    return list(dict.fromkeys(line[3:] for line in lines))


def is_ignored(repo: Repository, *paths: str) -> bool:
    return repo.ask("check-ignore", "--", *paths) is not None


class Draft:
    """HEAD's tree with these paths as they are in the work tree."""

    def __init__(self, repo: Repository, paths: Sequence[str]) -> None:
        self._repo, self._head = repo, repo.commit_named("HEAD")
        self._paths = b"".join(os.fsencode(path) + b"\0" for path in paths)
        with tempfile.TemporaryDirectory() as folder:
            env: dict[str, str | None] = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            plain = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false")
            repo.run(*plain, "read-tree", self._head or "--empty", env=env)
            repo.run(*plain, *self._update(), stdin=self._paths, env=env)
            self._tree = repo.run("write-tree", env=env).decode().strip()
        self.changed = list(paths)
        if self._head:
            listing = ("diff-tree", "-r", "-z", "--name-only", "--no-renames")
            self.changed = names_in(repo.run(*listing, self._head, self._tree))

    @staticmethod
    def _update() -> tuple[str, ...]:
        return "update-index", "--add", "--remove", "-z", "--stdin"

    def stage(self) -> None:
        """Bring the real index up to date, waiting a moment for another git to let go of it."""
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                self._repo.run(*self._update(), stdin=self._paths, shielded=True)
            except GitFailed as failure:
                if attempt == _ATTEMPTS or ".lock" not in failure.cause:
                    raise
                time.sleep(0.1)
            else:
                return

    def commit(self, message: str) -> str:
        repo, parent = self._repo, ("-p", self._head) if self._head else ()
        sign = ("-S",) if repo.config("commit.gpgsign", "--type=bool") == "true" else ()
        making = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *sign, *parent, self._tree)
        commit = repo.run(*making, stdin=message.encode(errors="replace")).decode().strip()
        # The index goes first. Were HEAD ahead of it after a kill, the user's next commit would
        # delete the records; this way round they are merely staged.
        self.stage()
        reason = "git zar: " + message.partition("\n")[0]
        repo.run("update-ref", "-m", reason, "HEAD", commit, self._head or "", shielded=True)
        return commit


def trailers_in(repo: Repository, message_file: Path) -> list[str]:
    """Git's own parsing: pygit2 keeps only the last of a repeated key."""
    output = repo.run("interpret-trailers", "--parse", str(message_file))
    return output.decode(errors="replace").splitlines()


def add_trailers(repo: Repository, message_file: Path, trailers: Sequence[str]) -> None:
    for first in range(0, len(trailers), _TRAILERS_PER_CALL):
        flags = [f"--trailer={each}" for each in trailers[first : first + _TRAILERS_PER_CALL]]
        placing = ("--in-place", "--where=end", "--if-exists=add", "--if-missing=add")
        repo.run("interpret-trailers", *placing, *flags, str(message_file))
