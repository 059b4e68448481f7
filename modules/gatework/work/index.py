"""A summary of every item, cached by file signature, for listing and for finding one by ID.

No gate decides from it: a gate finds an item here and then reads the file.
"""

import contextlib
import os
import re
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import stamps
from gatework.support.clock import epoch
from gatework.support.errors import BadFile, NewerFormat, Problem
from gatework.support.stamps import Progress
from gatework.work import ids, planning
from gatework.work.item import ACTIVE, CLOSED, CLOSING, EVIDENCE, FILE, RUN_KEYS, Item, texts
from gatework.work.planning import IMPORTED_FROM

_NO_NAME = ("", "~", "null", planning.NONE)


class Row(NamedTuple):
    key: str
    order: str
    id: str
    path: str
    title: str = ""
    status: str = "unreadable"
    node: str | None = None
    labels: tuple[str, ...] = ()
    done: int = 0
    total: int = 0
    cycle: str | None = None
    phase: str | None = None
    session: str | None = None
    paused: str | None = None
    tripped: bool = False  # the circuit breaker stopped it
    moved: float | None = None  # when it last changed phase
    blocked_by: tuple[str, ...] = ()
    spawned_by: tuple[str, ...] = ()
    mentions: tuple[str, ...] = ()
    documents: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()  # keys of the IDs that it had before
    run: dict[str, Any] | None = None
    fault: tuple[int, str] | None = None
    interrupted: bool = False
    type: str = "work"
    priority: str | None = None
    assignees: tuple[str, ...] = ()
    parent: str | None = None
    milestone: str | None = None  # its own: see `Family.milestone`
    until: str | None = None  # the day on which a deferral ends
    imported_from: tuple[str, ...] = ()

    @property
    def is_closed(self) -> bool:
        return self.status in CLOSED

    @property
    def is_broken(self) -> bool:
        return not self.title

    @property
    def problem(self) -> Problem | None:
        return Problem(self.path, *self.fault) if self.fault else None


def _as_of_today(row: Row) -> Row:
    """A date decides whether an open item is deferred. One that cannot be read hides nothing."""
    if row.until is None or row.status.lower() not in (ACTIVE, planning.DEFERRED):
        return row
    if (planning.date(row.until) or "") > planning.today():
        return row._replace(status=planning.DEFERRED)
    return row._replace(status=ACTIVE, until=None)


def summarise(item: Item) -> Row:
    return _as_of_today(_as_written(item))


def _as_written(item: Item) -> Row:
    entry, last = item.entry, item.history[-1] if item.history else {}
    plan, fault = planning.read(item), None
    if item.status != item.written_status:
        cause = f"says '{item.written_status}', but no closing record does; it is {item.status}"
        fault = (item.line_of("status"), cause)
    elif plan.faults and not item.is_closed:
        fault = (item.line_of(plan.faults[0][0]), "; ".join(cause for _, cause in plan.faults))
    mentions = ids.portals(item.outline.visible(code=False)) if "[[" in item.parts.body else []
    return Row(
        ids.key(item.id),
        ids.order(item.id),
        item.id,
        item.path,
        item.title,
        item.status,
        item.node,
        tuple(item.labels),
        item.ticked,
        len(item.deliverables),
        entry.get("cycle"),
        entry.get("phase"),
        item.session,
        str(entry["paused"]) if entry.get("paused") else None,
        bool(entry.get("blocked")),
        epoch(last.get("entered") or item.meta.get("created")),
        tuple(item.blocked_by),
        tuple(item.spawned_by),
        tuple(mentions),
        tuple(item.documents),
        tuple(map(ids.key, texts(item.meta.get("aliases")))),
        {key: item.meta.get(key) for key in RUN_KEYS} if item.is_run else None,
        fault,
        item.is_interrupted,
        plan.type,
        plan.priority,
        plan.assignees,
        plan.parent,
        plan.milestone,
        None if item.is_closed else plan.until,
        tuple(texts(item.meta.get(IMPORTED_FROM))),
    )


