"""What a closing record says about the work, and whether the work has changed since."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from gatework.support import clock
from gatework.work import bindings, ledger
from gatework.work.evidence import Json
from gatework.work.item import Item

if TYPE_CHECKING:
    from gatework.work.changes import Changes
    from gatework.work.tree import Tree

MOST_FILES = 2000


def _worked_on(item: Item, changes: Changes | None) -> set[str]:
    """Where work never formally began, what the branch has changed since the item was made."""
    from gatework.work.changes import on_this_branch

    made = clock.epoch(item.history[0].get("entered")) if item.history else None
    if changes and changes.base and made and "began" not in ledger.read(item):
        return {*changes.own, *on_this_branch(item.project, made)}
    return set(changes.own if changes else ())


def state(item: Item, changes: Changes | None, code: Callable[[], Tree]) -> Json:
    """The item's text, and the content of the files that its work changed.

    Content and not commits, so that the record survives a squash or a rebase.
    """
    earlier = (item.closing_record or {}).get("files") if item.is_closed else None
    paths = sorted(earlier or _worked_on(item, changes))[:MOST_FILES]
    return bindings.to_text(item) | {"files": {path: code().files.get(path) for path in paths}}


def outdated(item: Item, code: Callable[[], Tree]) -> list[str]:
    """The files that differ from when the item was closed."""
    record = item.closing_record or {}
    files = record.get("files", {})
    return bindings.changed(item, record, code) + [
        path for path, blob in files.items() if code().files.get(path) != blob
    ]
