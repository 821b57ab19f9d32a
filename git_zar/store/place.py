"""Where a project is, and what a command working on it has to report."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from git_zar.errors import Diagnostic, ZarError, warning
from git_zar.git import refs
from git_zar.git.repository import GitFailed, Repository, discover
from git_zar.model.layout import STORE
from git_zar.model.times import stamp

if TYPE_CHECKING:
    from git_zar.git.objects import Objects

Progress = Callable[[str, int, int], None]
"""Told what is being done, how much is done, and how much there is."""


def now() -> str:
    return stamp(datetime.now(UTC))


class Store:
    def __init__(
        self, root: Path, repo: Repository | None, progress: Progress | None = None
    ) -> None:
        self.root, self.repo, self.folder = root, repo, root / STORE
        self.progress: Progress = progress or (lambda *_: None)
        self.warnings: list[Diagnostic] = []
        self.has_written = False
        inside = root.relative_to(repo.top).parts if repo else ()
        self.location = "".join(f"{part}/" for part in inside)
        """The project root in the repository: empty, or with a final slash."""

    @classmethod
    def locate(cls, project: Path | None = None, progress: Progress | None = None) -> "Store":
        """The project in that folder, or else the nearest one up to the work tree's root."""
        start = (project or Path.cwd()).resolve()
        if not start.is_dir():
            raise ZarError("io", f"{start} is not a folder.", "Check --project.", str(start))
        try:
            repo = discover(start)
        except GitFailed as failure:
            store = cls(start, None, progress)
            store.warn(_without_journal(failure.cause))
            return store
        if project or not repo or start == repo.top or (start / STORE).exists():
            return cls(start, repo, progress)
        known = {repo.top / each.label.location for each in refs.journals(repo)}
        above = (each for each in (start, *start.parents) if each.is_relative_to(repo.top))
        root = next((each for each in above if each in known or (each / STORE).exists()), start)
        return cls(root, repo, progress)

    def warn(self, *diagnostics: Diagnostic) -> None:
        """Errors are reported as warnings here: the command goes on."""
        found = (each.as_warning() for each in diagnostics)
        self.warnings = list(dict.fromkeys([*self.warnings, *found]))

    def git(self) -> Repository:
        if self.repo is None:
            hint = "Run `git init` and commit the code."
            raise ZarError("conflict", f"{self.root} is not in a git repository.", hint, "git")
        return self.repo

    @cached_property
    def objects(self) -> "Objects | None":
        """None where there can be no journal: without git, or beyond pygit2."""
        if self.repo is None:
            return None
        from git_zar.git.objects import Objects, Unsupported

        try:
            return Objects(self.repo)
        except Unsupported as cause:
            self.warn(_without_journal(f"pygit2 cannot open this repository ({cause})"))
            return None

    def from_root(self, path: str | Path) -> str:
        """A path that the user typed, as records spell it: from the project root, or absolute."""
        here = Path.cwd()
        if not here.is_relative_to(self.root) and not os.path.lexists(path):
            here = self.root
        full = Path(os.path.normpath(here / path))
        for each in (full, full.parent.resolve() / full.name):
            if each.is_relative_to(self.root):
                return each.relative_to(self.root).as_posix()
        return full.as_posix()

    def from_top(self, path: str) -> str:
        """A record's path, as git spells it."""
        top = self.git().top
        full = os.path.normpath(os.path.join(self.root, path))
        return full.removeprefix(os.path.join(top, "")).replace(os.sep, "/")

    def worktree_id(self, *, create: bool = False) -> str | None:
        """Random, so that it outlasts a move of the folder and tells a remote nothing."""
        if self.repo is None:
            return None
        path = self.repo.git_dir / "zar-worktree"
        known = path.read_text("ascii", "replace") if path.exists() else ""
        if create and not known:
            path.write_text(known := os.urandom(6).hex())
        return known or None


def _without_journal(cause: str) -> Diagnostic:
    message = f"There is no journal and there are no notes, only the record files: {cause}."
    return warning("journal_unavailable", message, path="git")
