"""Signs that an item's state was changed by something other than gatework."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from gatework.evidence import ledgers
from gatework.support import sealed
from gatework.work.item import EVIDENCE, LEDGER, Item


def signs(item: Item) -> Iterator[tuple[str, str]]:
    """Each as an audit code and a message. Only an item that gatework started can show any."""
    if not (item.folder / LEDGER).exists():
        return
    if item.status != item.written_status:
        yield (
            "closed-without-evidence",
            f"says '{item.written_status}', but no closing record does; it counts as {item.status}",
        )
    elif item.is_archived and not item.is_closed:
        yield "moved-by-hand", "is in the archive, but was never closed"
    written = (item.entry.get("cycle"), item.entry.get("phase"))
    if all(written) and (true := ledgers.position(item, ledgers.read(item))) and true != written:
        yield "history-edited", f"says phase {written[1]}, but gatework left it in {true[1]}"
    for path in broken(item.folder):
        name = path.relative_to(item.folder).as_posix()
        yield "evidence-edited", f"has a {name} that is not as gatework wrote it, and is ignored"


def broken(folder: Path) -> list[Path]:
    """The files in an item's evidence that gatework did not write as they stand."""
    return [path for path in sorted((folder / EVIDENCE).rglob("*.json")) if sealed.read(path) is None]
