"""The write lock. The operating system holds it, so it dies with its process."""

import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from git_zar.store.place import Store

if sys.platform == "win32":
    import errno
    import msvcrt
    import tempfile

    def _open_outside_git(store: Store) -> int:
        name = f"git-zar-{zlib.crc32(os.fsencode(store.root)):08x}.lock"
        return os.open(os.path.join(tempfile.gettempdir(), name), os.O_RDWR | os.O_CREAT)

    def _wait_for(descriptor: int) -> None:
        while True:
            try:
                return msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
            except OSError as error:
                if error.errno != errno.EDEADLOCK:  # which only means "ten seconds have passed"
                    raise
else:
    import fcntl

    def _open_outside_git(store: Store) -> int:
        return os.open(store.root, os.O_RDONLY)

    def _wait_for(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX)


@contextmanager
def locked(store: Store, purpose: str = "write") -> Iterator[None]:
    """One lock for all worktrees and projects of a repository, which share the notes."""
    if store.repo:
        path = store.repo.common_dir / f"zar-{purpose}-lock"
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    else:
        descriptor = _open_outside_git(store)
    try:
        _wait_for(descriptor)
        yield
    finally:
        os.close(descriptor)
