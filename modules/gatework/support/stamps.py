"""Telling, without reading it, whether a file is as it was; and caching what was made of it."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from gatework.support import cache
from gatework.support.errors import BadFile, Problem

Stamp = tuple[int, int]  # the change time, and a hash of the other times, the size and the inode
Stamps = dict[str, Stamp]
# Wraps the files that must be read again, so that a door can show progress.
Progress = Callable[[list[str]], Iterable[str]]
_ABSENT = (0, 0)


def of(path: str, folder: int | None = None) -> Stamp:
    try:
        stat = os.lstat(path, dir_fd=folder)
    except OSError:
        return _ABSENT
    changed = stat.st_ctime_ns
    if sys.platform == "win32":  # There it is the time when the file was made.
        changed = max(changed, stat.st_mtime_ns)
    return changed, hash((stat.st_mtime_ns, stat.st_size, stat.st_ino))


@contextlib.contextmanager
def _entered(folder: Path) -> Iterator[tuple[str, int | None]]:
    """A prefix and a `dir_fd` for names in `folder`. Not walking the whole path saves a third."""
    if sys.platform == "win32":
        yield f"{folder}{os.sep}", None
    else:
        opened = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield "", opened
        finally:
            os.close(opened)


def having(folder: Path, children: Iterable[str], inner: str) -> set[str]:
    """Those of the folders in `folder` that hold something at `inner`."""
    with (
        contextlib.suppress(FileNotFoundError, NotADirectoryError),
        _entered(folder) as (base, opened),
    ):
        return {c for c in children if os.access(f"{base}{c}/{inner}", os.F_OK, dir_fd=opened)}
    return set()


def take(folder: Path, inner: str = "") -> Stamps:
    """By name, the Markdown files in `folder`, or the file `inner` in each of its folders."""
    found = {}
    with (
        contextlib.suppress(FileNotFoundError, NotADirectoryError),
        _entered(folder) as (base, opened),
    ):
        for child in sorted(os.listdir(folder)):  # Those who sort the results find them in order.
            if inner or (child[-3:].lower() == ".md" and child[0] != "."):
                name = f"{child}/{inner}" if inner else child
                if (stamp := of(base + name, opened)) is not _ABSENT:
                    found[name] = stamp
    return found


class Clock:
    """Started before stamps are taken, it says which of them a cache may keep."""

    def __init__(self) -> None:
        self.began = time.time_ns()

    def trusts(self, stamp: Stamp) -> bool:
        """Whether a later edit must give another stamp. One in the same clock tick might not."""
        return stamp[0] < self.began - (50_000_000 if stamp[0] % 1_000_000_000 else 2_000_000_000)


def derived(
    root: Path,
    name: str,
    folders: Sequence[Path],
    read: Callable[[str], tuple[Any, Sequence[str]]],
    *,
    inner: str = "",
    scope: object = None,
    progress: Progress = iter,
) -> tuple[list[Any], list[Problem]]:
    """What `read` makes of each file that `take` finds, and the files that it could not read.

    `read` is called only for a file that changed. It returns plain data, and any other paths that
    the data depends on. `scope` is whatever else it depends on.
    """
    clock, cached = Clock(), cache.load(str(root), name)
    known = cached[1] if isinstance(cached, tuple) and cached[0] == scope else {}
    kept, stale, problems = {}, {}, []
    for folder in folders:
        base = f"{folder}/"
        for file, stamp in take(folder, inner).items():
            entry = known.get(path := base + file)
            if (
                entry
                and entry[0] == stamp
                and (not entry[2] or all(of(p) == s for p, s in entry[2]))
            ):
                kept[path] = entry
            else:
                stale[path] = stamp
    values, changed = [entry[1] for entry in kept.values()], len(kept) != len(known)
    for path in progress(list(stale)):
        try:
            value, others = read(path)
        except BadFile as error:
            if of(path) is _ABSENT:  # It was moved while we looked: see where to.
                return derived(root, name, folders, read, inner=inner, scope=scope)
            problems.append(error.problem)
            continue
        values.append(value)
        beside = tuple((other, of(other)) for other in others)
        if all(map(clock.trusts, (stale[path], *(stamp for _, stamp in beside)))):
            kept[path], changed = (stale[path], value, beside), True
    if changed:
        cache.save(str(root), name, (scope, kept))
    return values, sorted(problems)
