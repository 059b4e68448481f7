"""The command that takes up a ready item. `ready` prints it, so this imports little."""

from __future__ import annotations

from gatework.support.sealed import Json
from gatework.work.family import Family
from gatework.work.index import Row
from gatework.work.item import CLOSED
from gatework.work.sessions import Caller
from gatework.work.withdrawn import Withdrawn


def _close_command(name: str, caller: Caller) -> str:
    return f"gatework close-work {name}" + (' --observe "TEXT"' if caller.is_agent else "")


def for_withdrawn(summary: Json, caller: Caller) -> str | None:
    """The next command for an item that is no longer wanted, unless a session is at work on it."""
    if not summary["withdrawn"] or summary["holder"]:
        return None
    return "gatework ready" if caller.is_agent else Withdrawn(**summary["withdrawn"]).drop_command


def for_parent(summary: Json, caller: Caller) -> str | None:
    """The next command for an open item whose children decide it."""
    children, boxes = summary["children"], summary["deliverables"]
    if summary["status"] in CLOSED or not children["total"] or boxes["done"] < boxes["total"]:
        return None
    if children["done"] < children["total"]:
        return f"gatework ready --parent {summary['id']}"
    return _close_command(summary["id"], caller)


def command_for(row: Row, family: Family, caller: Caller) -> str:
    if family.is_finished_parent(row):
        return _close_command(row.id, caller)
    # A resumed item stays in its phase, whose work may be half done.
    if not row.phase:
        return f"gatework start {row.id} --through"
    return f"gatework start {row.id}"
