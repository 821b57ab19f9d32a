"""Our refs, read without pygit2, whose import would double the time of a reading command."""

import os
from urllib.parse import quote, unquote

from msgspec import Struct

from git_zar.git.repository import Repository

JOURNALS = "refs/zar/"
NOTES = "refs/notes/zar"


class Label(Struct, frozen=True):
    """What every journal commit says of its project, so that it is found when no file is left."""

    location: str
    """The project root in the repository: empty, or with a final slash."""
    created_at: str

    def line(self) -> str:
        return f"Zar-Journal: 1 /{quote(os.fsencode(self.location))} {self.created_at}"


class JournalRef(Struct, frozen=True):
    project_id: str
    tip: str
    label: Label


def journals(repo: Repository, namespace: str = JOURNALS) -> list[JournalRef]:
    """Oldest project first."""
    trailer = "%(trailers:key=Zar-Journal,valueonly,separator=%x20)"
    listing = repo.run(
        "for-each-ref", f"--format=%(refname) %(objectname) %(objecttype) {trailer}", namespace
    )
    found = []
    for line in listing.decode(errors="replace").splitlines():
        ref, tip, kind, *words = line.split()
        label = Label("?", "")
        if len(words) == 3:
            label = Label(unquote(words[1][1:], errors="surrogateescape"), words[2])
        if kind == "commit":
            found.append(JournalRef(ref.removeprefix(namespace), tip, label))
    return sorted(found, key=lambda each: each.label.created_at)


def may_be_unsupported(repo: Repository) -> bool:
    """Only a repository with extensions, such as SHA-256 or reftable, is beyond pygit2."""
    return b"[extensions]" in (repo.common_dir / "config").read_bytes().lower()
