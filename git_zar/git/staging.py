"""What the commit being made holds. In a hook, git names its index in the environment."""

import os
import re

from msgspec import Struct

from git_zar.git.repository import Repository, names_in


class Staged(Struct, frozen=True):
    path: str
    old: str | None
    new: str | None
    is_link: bool


def staged_changes(repo: Repository) -> list[Staged]:
    listing = ("diff", "--cached", "--raw", "-z", "--no-renames", "--no-abbrev", "--no-relative")
    items, found = names_in(repo.run(*listing)), []
    for header, path in zip(items[::2], items[1::2], strict=True):
        _, mode, *oids, _ = header.split()
        old, new = (oid if oid.strip("0") else None for oid in oids)
        found.append(Staged(path, old, new, mode == "120000"))
    return found


def incoming_commits(repo: Repository) -> list[str]:
    """The commits being merged or picked. While merge drivers run, only the environment tells."""
    heads = [repo.commit_named(name) for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")]
    heads += [key[8:].lower() for key in os.environ if key.startswith("GITHEAD_")]
    if (squash := repo.git_dir / "SQUASH_MSG").exists():
        heads += re.findall(r"(?m)^commit ([0-9a-f]{40,})$", squash.read_text("utf-8", "replace"))[
            :1
        ]
    return [head for head in heads if head]
