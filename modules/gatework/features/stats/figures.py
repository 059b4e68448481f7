"""The figures that `stats` gives, worked out from the items' facts."""

import os
import re
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.evidence import packing
from gatework.service import first_close, queries, states
from gatework.service.states import States
from gatework.support import clock, stamps
from gatework.support.errors import BadFile, NewerFormat, Problem
from gatework.support.sealed import Json
from gatework.support.stamps import Progress
from gatework.work import index, logs, scoreboard
from gatework.work.family import Family
from gatework.work.index import Row
from gatework.work.item import ABANDONED, ACTIVE, CLOSING, COMPLETE, EVIDENCE, FILE, Item, texts
from gatework.work.schedule import Schedule

Stay = tuple[
    str, float, float | None
]  # a node, when it was entered, and when left: None if not yet


class Facts(NamedTuple):
    """Plain data, for the cache."""

    path: str
    status: str
    closed: float | None  # when it was completed
    stays: list[Stay]
    first_close_known: bool
    refused_by: list[str] | None  # the gates that refused its first close, if that was refused
    faults: list[tuple[int, str]]  # each date that cannot be read, with its line


class _Dates:
    """Reads an item's dates, and remembers those that it cannot."""

    def __init__(self, item: Item) -> None:
        self.item, self.faults = item, list[tuple[int, str]]()

    def read(self, value: object, key: str) -> float | None:
        seconds = clock.epoch(value) if value else None
        if value and seconds is None:
            cause = f"'{str(value)[:40]}' in '{key}' is no date such as 2026-03-02; it is left out"
            self.faults.append((self.item.line_of(key), cause))
        return seconds


def _stays(item: Item, dates: _Dates, closed: float | None) -> list[Stay]:
    """Other tools leave `exited` empty. Such a stay ended with the next one, or with the item."""
    entered = [dates.read(entry.get("entered"), "node_history") for entry in item.history]
    found: list[Stay] = []
    for entry, start, following in zip(item.history, entered, [*entered[1:], closed], strict=False):
        if start is None or not entry.get("node"):
            continue
        node, end = str(entry["node"]), dates.read(entry.get("exited"), "node_history") or following
        if entry is item.entry:
            found.append((node, start, None))
        elif end is not None and end >= start:
            found.append((node, start, end))
    return found


def _first_close(item: Item) -> tuple[bool, list[str] | None]:
    if refused_by := packing.first_refusal(item):
        return True, texts(refused_by)
    outcomes = {record.get(first_close.KEY) for record in first_close.completions(item)}
    if first_close.REFUSED in outcomes:
        return True, []
    return first_close.PASSED in outcomes, None


def _of_item(item: Item) -> Facts:
    dates, ended = _Dates(item), None
    if item.is_closed:
        ended = dates.read(
            (item.closing_record or {}).get("at") or item.meta.get("closed"), "closed"
        )
    return Facts(
        item.path,
        str(item.status),
        ended if item.status == COMPLETE else None,
        _stays(item, dates, ended),
        *_first_close(item),
        dates.faults,
    )


def _read(project: Project, file: str) -> tuple[tuple[Any, ...], list[str]]:
    folder = Path(file).parent
    if folder.is_symlink() or os.path.islink(file):
        raise BadFile(project.relative(file), 1, "a symbolic link is not read")
    item = Item(project, folder)
    try:
        found = _of_item(item)
    except NewerFormat as error:
        raise NewerFormat(item.path, 1, f"its evidence was {error.problem.message}") from error
    beside = logs.folders(project, folder, logs.REFUSALS)
    if (folder / CLOSING).exists() or item.is_closed or item.status != item.written_status:
        beside += [folder / EVIDENCE, folder / CLOSING]
    return tuple(found), list(map(str, beside))


def facts_of(project: Project, progress: Progress = iter) -> tuple[list[Facts], list[Problem]]:
    """The facts of every item, open or closed, and what could not be read."""
    places, read = [project.active, project.archive], partial(_read, project)
    values, problems = stamps.derived(
        project.root, "stats", places, read, inner=FILE, progress=progress
    )
    found = sorted(map(Facts._make, values), key=lambda facts: facts.path)
    problems += (Problem(facts.path, *fault) for facts in found for fault in facts.faults)
    return found, sorted(problems)


_DAY = 86400


