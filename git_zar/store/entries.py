"""What is known of one name in the store. The summary cache is a table of these."""

from typing import Literal

from msgspec import Struct

from git_zar.errors import Diagnostic
from git_zar.model.rows import Row, Seen

State = Literal["same", "new", "behind", "merged", "altered", "damaged", "withdrawn"]
"""
same       the file and the journal agree
new        the file is a later version, which the next write takes in
behind     the file is missing or older
merged     each holds something that the other lacks
altered    the file rewrites what the journal says
damaged    there is no valid version
withdrawn  `sync` set this record aside in a clash
"""


class Entry(Struct, array_like=True, gc=False):
    state: State
    file: str | None
    """The blob ID of the file's bytes."""
    journal: str | None
    stamp: int = 0
    """The file's stat when it was read; 0 if that cannot be trusted."""
    row: Row | None = None
    seen: Seen | None = None
    body: bytes | None = None
    """The version that counts, unless a summary stands for it and it can be read again."""
    faults: tuple[Diagnostic, ...] = ()

    @property
    def version(self) -> str:
        """Names the version that counts, wherever it is kept."""
        if self.state == "merged":
            return f"{self.file}{self.journal}"
        return (self.file if self.state == "new" else self.journal) or ""


class Summary(Struct):
    tip: str | None
    entries: dict[str, Entry]
