"""Writing trees, commits and our own refs through pygit2."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pygit2
from pygit2.enums import FileMode, Option

from git_zar.errors import ZarError
from git_zar.git.repository import Repository

_LOCK_PATIENCE = 2.0
_PACKED_FROM = 100


class Unsupported(Exception):
    """pygit2 cannot open this repository."""


@contextmanager
def git_errors() -> Iterator[None]:
    try:
        yield
    except pygit2.GitError as error:
        hint = "Check the free space and the permissions of the git directory, then `git fsck`."
        raise ZarError("io", f"Git's object store failed: {error}.", hint, "git") from None


class Objects:
    def __init__(self, repo: Repository) -> None:
        pygit2.option(Option.ENABLE_FSYNC_GITDIR, True)
        # The git executable has found this repository, so it has passed git's own test.
        pygit2.option(Option.SET_OWNER_VALIDATION, False)
        try:
            self.db = pygit2.Repository(str(repo.common_dir))
        except (pygit2.GitError, ValueError) as error:
            raise Unsupported(str(error).rpartition(": ")[2]) from None
        self.repo = repo

    def tip(self, ref: str) -> str | None:
        found = self.db.references.get(ref)
        return None if found is None else str(found.resolve().target)

    def tree_of(self, commit: str | None) -> pygit2.Tree | None:
        return self.db[commit].peel(pygit2.Tree) if commit else None

    def blob(self, oid: str) -> bytes | None:
        found = self.db.get(oid)
        return found.data if isinstance(found, pygit2.Blob) else None

    def add_blob(self, data: bytes) -> str:
        with git_errors():
            return str(self.db.create_blob(data))

    def add_blobs(self, blobs: Mapping[str, bytes]) -> dict[str, str]:
        """Many go into one pack, which is one file to flush where loose ones are thousands."""
        if len(blobs) < _PACKED_FROM:
            return {key: self.add_blob(data) for key, data in blobs.items()}
        stream = b"".join(b"blob\ndata %d\n%b\n" % (len(data), data) for data in blobs.values())
        # Git flushes a pack but not loose objects, and delta chains would slow every later read.
        packing = ("-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--depth=0")
        self.repo.run(*packing, "--done", stdin=stream + b"done\n")
        return {key: str(pygit2.hash(data)) for key, data in blobs.items()}

    @staticmethod
    def at(tree: pygit2.Tree | None, path: str) -> pygit2.Object | None:
        return tree[path] if tree is not None and path in tree else None

    def edited(self, tree: pygit2.Tree | None, edits: Mapping[str, str | None]) -> pygit2.Oid:
        """The tree with these blobs put at their paths; None removes a path."""
        builder = self.db.TreeBuilder(tree) if tree is not None else self.db.TreeBuilder()
        below: dict[str, dict[str, str | None]] = {}
        for path, oid in edits.items():
            name, slash, rest = path.partition("/")
            if slash:
                below.setdefault(name, {})[rest] = oid
            elif oid:
                builder.insert(name, pygit2.Oid(hex=oid), FileMode.BLOB)
            elif builder.get(name) is not None:
                builder.remove(name)
        for name, inner in below.items():
            old = self.at(tree, name)
            new = self.edited(old if isinstance(old, pygit2.Tree) else None, inner)
            if len(self.db[new].peel(pygit2.Tree)):
                builder.insert(name, new, FileMode.TREE)
            elif old is not None:
                builder.remove(name)
        return builder.write()

    def commit(
        self, tree: pygit2.Oid, parents: Sequence[str], message: str, when: int | None = None
    ) -> str:
        # A fixed identity: recording must work where none is configured.
        who = pygit2.Signature("git zar", "git-zar@localhost", when or int(time.time()), 0)
        ids = [pygit2.Oid(hex=parent) for parent in parents]
        return str(self.db.create_commit(None, who, who, message, tree, list(ids)))

    def move(self, ref: str, commit: str) -> None:
        """Point one of our refs at a commit. The caller holds the write lock."""
        wait_out(self.repo.common_dir / f"{ref}.lock")
        self.db.references.create(ref, pygit2.Oid(hex=commit), force=True)

    def changed(
        self, old: pygit2.Object | None, new: pygit2.Object | None, path: str = ""
    ) -> Iterator[tuple[str, pygit2.Object | None]]:
        """Each path that is no tree and differs, with what `new` has there."""
        sides = [
            {(entry.raw_name or b"").decode(errors="replace"): entry for entry in tree}
            if isinstance(tree, pygit2.Tree)
            else {}
            for tree in (old, new)
        ]
        for name in sides[0] | sides[1]:
            before, after = sides[0].get(name), sides[1].get(name)
            if before is not None and after is not None and before.id == after.id:
                continue
            if (
                any(isinstance(each, pygit2.Tree) for each in (before, after))
                and path.count("/") < 4
            ):
                yield from self.changed(before, after, f"{path}{name}/")
                if after is None or isinstance(after, pygit2.Tree):
                    continue
            yield path + name, after


def wait_out(lock: Path) -> None:
    """Give `git gc` a moment with a lock on our ref. One that stays was left by a kill."""
    with suppress(FileNotFoundError):
        deadline = time.monotonic() + _LOCK_PATIENCE
        while time.time() - lock.stat().st_mtime < _LOCK_PATIENCE and time.monotonic() < deadline:
            time.sleep(0.05)
        lock.unlink()
