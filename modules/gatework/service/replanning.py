"""Setting an item's type, priority, assignees, parent and milestone, and deferring it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.engine.moves import Event
from gatework.evidence import ledgers
from gatework.service import steps
from gatework.support import prose
from gatework.support.errors import GateworkError, Refused
from gatework.work import ids, index, links, people, planning, store
from gatework.work.family import Family
from gatework.work.index import Row
from gatework.work.item import Item
from gatework.work.sessions import Caller


class FieldEdits(NamedTuple):
    """As the user gave it. None leaves a field as it is, and the word `none` empties it."""

    priority: str | None = None
    assignees: Sequence[str] = ()  # to add
    unassign: Sequence[str] = ()
    parent: str | None = None
    milestone: str | None = None
    type: str | None = None


def _open_parent(project: Project, name: str) -> str:
    parent = store.find(project, name)
    if parent.is_run:
        raise GateworkError("is-run", f"{parent.id} is a run, not an item.", "gatework list")
    if parent.is_closed:
        message = f"{parent.id} is closed, so it takes no open child."
        raise Refused("closed", message, f"gatework reopen {parent.id}")
    return parent.id


def fields(project: Project, wanted: FieldEdits, item: Item | None = None) -> dict[str, Any]:
    """The frontmatter to write, for `item` or for a new one."""
    readers = {
        "priority": planning.required_priority,
        "parent": lambda name: _open_parent(project, name),
        "milestone": prose.one_line,
        "type": str.lower,
    }
    if item and item.is_closed:  # Finished work may be filed under any parent.
        readers["parent"] = lambda name: store.find(project, name).id
    found: dict[str, Any] = {}
    for key, read in readers.items():
        if (given := getattr(wanted, key)) is not None:
            found[key] = None if planning.is_none(given) else read(given)
    parent = found.get("parent", item and planning.parent(item))
    if parent and "milestone" in found and not found["milestone"]:
        below = Row("", "", "", "", parent=parent)
        if Family(index.items(project)).milestone(below):  # It would have that one otherwise.
            found["milestone"] = planning.NONE
    if wanted.assignees or wanted.unassign:
        names = planning.assignees(item) if item else []
        gone = [name for one in wanted.unassign for name in people.matching(project, one, names)]
        kept = [name for name in names if name not in gone]
        found["assignees"] = people.with_added(project, kept, wanted.assignees)
    return {key: value for key, value in found.items() if value or (item and key in item.meta)}


def require_no_ring(rows: list[Row], row: Row) -> None:
    """Refuse `row`, a new or changed item, if it could then never close."""
    family = Family([*(other for other in rows if other.path != row.path), row])
    for ring in family.rings():
        if row in ring:
            names = " → ".join(one.id for one in ring)
            message = f"{row.id} would be its own ancestor: {names}"
            raise GateworkError("parent-ring", message, "Choose another parent.")
    if loop := links.loop_through(family, row):
        message = f"{row.id} would wait for itself: {' → '.join(loop)}"
        fix = "A parent waits for its children. Leave one of these links out."
        raise GateworkError("dependency-cycle", message, fix)


def require_allowed(before: Item, after: Item, caller: Caller) -> None:
    """An agent may plan freely, short of taking away what a gate would ask of it."""
    if not caller.is_agent or before.is_closed:
        return
    was, now = planning.read(before), planning.read(after)
    if was.type == "bug" != now.type:
        message = f"Only a person may say that {before.id} is no bug."
        raise Refused("person-only", message, "Ask the user.")
    if was.parent and ids.key(was.parent) != ids.key(now.parent or ""):
        row = index.by_key(index.items(before.project)).get(ids.key(was.parent))
        if row and not row.is_closed and ledgers.read(store.load(before.project, row)).agent:
            message = f"Only a person may take an open child from {row.id}, which an agent began."
            raise Refused("person-only", message, f"Finish {before.id} first, or ask the user.")


def same_title_warnings(item: Item) -> list[str]:
    title = item.title.casefold()
    twins = [
        row.id
        for row in index.items(item.project)
        if row.title.casefold() == title and not row.is_closed and row.path != item.path
    ]
    return [f"{prose.some(twins)} is open and has the same title."] if twins else []


def defer(item: Item, until: str | None, caller: Caller) -> Item:
    """Set the item aside. Work in hand is paused first, which gives up every claim on it."""
    day = None if until is None else planning.future_date(until)
    is_in_hand = item.session or (item.entry.get("phase") and not item.entry.get("paused"))
    if is_in_hand and not item.is_run:
        item = steps.take(item, Event("pause", caller, reason=planning.DEFERRED)).item
    return steps.take(item, Event("defer", caller, until=day)).item
