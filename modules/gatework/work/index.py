"""A summary of every item, cached by file signature, for listing and for finding one by ID.

No gate decides from it: a gate finds an item here and then reads the file.
"""

import os
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import stamps
from gatework.support.errors import BadFile, Problem
from gatework.support.stamps import Progress
from gatework.work import evidence, ids
from gatework.work.item import CLOSED, FILE, RUN_KEYS, Item, texts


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

    @property
    def is_closed(self) -> bool:
        return self.status in CLOSED

    @property
    def is_broken(self) -> bool:
        return not self.title

    @property
    def problem(self) -> Problem | None:
        return Problem(self.path, *self.fault) if self.fault else None


def summarise(item: Item) -> Row:
    from gatework.support.clock import epoch

    entry, last = item.entry, item.history[-1] if item.history else {}
    fault = None
    if item.status != item.written_status:
        cause = f"says '{item.written_status}', but no closing record does; it is {item.status}"
        fault = (item.line_of("status"), cause)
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
    )


def _read(project: Project, file: str) -> tuple[tuple[Any, ...], list[str]]:
    folder = os.path.dirname(file)
    if os.path.islink(folder) or os.path.islink(file):
        raise BadFile(project.relative(file), 1, "a symbolic link is not read")
    item = Item(project, Path(folder))
    says_closed = item.written_status in CLOSED  # Then its evidence decides.
    beside = [evidence.FOLDER, evidence.CLOSING] if says_closed else []
    return tuple(summarise(item)), [f"{folder}/{name}" for name in beside]


def _broken(problem: Problem) -> Row:
    """Its folder's name stands for its ID, which stays taken."""
    name = problem.path.split("/")[-2].upper()
    if found := ids.numbered(name):
        name = f"{found[0]}-{found[1]:03}"
    return Row(ids.key(name), ids.order(name), name, problem.path, fault=problem[1:])


def scan(project: Project, places: list[Path], name: str, progress: Progress = iter) -> list[Row]:
    """A row for each folder in `places` that has a WORK.md, in the order of their IDs."""
    read, scope = partial(_read, project), next(iter(project.config.nodes))
    found, problems = stamps.derived(
        project.root, name, places, read, inner=FILE, scope=scope, progress=progress
    )
    rows = [*map(Row._make, found), *map(_broken, problems)]
    return sorted(rows, key=attrgetter("order", "path"))


def items(project: Project, progress: Progress = iter) -> list[Row]:
    return scan(project, [project.active, project.archive], "items", progress)


def runs(project: Project) -> list[Row]:
    return scan(project, [project.runs], "runs")


def by_key(rows: list[Row]) -> dict[str, Row]:
    """Rows by `ids.key`, old IDs included. Of two with one ID, the open one is found."""
    found = {alias: row for row in rows for alias in row.aliases}
    found.update((row.key, row) for row in rows)
    found.update((row.key, row) for row in rows if not row.is_closed)
    return found
