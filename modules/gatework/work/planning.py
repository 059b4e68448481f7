"""The frontmatter that plans an item, read as people write it."""

import re
import time
from typing import Any, NamedTuple

from gatework.support.errors import GateworkError
from gatework.work import ids
from gatework.work.item import ABANDONED, Item, linked, texts

IMPORTED_FROM = "imported_from"  # the tool, a colon, and the ID that it has there
IMPORTED_BOXES = "imported_boxes"  # a mark for each task of a tasks.md that it was made of
BACKLOG_KEYS = "backlog"  # a Backlog.md task's other keys, which would clash with an item's own


# The most urgent first, each with its other spellings.
PRIORITIES = {
    "critical": ("0", "p0", "urgent", "highest", "blocker"),
    "high": ("1", "p1", "hi", "major"),
    "medium": ("2", "p2", "normal", "med"),
    "low": ("3", "p3", "4", "p4", "lowest", "minor"),
}
USUAL_PRIORITY = "medium"
DEFERRED, NONE = "deferred", "none"
SET_ASIDE = (DEFERRED, "blocked", "cancelled", "canceled")  # open, but not to be worked on
DROPPED = (ABANDONED, "cancelled", "canceled")  # no part of a milestone's total
UNTIL = "deferred_until"
KEYS = ("type", "priority", "assignees", "parent", "milestone", UNTIL)
_PRIORITY_OF = {word: name for name, words in PRIORITIES.items() for word in (name, *words)}
_PRIORITY_HINT = "critical, high, medium or low, or P0 to P3"
_DATE = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?:[Tt ][0-9].*)?")


class PlanFields(NamedTuple):
    type: str
    priority: str | None
    assignees: tuple[str, ...]
    parent: str | None
    milestone: str | None  # empty if it is to have none, whatever its parent has
    until: str | None  # as written, if it is no date
    faults: list[tuple[str, str]]  # each key that cannot be read, and why


def is_none(given: str) -> bool:
    """Whether an option's value asks for no value at all."""
    return given.strip().lower() in ("", NONE)


def priority(written: str) -> str | None:
    return _PRIORITY_OF.get(written.strip().lower())


def required_priority(given: str) -> str:
    if found := priority(given):
        return found
    raise GateworkError(
        "bad-priority", f"'{given[:40]}' is no priority.", f"Give {_PRIORITY_HINT}."
    )


def priority_in_label(label: str) -> str | None:
    """Triage writes labels such as `priority:high`."""
    name, _, value = label.partition(":")
    return priority(value) if name.strip().lower() == "priority" else None


def today() -> str:
    return time.strftime("%Y-%m-%d", time.localtime(time.time()))


def date(written: str) -> str | None:
    """As YYYY-MM-DD. The year must come first: 03/04 means different days to different people."""
    import datetime

    match = _DATE.fullmatch(written.strip())
    try:
        return datetime.date(*map(int, match.groups())).isoformat() if match else None
    except ValueError:
        return None


def future_date(given: str) -> str:
    found, fix = date(given), "Give a day after today, as YYYY-MM-DD."
    if found is None:
        raise GateworkError("bad-date", f"'{given[:40]}' is no date.", fix)
    if found <= today():
        raise GateworkError("bad-date", f"{found} is not in the future.", fix)
    return found


def _words(value: Any) -> str:
    """A value that should be one line of text, whatever YAML made of it."""
    if value is None:
        return ""
    return " ".join((" ".join(texts(value)) if isinstance(value, list) else str(value)).split())


def assignees(item: Item) -> list[str]:
    written = item.meta.get("assignees")
    return texts(written.split(",") if isinstance(written, str) else written)


def parent(item: Item) -> str | None:
    """A run's `parent` is something else: what started it."""
    names = linked(item.meta.get("parent"))
    return names[0] if len(names) == 1 and ids.is_id(names[0]) and not item.is_run else None


def read(item: Item) -> PlanFields:
    written = {key: _words(item.meta.get(key)) for key in KEYS}
    has_no_milestone = written["milestone"].lower() == NONE
    written = {key: "" if is_none(text) else text for key, text in written.items()}
    own_priority, own_parent = priority(written["priority"]), parent(item)
    until = date(written[UNTIL]) if written[UNTIL] else None
    expected = [
        ("priority", own_priority, _PRIORITY_HINT),
        ("parent", own_parent or item.is_run, "one ID"),
        (UNTIL, until, "a date as YYYY-MM-DD"),
    ]
    faults = [
        (key, f"the {key} '{written[key][:40]}' cannot be read, and is ignored: write {hint}")
        for key, found, hint in expected
        if written[key] and not found
    ]
    return PlanFields(
        written["type"].lower() or ("investigation" if item.id.startswith("INV-") else "work"),
        own_priority or next(filter(None, map(priority_in_label, item.labels)), None),
        tuple(assignees(item)),
        own_parent if written["parent"] else None,
        "" if has_no_milestone else written["milestone"] or None,
        until or written[UNTIL] or None,
        faults,
    )
