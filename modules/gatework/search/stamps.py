"""Telling, without reading it, whether a file is as it was when a cache was made."""

from __future__ import annotations

import contextlib
import os
import time
from pathlib import Path

from gatework.support.cache import settled

# By the name of a file in its folder: a change time, and a hash of the rest of its signature.
Stamps = dict[str, tuple[int, int]]


def take(folder: Path, inner: str = "") -> Stamps:
    """Stamps of the Markdown files in `folder`, or of the file `inner` in each of its folders."""
    found, base, opened = {}, f"{folder}{os.sep}", None
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        if os.stat in os.supports_dir_fd:  # Not walking the whole path each time saves a third.
            base, opened = "", os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, opened)
        for child in os.listdir(folder):
            if inner or (child[-3:].lower() == ".md" and child[0] != "."):
                name = f"{child}/{inner}" if inner else child
                try:
                    stat = os.lstat(base + name, dir_fd=opened)
                except OSError:
                    continue
                found[name] = stat.st_ctime_ns, hash((stat.st_mtime_ns, stat.st_size, stat.st_ino))
    return found


class Clock:
    """Started before stamps are taken, it says which of them a cache may keep."""

    def __init__(self) -> None:
        self.began = time.time_ns()

    def trusts(self, stamp: tuple[int, int]) -> bool:
        return settled(stamp, self.began)
