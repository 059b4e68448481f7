"""What a closing record says about the work, and whether the work has changed since."""

from collections.abc import Callable
from pathlib import Path

from gatework.evidence import ledgers, requests
from gatework.git import merged
from gatework.git.change import Change, only_on_this_branch
from gatework.git.tree import Files, Tree
from gatework.support import clock
from gatework.support.sealed import Json
from gatework.work.item import Item

MOST_FILES = 2000


def _worked_on(item: Item, changes: Change | None) -> set[str]:
    """Where work never formally began, what the branch has changed since the item was made."""
    made = clock.epoch(item.history[0].get("entered")) if item.history else None
    if changes and changes.base and made and ledgers.read(item).began is None:
        return {*changes.every_path, *only_on_this_branch(item.project, made)}
    return set(changes.every_path if changes else ())


def state(item: Item, changes: Change | None, code: Callable[[], Tree]) -> Json:
    """The item's text, and the content of the files that its work changed.

    Content and not commits, so that the record survives a squash or a rebase.
    """
    before = (item.closing_record or {}) if item.is_closed else {}
    earlier = before.get("files")
    began = ledgers.read(item).began
    others = began.others.files if began and began.others else {}
    unchanged = {path for path, blob in others.items() if code().files.get(path) == blob}
    paths = sorted(earlier or _worked_on(item, changes) - unchanged)[:MOST_FILES]
    files = {path: code().files.get(path) for path in paths}
    base = before.get("base") if earlier else changes and changes.base  # only to show the diff
    return requests.bound_to_text(item) | {"files": files, "base": base}


def outdated(item: Item, code: Callable[[], Tree]) -> list[str]:
    """The files that differ from when the item was closed."""
    record = item.closing_record or {}
    files = record.get("files", {})
    return requests.changed_since(item, record, code) + [
        path for path, blob in files.items() if code().files.get(path) != blob
    ]


def covers(root: Path, record: Json, path: str, now: Files, base: str | None) -> bool:
    """Whether the file stands as a closing record has it, or merged with what `base` gained."""
    if path not in record.get("files", {}):
        return False
    left, began = record["files"][path], record.get("base")
    if now.get(path) == left:
        return True
    return base is not None and merged.explains(root, path, left, now, began=began, onto=base)
