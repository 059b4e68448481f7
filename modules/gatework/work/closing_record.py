"""What a closing record says about the work, and whether the work has changed since."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from gatework.work import bindings
from gatework.work.evidence import Json
from gatework.work.item import Item

if TYPE_CHECKING:
    from gatework.work.changes import Changes
    from gatework.work.tree import Tree

MOST_FILES = 2000


def state(item: Item, changes: Changes | None, code: Callable[[], Tree]) -> Json:
    """The item's text, and the content of the files that its work changed.

    Content and not commits, so that the record survives a squash or a rebase.
    """
    earlier = (item.closing_record or {}).get("files") if item.is_closed else None
    paths = sorted(earlier or (changes.own if changes else ()))[:MOST_FILES]
    return bindings.to_text(item) | {"files": {path: code().files.get(path) for path in paths}}


def outdated(item: Item, code: Callable[[], Tree]) -> list[str]:
    """The files that differ from when the item was closed."""
    record = item.closing_record or {}
    files = record.get("files", {})
    return bindings.changed(item, record, code) + [
        path for path, blob in files.items() if code().files.get(path) != blob
    ]
