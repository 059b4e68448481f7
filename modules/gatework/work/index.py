"""A summary of every item, cached by file signature, for listing and for finding one by ID.

No gate decides from it: a gate finds an item here and then reads the file.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import cache
from gatework.support.errors import BadFile, Problem
from gatework.work import evidence, ids
from gatework.work.item import CLOSED, FILE, RUN_KEYS, Item, texts

# Wraps the folders that must be read again, so that a door can show progress.
Progress = Callable[[list[str]], Iterable[str]]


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
        sum(box.ticked for box in item.deliverables),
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


def _read(project: Project, folder: str) -> tuple[Row, bool]:
    """The row, and whether it also depends on the item's evidence."""
    try:
        if os.path.islink(folder) or os.path.islink(f"{folder}/{FILE}"):
            raise BadFile(project.relative(f"{folder}/{FILE}"), 1, "a symbolic link is not read")
        item = Item(project, Path(folder))
        return summarise(item), item.written_status in CLOSED
    except BadFile as error:
        name = os.path.basename(folder).upper()
        if found := ids.numbered(name):
            name = f"{found[0]}-{found[1]:03}"
        row = Row(ids.key(name), ids.order(name), name, error.problem.path)
        return row._replace(fault=error.problem[1:]), False


def _signature(folder: str, with_evidence: bool) -> tuple[int, ...]:
    """Change times come first, at even places."""
    stat = os.stat(f"{folder}/{FILE}")
    found: tuple[int, ...] = (stat.st_ctime_ns, hash((stat.st_mtime_ns, stat.st_size, stat.st_ino)))
    for name in (evidence.FOLDER, evidence.CLOSING) if with_evidence else ():
        try:
            stat = os.stat(f"{folder}/{name}")
        except OSError:
            break
        found += (stat.st_ctime_ns, stat.st_mtime_ns)
    return found


def scan(project: Project, places: list[Path], name: str, progress: Progress = iter) -> list[Row]:
    """A row for each folder in `places` that has a WORK.md, in the order of their IDs."""
    began, cached = time.time_ns(), cache.load(str(project.root), name)
    scope = [str(project.work), next(iter(project.config.nodes))]
    known = cached[1] if isinstance(cached, tuple) and cached[0] == scope else {}
    rows, kept, stale = [], {}, []
    for place in filter(Path.is_dir, places):
        for child in os.listdir(place):
            folder = f"{place}{os.sep}{child}"
            entry = known.get(folder)
            try:
                if entry and entry[0] == _signature(folder, entry[1]):
                    kept[folder] = entry
                    rows.append(Row._make(entry[2]))
                    continue
            except OSError:
                pass
            if os.path.lexists(f"{folder}/{FILE}"):
                stale.append(folder)
    changed = len(kept) != len(known)
    for folder in progress(stale):
        row, with_evidence = _read(project, folder)
        try:
            signature = _signature(folder, with_evidence)
        except FileNotFoundError:
            if not os.path.lexists(folder):  # Moved while we looked: see where to.
                return scan(project, places, name, progress)
            signature = (began,)
        except OSError:
            signature = (began,)
        rows.append(row)
        if cache.settled(signature, began) and not row.is_broken:
            kept[folder], changed = (signature, with_evidence, tuple(row)), True
    if changed:
        cache.save(str(project.root), name, (scope, kept))
    rows.sort(key=lambda row: (row.order, row.path))
    return rows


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
