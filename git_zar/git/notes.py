"""The notes on code commits: lines of text, one for each experiment."""

from collections.abc import Mapping

import pygit2

from git_zar.git.objects import Objects, git_errors
from git_zar.git.refs import NOTES


def _places(commit: str) -> tuple[str, ...]:
    """Ours first. Git changes the fan-out as it sees fit when it writes notes itself."""
    return f"{commit[:2]}/{commit[2:]}", commit, f"{commit[:2]}/{commit[2:4]}/{commit[4:]}"


def _lines(entry: pygit2.Object | None) -> list[str]:
    text = entry.data.decode(errors="replace") if isinstance(entry, pygit2.Blob) else ""
    return [line for line in text.split("\n") if line.strip()]


def _text(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")


class Notes:
    def __init__(self, objects: Objects, tip: str | None) -> None:
        self._objects, self.tip, self._tree = objects, tip, objects.tree_of(tip)

    @classmethod
    def current(cls, objects: Objects) -> "Notes":
        return cls(objects, objects.tip(NOTES))

    def lines(self, commit: str) -> list[str]:
        found = (self._objects.at(self._tree, place) for place in _places(commit))
        return [line for entry in found for line in _lines(entry)]

    def everything(self, expected: Mapping[str, list[str]]) -> dict[str, list[str]]:
        """A note that is as expected is known by its ID, which is quicker than reading it."""
        found = {}
        for path, entry in self._objects.changed(None, self._tree):
            if entry is not None and len(commit := path.replace("/", "")) == 40:
                lines = expected.get(commit, [])
                found[commit] = lines if pygit2.hash(_text(lines)) == entry.id else _lines(entry)
        return found

    def write(self, notes: Mapping[str, list[str]], *others: str) -> None:
        """Replace these notes; no lines means no note. `others` become parents too."""
        edits: dict[str, str | None] = {}
        blobs = self._objects.add_blobs(
            {key: _text(lines) for key, lines in notes.items() if lines}
        )
        for commit in notes:
            ours, *elsewhere = _places(commit)
            edits |= {p: None for p in elsewhere if self._objects.at(self._tree, p) is not None}
            edits[ours] = blobs.get(commit)
        if edits or others:
            with git_errors():
                parents = [each for each in (self.tip, *others) if each]
                tree = self._objects.edited(self._tree, edits)
                self._objects.move(NOTES, self._objects.commit(tree, parents, "Notes by git zar\n"))
