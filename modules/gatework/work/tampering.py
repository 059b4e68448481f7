"""Signs that an item's state was changed by something other than gatework."""

from __future__ import annotations

from collections.abc import Iterator

from gatework.work import evidence, ledger
from gatework.work.item import Item


def signs(item: Item) -> Iterator[tuple[str, str]]:
    """Each as an audit code and a message. Only an item that gatework started can show any."""
    if not (item.folder / evidence.LEDGER).exists():
        return
    if item.status != item.written_status:
        yield (
            "closed-without-evidence",
            f"says '{item.written_status}', but no closing record does; it counts as {item.status}",
        )
    elif item.is_archived and not item.is_closed:
        yield "moved-by-hand", "is in the archive, but was never closed"
    written = (item.entry.get("cycle"), item.entry.get("phase"))
    if all(written) and (true := ledger.position(item, ledger.read(item))) and true != written:
        yield "history-edited", f"says phase {written[1]}, but gatework left it in {true[1]}"
    for path in evidence.broken(item.folder):
        name = path.relative_to(item.folder).as_posix()
        yield "evidence-edited", f"has a {name} that is not as gatework wrote it, and is ignored"