def _natural_order(name: str) -> str:
    """M2 comes before M10."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), name)


def milestones(family: Family) -> list[Json]:
    found = family.milestones()
    return [found[name]._asdict() for name in sorted(found, key=_natural_order)]


def _in_each_state(known: States, schedule: Schedule) -> dict[str, int]:
    unclosed = (row for row in schedule.rows if not (row.is_closed or row.is_broken))
    rows = (row for row in unclosed if row.status != ACTIVE or known.may_have_requests(row))
    summaries = queries.summaries(known.project, rows, schedule.rows, schedule, known)
    return dict(sorted(Counter(filter(None, map(states.in_a_word, summaries))).items()))


def _as_worked(items: list[Facts], known: States, rows: list[Row]) -> Iterator[Facts]:
    """Work that is done elsewhere has left the node in which this checkout still has it."""
    held = {row.path: row for row in (rows if known.holds else ()) if known.hold_on(row)}
    for facts in items:
        if (row := held.get(facts.path)) is None:
            yield facts
        elif known.holds[row.key].folder and (there := known.at_its_work(row)):
            yield facts._replace(stays=_of_item(there).stays)
        else:
            yield facts._replace(stays=[stay for stay in facts.stays if stay[2] is not None])


def nodes(items: list[Facts], configured: Iterable[str], now: float) -> list[Json]:
    """An item's stays in one node are added up. A stay that has not ended counts until now."""
    spent: dict[str, list[float]] = {node: [] for node in configured}
    spellings = {node.casefold(): node for node in spent}
    there_now = Counter[str]()
    for item in items:
        own: dict[str, float] = defaultdict(float)
        for written, entered, left in item.stays:
            node = spellings.setdefault(written.casefold(), written)
            if left is None:
                there_now[node] += 1
            own[node] += max(0, (now if left is None else left) - entered)
        for node, seconds in own.items():
            spent.setdefault(node, []).append(seconds)
    return [
        {
            "node": node,
            "items": len(seconds),
            "now": there_now[node],
            "median_seconds": round(statistics.median(seconds)),
            "longest_seconds": round(max(seconds)),
            "total_seconds": round(sum(seconds)),
        }
        for node, seconds in spent.items()
        if seconds
    ]


def _monday(seconds: float) -> date:
    number = date(1970, 1, 1).toordinal() + int(seconds // _DAY)
    day = date.fromordinal(min(max(number, 1), date.max.toordinal()))  # A zone may pass either end.
    return day - timedelta(days=day.weekday())


def weeks(items: list[Facts]) -> list[Json]:
    """The ISO weeks, in UTC, in which something was completed."""
    counts = Counter(_monday(item.closed) for item in items if item.closed is not None)
    return [
        {
            "week": "{:04}-W{:02}".format(*monday.isocalendar()),
            "from": monday.isoformat(),
            "closed": count,
        }
        for monday, count in sorted(counts.items())
    ]


def first_closes(items: list[Facts]) -> Json:
    """Closes that were made elsewhere, or before refusals were kept, count on neither side."""
    refusals = [item.refused_by for item in items if item.refused_by is not None]
    gates = Counter(gate for refusal in refusals for gate in refusal)
    commonest_first = sorted(gates, key=lambda gate: (-gates[gate], gate))
    return {
        "total": sum(item.first_close_known for item in items),
        "refused": len(refusals),
        "reasons": [{"gate": gate, "count": gates[gate]} for gate in commonest_first],
        "unrecorded": sum(item.status == COMPLETE and not item.first_close_known for item in items),
    }


def of_project(project: Project, progress: Progress = iter, rows: list[Row] | None = None) -> Json:
    """`rows` is the index, if the caller has read it."""
    items, problems = facts_of(project, progress)
    schedule, known = Schedule(rows or index.items(project)), States(project)
    items = list(_as_worked(items, known, schedule.rows))
    complete = [item for item in items if item.status == COMPLETE]
    abandoned = sum(item.status == ABANDONED for item in items)
    return {
        "items": {
            "open": len(items) - len(complete) - abandoned,
            "complete": len(complete),
            "abandoned": abandoned,
        },
        "states": _in_each_state(known, schedule),
        "milestones": milestones(schedule.family),
        "nodes": nodes(items, project.config.nodes, time.time()),
        "weeks": weeks(items),
        "undated_closes": sum(item.closed is None for item in complete),
        "first_closes": first_closes(items),
        "turns": scoreboard.figures(project),
        "problems": [problem._asdict() for problem in problems],
    }
