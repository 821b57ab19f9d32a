"""Diffs computed in this process, for views that need hundreds of them."""

from collections.abc import Iterable

import pygit2

from git_zar.git.repository import Repository
from git_zar.model.layout import STORE
from git_zar.model.text import inert


def patches(
    repo: Repository, pairs: Iterable[tuple[str, str]], limit: int
) -> dict[tuple[str, str], str]:
    """The code diff of each pair of commits that the repository has, cut at `limit` characters."""
    objects, found = pygit2.Repository(str(repo.git_dir)), {}
    for pair in pairs:
        old, new = (objects.get(commit) for commit in pair)
        if old is not None and new is not None:
            text = "".join(
                _between(objects, old.peel(pygit2.Tree), new.peel(pygit2.Tree), "", limit)
            )
            found[pair] = inert(text if len(text) <= limit else text[:limit] + "\n[cut]\n")
    return found


def _between(
    objects: pygit2.Repository,
    old: pygit2.Tree | None,
    new: pygit2.Tree | None,
    folder: str,
    limit: int,
) -> Iterable[str]:
    """libgit2's own tree diff would walk the thousands of records too."""
    sides = [{entry.raw_name: entry for entry in tree or ()} for tree in (old, new)]
    for name in sorted(sides[0].keys() | sides[1].keys(), key=lambda name: name or b""):
        before, after = (side.get(name) for side in sides)
        path = folder + (name or b"").decode(errors="replace")
        if name == STORE.encode() or (
            before is not None and after is not None and before.id == after.id
        ):
            continue
        trees = [each if isinstance(each, pygit2.Tree) else None for each in (before, after)]
        blobs = [each if isinstance(each, pygit2.Blob) else None for each in (before, after)]
        if trees != [None, None]:
            yield from _between(objects, trees[0], trees[1], f"{path}/", limit)
        if any(blob is not None and blob.size > 2**20 for blob in blobs):
            yield f"diff --git a/{path} b/{path}\n[over 1 MiB]\n"
        elif blobs != [None, None]:
            patch = pygit2.Patch.create_from(blobs[0], blobs[1], path, path)
            yield patch.data.replace(b"\r\n", b"\n").decode(errors="replace")[: limit + 1]


def hunks(old: bytes, new: bytes) -> list[tuple[int, int, int]]:
    """Each edit as (index of its first old line, old lines removed, new lines added)."""
    flags = pygit2.enums.DiffOption.IGNORE_WHITESPACE_EOL | pygit2.enums.DiffOption.FORCE_TEXT
    patch = pygit2.Patch.create_from(old, new, flag=flags, context_lines=0)
    return [(h.old_start - bool(h.old_lines), h.old_lines, h.new_lines) for h in patch.hunks]
