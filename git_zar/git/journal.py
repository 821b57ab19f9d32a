"""The journal: a commit for each write, whose extra parents keep the experiments' code alive.

Its tree holds the store's files, with a shard folder before each file name so that a write costs
the same at any size, and two folders of its own:

    versions/<shard>/<key>/<blob ID>   versions that were once current, to tell old from edited
    forgotten/<shard>/<log name>       logs that were taken out and must stay out
"""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pygit2

from git_zar.git.code import tips
from git_zar.git.objects import Objects, git_errors
from git_zar.git.refs import JOURNALS, Label
from git_zar.model.layout import LOGS

VERSIONS, FORGOTTEN = "versions", "forgotten"
_PINS_PER_COMMIT = 100


def path_of(name: str) -> str:
    """Where the journal keeps the file of this name."""
    folder, slash, rest = name.partition("/")
    shard = zlib.crc32(rest.partition("/")[0].encode(errors="replace")) & 255
    return f"{folder}/{shard:02x}/{rest}" if slash else name


def name_at(path: str) -> str:
    """The inverse. A path that is in no proper shard gets a name that nothing accepts."""
    name = re.sub(r"/[0-9a-f]{2}/", "/", path, count=1)
    return name if path_of(name) == path else f"?/{path}"


def version_name(key: str, oid: str = "") -> str:
    return f"{VERSIONS}/{key.replace('/', '.')}/{oid}".rstrip("/")


def tombstone_of(log: str) -> str:
    return FORGOTTEN + log.removeprefix(LOGS)


def is_bookkeeping(name: str) -> bool:
    plain = r"[a-z0-9][A-Za-z0-9._@-]{0,150}"
    return bool(re.fullmatch(rf"{VERSIONS}/{plain}/[0-9a-f]{{40}}|{FORGOTTEN}/{plain}", name))


class Journal:
    """One state of a project's journal."""

    def __init__(self, objects: Objects, project_id: str, tip: str | None) -> None:
        self.objects, self.project_id, self.tip = objects, project_id, tip
        self._tree = objects.tree_of(tip)

    @property
    def ref(self) -> str:
        return JOURNALS + self.project_id

    def at(self, tip: str | None) -> "Journal":
        return Journal(self.objects, self.project_id, tip)

    def oid(self, name: str) -> str | None:
        found = self.objects.at(self._tree, path_of(name))
        return str(found.id) if isinstance(found, pygit2.Blob) else None

    def read(self, name: str) -> bytes | None:
        oid = self.oid(name)
        return self.objects.blob(oid) if oid else None

    def size(self, oid: str) -> int:
        return self.objects.db.odb.read_header(oid)[1]

    def versions(self, key: str) -> dict[str, bytes]:
        found = self.objects.at(self._tree, path_of(version_name(key)))
        entries = found if isinstance(found, pygit2.Tree) else ()
        return {str(each.id): each.data for each in entries if isinstance(each, pygit2.Blob)}

    def holds(self, tip: str) -> bool:
        """Whether the repository still has that journal commit."""
        return tip in self.objects.db

    def since(self, earlier: "Journal", folder: str = "") -> Iterator[tuple[str, str | None]]:
        """Each name that differs from `earlier`, with its blob now. A link is no blob."""
        old, new = (
            self.objects.at(t, folder) if folder else t for t in (earlier._tree, self._tree)
        )
        for path, entry in self.objects.changed(old, new, folder and f"{folder}/"):
            regular = (
                isinstance(entry, pygit2.Blob) and entry.filemode != pygit2.enums.FileMode.LINK
            )
            yield name_at(path), str(entry.id) if entry is not None and regular else None

    def forgotten(self) -> set[str]:
        names = (name for name, _ in self.since(self.at(None), FORGOTTEN))
        return {LOGS + name.removeprefix(FORGOTTEN) for name in names if is_bookkeeping(name)}

    def extended(
        self,
        edits: Mapping[str, str | None],
        subject: str,
        label: Label,
        pins: Iterable[str] = (),
        merged: str | None = None,
    ) -> "Journal":
        """The next state. It counts only once it is published."""
        with git_errors():
            tree = self.objects.edited(self._tree, {path_of(n): oid for n, oid in edits.items()})
            code, tip = list(dict.fromkeys(pins)), self.tip
            if len(code) > _PINS_PER_COMMIT:
                # Git queues parents in a list by date. With thousands, every walk, gc's too, takes
                # quadratic time, unless they are few or it meets the oldest first.
                code = tips(self.objects.repo, code)
            for first in range(0, max(len(code), 1), _PINS_PER_COMMIT):
                own = [each for each in (tip, None if first else merged) if each]
                message = f"{subject}\n\n{label.line()}\nZar-Previous: {len(own)}\n"
                parents = own + code[first : first + _PINS_PER_COMMIT][::-1]
                tip = self.objects.commit(tree, parents, message)
        return self.at(tip)

    def publish(self) -> None:
        """The commit point of a write."""
        assert self.tip
        with git_errors():
            self.objects.move(self.ref, self.tip)

    def _previous(self, commit: str) -> list[str]:
        """The parents that are journal commits; they come before the pinned ones."""
        found = self.objects.db[commit].peel(pygit2.Commit)
        count = re.search(r"^Zar-Previous: ([0-9])$", found.message, re.MULTILINE)
        own = found.parent_ids[: int(count[1]) if count else 0]
        return [str(each) for each in own if each in self.objects.db]

    def is_entry(self, commit: str) -> bool:
        return "\nZar-Previous: " in self.objects.db[commit].peel(pygit2.Commit).message

    def without(self, logs: Sequence[str]) -> "Journal":
        """The same history with these logs in none of its commits.

        Nothing in it depends on the clock, so every clone arrives at the same commits.
        """
        rewritten: dict[str, str] = {}
        stack, paths = [self.tip] if self.tip and logs else [], [path_of(name) for name in logs]
        while stack:
            previous = self._previous(stack[-1])
            if waiting := [each for each in previous if each not in rewritten]:
                stack += waiting
                continue
            old = self.objects.db[oid := stack.pop()].peel(pygit2.Commit)
            parents = [rewritten.get(str(each), str(each)) for each in old.parent_ids]
            present: dict[str, str | None] = {path: None for path in paths if path in old.tree}
            if present or parents != list(map(str, old.parent_ids)):
                with git_errors():
                    tree = self.objects.edited(old.tree, present)
                    rewritten[oid] = self.objects.commit(
                        tree, parents, old.message, old.commit_time
                    )
            else:
                rewritten[oid] = oid
        return self.at(rewritten.get(self.tip or "", self.tip))
