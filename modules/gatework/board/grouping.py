"""The board with a column for each parent or each milestone."""

from __future__ import annotations

from typing import NamedTuple

from gatework.board import columns
from gatework.config.project import Project
from gatework.support.sealed import Json
from gatework.work import planning
from gatework.work.family import Family
from gatework.work.index import Row
from gatework.work.item import COMPLETE
from gatework.work.schedule import Schedule

WAYS = ("parent", "milestone")
MOST_GROUPS = 50


class Group(NamedTuple):
    """A column, with how far its items are."""

    name: str
    kind: str
    total: int
    cards: list[Json]
    progress: dict[str, int] | None
    parent: str | None  # its ID


def _key(row: Row, way: str, family: Family) -> str:
    if way == "milestone":
        return (row.milestone or "").casefold()
    parent = family.parent(row)
    return parent.key if parent else ""


def _by_key(rows: list[Row], way: str, family: Family) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in rows:
        found.setdefault(_key(row, way, family), []).append(row)
    return found


def _heading(way: str, members: list[Row], family: Family) -> Group:
    """Progress counts every member, whatever the filters show."""
    first = members[0]
    if way == "parent" and (parent := family.parent(first)):
        return Group(parent.title, "part", 0, [], family.progress(parent), parent.id)
    if way == "milestone" and first.milestone:
        statuses = [row.status for row in members if row.status.casefold() not in planning.DROPPED]
        progress = {"done": statuses.count(COMPLETE), "total": len(statuses)}
        return Group(first.milestone, "part", 0, [], progress, None)
    return Group(f"No {way}", "rest", 0, [], None, None)


def arrange(
    project: Project, shown: list[Row], schedule: Schedule, way: str, most: int, most_closed: int
) -> tuple[list[Group], int]:
    """The groups, those with open items first, and how many more there are."""
    family = schedule.family
    chosen = _by_key(shown, way, family)
    everything = chosen if len(shown) == len(family.rows) else _by_key(family.rows, way, family)
    keys = sorted(filter(None, chosen), key=lambda key: all(row.is_closed for row in chosen[key]))
    listed = keys[:MOST_GROUPS] + ([""] if "" in chosen else [])
    kept = {}
    for key in listed:
        closed = [row for row in chosen[key] if row.is_closed]
        kept[key] = [row for row in chosen[key] if not row.is_closed][:most] + closed[-most_closed:]
    made = iter(columns.cards(project, (row for key in listed for row in kept[key]), schedule))
    groups = [
        _heading(way, everything[key], family)._replace(
            total=len(chosen[key]), cards=[next(made) for _ in kept[key]]
        )
        for key in listed
    ]
    return groups, len(keys[MOST_GROUPS:])