def _read(project: Project, file: str) -> tuple[tuple[Any, ...], list[str]]:
    folder = os.path.dirname(file)
    if os.path.islink(folder) or os.path.islink(file):
        raise BadFile(project.relative(file), 1, "a symbolic link is not read")
    item = Item(project, Path(folder))
    says_closed = item.written_status in CLOSED  # Then its evidence decides.
    beside = [EVIDENCE, CLOSING] if says_closed else []
    try:
        return tuple(_as_written(item)), [f"{folder}/{name}" for name in beside]
    except NewerFormat as error:  # Of its closing record; the row is the item's.
        raise NewerFormat(item.path, 1, f"its {CLOSING} was {error.problem.message}") from error


def _still_readable(file: Path, key: str) -> list[str]:
    """What each line with that key says, in a file that cannot be parsed."""
    with contextlib.suppress(OSError):
        if file.is_file() and not (file.is_symlink() or file.parent.is_symlink()):
            with file.open(encoding="utf-8", errors="replace") as opened:
                return re.findall(rf"(?im)^{key} *:(.*)", opened.read(65536))
    return []


def parents_of_broken(project: Project, path: str) -> list[str]:
    """Their keys. A typing error or a merge conflict must not take a child from its parent."""
    return sorted(ids.keys_in(" ".join(_still_readable(project.root / path, "parent"))))


def _broken(project: Project, problem: Problem) -> Row:
    """Its folder's name stands for its ID, which stays taken."""
    path, name = problem.path, problem.path.split("/")[-2].upper()
    if found := ids.numbered(name):
        name = f"{found[0]}-{found[1]:03}"
    milestones = (text.strip(" \"'") for text in _still_readable(project.root / path, "milestone"))
    return Row(
        ids.key(name),
        ids.order(name),
        name,
        path,
        fault=problem[1:],
        parent=next(iter(parents_of_broken(project, path)), None),
        milestone=next((one for one in milestones if one.lower() not in _NO_NAME), None),
    )


def _scan(project: Project, places: list[Path], name: str, progress: Progress) -> list[Row]:
    """A row for each folder in `places` that has a WORK.md, in the order of their IDs."""
    read, scope = partial(_read, project), [*project.config.nodes, *project.config.cycles]
    scope += Row._fields
    found, problems = stamps.derived(
        project.root, name, places, read, inner=FILE, scope=scope, progress=progress
    )
    rows = [*map(_as_of_today, map(Row._make, found)), *(_broken(project, p) for p in problems)]
    return sorted(rows, key=attrgetter("order", "path"))


def items(project: Project, progress: Progress = iter) -> list[Row]:
    return _scan(project, [project.active, project.archive], "items", progress)


def _scan_runs(project: Project) -> list[Row]:
    return _scan(project, [project.runs], "runs", iter)


def runs(project: Project) -> list[Row]:
    """Oldest first."""
    return sorted(_scan_runs(project), key=_when_begun)


def count_of(run: Row, key: str) -> int:
    """A run's `number` or `run_order`; 0 if it has none, or one that is no count."""
    text = str((run.run or {}).get(key))
    return int(text) if text.isdecimal() and len(text) < 19 else 0


def _when_begun(run: Row) -> tuple[float, int, int]:
    """Times are in whole seconds, so the counts break ties."""
    created = epoch((run.run or {}).get("created")) or 0
    return created, count_of(run, "run_order"), count_of(run, "number")


def nested_runs(project: Project, parent: str) -> dict[str, Row]:
    """The runs that an item or a run started, each under the key of the visit that did."""
    rows = _scan_runs(project) if project.runs.is_dir() else []
    nested = sorted((r for r in rows if r.run and r.run["parent"] == parent), key=_when_begun)
    return {str(r.run["parent_key"]): r for r in nested if r.run}


def by_key(rows: list[Row]) -> dict[str, Row]:
    """Rows by `ids.key`, old IDs included. Of two with one ID, the open one is found."""
    found = {alias: row for row in rows for alias in row.aliases}
    found |= {row.key: row for row in rows if row.status in CLOSED}
    return found | {row.key: row for row in rows if row.status not in CLOSED}
