"""What the figures need of each item, cached until its files change."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import clock, sealed, stamps
from gatework.support.errors import BadFile, NewerFormat, Problem
from gatework.support.stamps import Progress
from gatework.work import logs
from gatework.work.item import CLOSING, COMPLETE, EVIDENCE, FILE, Item, texts

Stay = tuple[
    str, float, float | None
]  # a node, when it was entered, and when left: None if not yet


class Facts(NamedTuple):
    """Plain data, for the cache."""

    path: str
    status: str
    milestone: str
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
    from gatework.service import first_close

    for file in logs.entries(item.project, item.folder, logs.REFUSALS):
        if refusal := sealed.read(file):
            return True, texts(refusal.get("gates"))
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
        " ".join(" ".join(texts(item.meta.get("milestone"))).split()),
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


def of_items(project: Project, progress: Progress = iter) -> tuple[list[Facts], list[Problem]]:
    """The facts of every item, open or closed, and what could not be read."""
    places, read = [project.active, project.archive], partial(_read, project)
    values, problems = stamps.derived(
        project.root, "stats", places, read, inner=FILE, progress=progress
    )
    found = sorted(map(Facts._make, values), key=lambda facts: facts.path)
    problems += (Problem(facts.path, *fault) for facts in found for fault in facts.faults)
    return found, sorted(problems)
