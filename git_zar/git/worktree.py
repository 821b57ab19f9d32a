"""The state of the work tree, as the git executable sees it. Nothing here writes the index."""

from pathlib import Path

from msgspec import Struct

from git_zar.git.repository import Repository, names_in
from git_zar.model.layout import STORE, in_a_store

CODE = (":/", f":(top,exclude,glob)**/{STORE}/**")
"""Pathspecs for everything but the stores."""
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Change(Struct, frozen=True):
    status: str
    path: str

    @property
    def is_untracked(self) -> bool:
        return self.status == "??"


def changes(
    repo: Repository, *pathspecs: str, env: dict[str, str | None] | None = None
) -> list[Change]:
    # -uall overrides status.showUntrackedFiles, which could hide files.
    output = repo.run(
        "status", "--porcelain", "-z", "-uall", "--no-renames", "--", *pathspecs, env=env
    )
    found = [Change(line[:2], line[3:]) for line in names_in(output)]
    if not any(change.status == " M" for change in found):
        return found
    # `git status` flags a file whose size changed even if a clean filter gives the same content.
    real = set(_diff(repo, "--", *pathspecs))
    return [change for change in found if change.status != " M" or change.path in real]


def _diff(repo: Repository, *args: str) -> list[str]:
    """The paths whose content differs. `git diff` refreshes the index, so it gets a copy."""
    import shutil
    import tempfile

    index = Path(repo.ask("rev-parse", "--path-format=absolute", "--git-path", "index") or "")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "index")
        if index.is_file():
            shutil.copy2(index, copy)
        options = ("-c", "diff.autoRefreshIndex=true", "-c", "core.splitIndex=false")
        listing = ("diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--no-relative")
        return names_in(repo.run(*options, *listing, *args, env={"GIT_INDEX_FILE": str(copy)}))


def differences(repo: Repository, commit: str) -> list[Change]:
    """How the code in the work tree differs from a commit's, untracked files included."""
    found = changes(repo, *CODE)
    untracked = [change for change in found if change.is_untracked]
    if len(untracked) < len(found):
        paths = _diff(repo, commit, "--", *CODE)
    else:
        paths = changed_between(repo, commit, "HEAD")
    return [Change(" M", path) for path in paths] + untracked


def changed_between(
    repo: Repository, old: str, new: str, *pathspecs: str, cwd: Path | None = None
) -> list[str]:
    listing = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new, "--")
    paths = names_in(repo.run(*listing, *(pathspecs or CODE), cwd=cwd))
    return [path for path in paths if not in_a_store(path)]


def hidden_from_git(repo: Repository) -> list[str]:
    """Files in the work tree whose edits git was told not to look for."""
    lines = names_in(repo.run("ls-files", "-v", "-z", "--", *CODE))
    flagged = [line[2:] for line in lines if line[0].islower() or line[0] == "S"]
    return [path for path in flagged if (repo.top / path).exists()]


def operation_under_way(repo: Repository) -> str | None:
    return next(
        (name for file, name in _OPERATIONS.items() if (repo.git_dir / file).exists()), None
    )
