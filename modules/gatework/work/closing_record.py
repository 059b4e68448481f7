"""What a closing record says about the work, and whether the work has changed since."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from gatework.support.hashing import fingerprint
from gatework.work.evidence import Json
from gatework.work.item import FILE, Item

if TYPE_CHECKING:
    from gatework.work.changes import Changes
    from gatework.work.tree import Tree

MOST_FILES = 2000


def text_of(item: Item) -> str:
    return fingerprint(item.outline_of(FILE).meaning())


def state(item: Item, changes: Changes | None, code: Callable[[], Tree]) -> Json:
    """The item's text, and the content of the files that its work changed.

    Content and not commits, so that the record survives a squash or a rebase.
    """
    earlier = (item.closing_record or {}).get("files") if item.is_closed else None
    paths = sorted(earlier or (changes.own if changes else ()))[:MOST_FILES]
    return {"text": text_of(item), "files": {path: code().files.get(path) for path in paths}}


def outdated(item: Item, code: Callable[[], Tree]) -> list[str]:
    """The files that differ from when the item was closed."""
    record = item.closing_record or {}
    changed = [item.path] if record.get("text", text_of(item)) != text_of(item) else []
    return changed + [
        p for p, blob in record.get("files", {}).items() if code().files.get(p) != blob
    ]
