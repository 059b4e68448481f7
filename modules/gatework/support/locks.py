"""File locks that the kernel releases when their holder dies.

The `filelock` package takes longer to import than a whole hook may.
"""

import os
import sys
import time
from _thread import get_ident
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gatework.support.errors import GateworkError

_held: set[tuple[int, Path]] = set()


def _try(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Wine gives no error number for a lock that is taken.
        if isinstance(error, BlockingIOError | PermissionError) or not error.errno:
            return False
        raise
    return True


def _release(descriptor: int) -> None:
    """Closing the file is enough, except that Windows may then take its time."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)


@contextmanager
def locked(path: Path, timeout: float = 60) -> Iterator[None]:
    """Hold the lock at `path`. The thread that holds it may take it again."""
    key = (get_ident(), path)
    if key in _held:
        yield
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    may_only_read = path.exists() and not os.access(path, os.W_OK)  # That is enough for a lock.
    descriptor = os.open(path, os.O_RDONLY if may_only_read else os.O_RDWR | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + timeout
        while not _try(descriptor):
            if time.monotonic() > deadline:
                raise GateworkError(
                    "locked", "Another gatework process holds the lock.", "Try again shortly."
                )
            time.sleep(0.005)
        _held.add(key)
        try:
            yield
        finally:
            _held.discard(key)
            _release(descriptor)
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    """Whether some process holds the lock now."""
    if not path.exists():
        return False
    try:
        with locked(path, timeout=0):
            return False
    except GateworkError:
        return True
