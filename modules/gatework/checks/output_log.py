"""The local log of what a gate's command printed. A committed reason points to it."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from gatework.support import files, layout, prose
from gatework.work.item import Item


def write(file: Path, lines: Iterable[str]) -> None:
    files.write(file, "".join(f"{prose.printable(line)}\n" for line in lines), sync=False)


def keep(item: Item, gate: str, lines: Sequence[str]) -> list[str]:
    """Write the lines where git never sees them. Returns what may be committed in their place."""
    if not lines:
        return []
    place = ("logs", item.id, re.sub(r"[^\w.-]", "-", gate[:100]) + ".log")
    with contextlib.suppress(OSError):  # The screen has the lines too.
        write(item.project.state_path(*place), lines)
        return [f"The rest is in {layout.STATE}/{'/'.join(place)}, which is not committed."]
    return []
