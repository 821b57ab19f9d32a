"""Caches in the git directory. One that is missing, damaged or from another release is empty."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from git_zar import __version__

T = TypeVar("T")

FOLDER = "zar"
_FORMAT = f"git-zar {__version__} cache 1\n".encode()
"""Raise the number whenever a cached value would be computed differently."""


def stamp_of(status: os.stat_result) -> int:
    """Changes with every edit. Nobody can set the change time back, as they can the other one."""
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino)) or 1


def is_settled(status: os.stat_result) -> bool:
    """False while another edit could still fall into the same tick of the file clock."""
    tick = 0.05 if status.st_ctime_ns % 10**9 else 2.0
    return time.time() - status.st_ctime > tick


def load(git_dir: Path, name: str, kind: type[T]) -> T | None:
    with suppress(OSError, ValueError):
        data = memoryview((git_dir / FOLDER / name).read_bytes())
        body = data[len(_FORMAT) + 4 :]
        if data[: len(_FORMAT) + 4] == _header(body):
            return msgspec.msgpack.decode(body, type=kind)
    return None


def save(git_dir: Path, name: str, value: object) -> None:
    """Readers hold no lock, so two may save at once. The checksum exposes a mixed result."""
    path = git_dir / FOLDER / name
    with suppress(OSError, ValueError):
        body = msgspec.msgpack.encode(value)
        path.parent.mkdir(exist_ok=True)
        with open(draft := path.with_suffix(".new"), "wb") as file:
            file.writelines((_header(body), body))
        draft.replace(path)


def _header(body: bytes | memoryview) -> bytes:
    return _FORMAT + zlib.crc32(body).to_bytes(4)
