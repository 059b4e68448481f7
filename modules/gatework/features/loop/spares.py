"""Dependencies that a landed item's worktree leaves to the next, for the length of a run.

To set a used copy right takes a fifth of the time that it takes to delete one and make another.
"""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gatework.running import copying

_REMOVERS = 8  # To delete is mostly to wait for the disk.


class Spares:
    def __init__(self, folder: Path, dependencies: Sequence[str]) -> None:
        self._folder, self._dependencies = folder, dependencies
        self._kept: dict[str, list[Path]] = {path: [] for path in dependencies}

    def take_from(self, top: Path) -> None:
        """From a worktree that is about to be removed."""
        for path in self._dependencies:
            if (top / path).is_dir() and (top / path).resolve() == top / path:
                self._folder.mkdir(parents=True, exist_ok=True)
                spare = Path(tempfile.mkdtemp(dir=self._folder), "spare")
                self._kept[path].append((top / path).rename(spare))

    def give_to(self, top: Path) -> None:
        """Where it has none. Its set-up must then make each just as the person has it."""
        for path, spares in self._kept.items():
            if not (top / path).exists():
                with contextlib.suppress(IndexError, OSError):  # Then it gets a new copy.
                    spares.pop().rename(top / path)

    def close(self) -> None:
        """Also those that a killed run has left."""
        with ThreadPoolExecutor(_REMOVERS) as pool:
            list(pool.map(copying.remove, self._folder.glob("*/spare/*")))
        copying.remove(self._folder)
