"""A page of whole lines from an evidence file, hashed in the same pass."""

import codecs
import hashlib
import re
from collections import deque
from collections.abc import Iterator
from typing import BinaryIO

from msgspec import Struct

from git_zar.errors import ZarError
from git_zar.sources.files import BLOCK

MAX_LINES = 1000
MAX_BYTES = 2**20


class Range(Struct, frozen=True):
    start_line: int = 1
    max_lines: int = 80
    max_bytes: int = 16384
    tail: int | None = None
    grep: str | None = None
    verbatim: bool = True
    """False for a run's log: bytes that are not UTF-8 are replaced and long lines are cut."""


class Page(Struct):
    lines: list[tuple[int, str]]
    total_lines: int
    more: bool
    sha256: str
    byte_count: int
    fault: ZarError | None
    """Why there is no content. It counts only once the hash has been found right."""


class _Lines:
    """The file's lines. Of one that is longer than `longest` bytes, only the end is kept."""

    def __init__(self, file: BinaryIO, longest: int) -> None:
        self._file, self._longest = file, longest
        self.digest, self.size, self.is_utf8 = hashlib.sha256(), 0, True

    def __iter__(self) -> Iterator[bytes]:
        decoder, carry = codecs.getincrementaldecoder("utf-8")(), b""
        while True:
            block = self._file.read(BLOCK)
            self.digest.update(block)
            self.size += len(block)
            try:
                decoder.decode(block, not block)
            except UnicodeDecodeError:
                self.is_utf8 = False
                decoder.reset()
            if not block:
                break
            *whole, carry = (carry + block).split(b"\n")
            yield from (line + b"\n" for line in whole)
            carry = carry[-self._longest - 1 :]
        if carry:
            yield carry


def _check(wanted: Range) -> None:
    for flag, value, most in (
        ("--start-line", wanted.start_line, None),
        ("--max-lines", wanted.max_lines, MAX_LINES),
        ("--max-bytes", wanted.max_bytes, MAX_BYTES),
        ("--tail", 1 if wanted.tail is None else wanted.tail, MAX_LINES),
    ):
        if value < 1 or (most and value > most):
            bound = f" and at most {most}" if most else ""
            raise ZarError("evidence_range", f"{flag} must be at least 1{bound}.")


def read_page(file: BinaryIO, wanted: Range) -> Page:
    _check(wanted)
    try:
        grep = re.compile(wanted.grep, re.IGNORECASE) if wanted.grep else None
    except re.error as error:
        message = f"--grep is not a regular expression: {error}."
        raise ZarError("arguments", message, "Escape special characters with \\.") from None
    source, kept = _Lines(file, wanted.max_bytes), deque[tuple[int, bytes]]()
    total = size = 0
    more, fault = False, None
    for total, line in enumerate(source, 1):
        if more or total < wanted.start_line:
            continue
        if grep and not grep.search(line.decode(errors="replace")):
            continue
        if len(line) > wanted.max_bytes and not wanted.verbatim:
            line = line[-wanted.max_bytes :]
        if not wanted.tail and len(kept) == wanted.max_lines:
            more = True
        elif len(line) > wanted.max_bytes:
            message = f"Line {total} is longer than {wanted.max_bytes} bytes."
            more, fault = True, ZarError("evidence_line_too_long", message, "Raise --max-bytes.")
        elif not wanted.tail and size + len(line) > wanted.max_bytes:
            more = True
        else:
            kept.append((total, line))
            size += len(line)
            while wanted.tail and (len(kept) > wanted.tail or size > wanted.max_bytes):
                size -= len(kept.popleft()[1])
    if wanted.verbatim and not source.is_utf8:
        hint = "`git zar evidence read ID` shows a run's log all the same."
        fault = ZarError("evidence_encoding", "The evidence is not UTF-8 text.", hint)
    lines = [(number, line.decode(errors="replace")) for number, line in kept]
    return Page(lines, total, more, source.digest.hexdigest(), source.size, fault)
