"""Which work item an earlier import made of which Backlog.md task."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from gatework.config.project import Project
from gatework.features.backlog_md import backlog_format as form
from gatework.features.backlog_md.backlog import Task
from gatework.work import ids, store
from gatework.work.index import Row
from gatework.work.origins import BACKLOG_KEYS

IMPORTED_FROM = "imported-from:"  # and the task's ID: the label of an item that could not keep it


def _origins(row: Row) -> list[str]:
    """The keys of the IDs that an item's task may have had."""
    labelled = [x.removeprefix(IMPORTED_FROM) for x in row.labels if x.startswith(IMPORTED_FROM)]
    return list(map(ids.key, labelled)) or [row.key, *row.aliases]


def _created_together(project: Project, task: Task, row: Row) -> bool:
    kept: Any = None if row.is_broken else store.load(project, row).meta.get(BACKLOG_KEYS)
    created = kept.get("created_date") if isinstance(kept, dict) else None
    meta = form.read(task.root / task.path, task.path)[0] if created else {}
    return bool(created) and created == meta.get("created_date")


def imported(project: Project, tasks: Sequence[Task], rows: list[Row]) -> dict[str, Row]:
    """By task ID, the item that was made of it, perhaps while it was a draft."""
    by_origin: dict[str, list[Row]] = defaultdict(list)
    drafts: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        for key in _origins(row):
            by_origin[key].append(row)
            if key.startswith("DRAFT-"):
                drafts[row.title].append(row)
    found: dict[str, Row] = {}
    claimed: set[str] = set()

    def match(candidates: Callable[[Task], list[Row]], *, dated: bool) -> None:
        for task in tasks:
            for row in [] if task.id in found else candidates(task):
                if row.path not in claimed and (
                    _created_together(project, task, row) if dated else row.title == task.title
                ):
                    found[task.id] = row
                    claimed.add(row.path)
                    break

    match(lambda task: by_origin[ids.key(task.id)], dated=False)
    match(lambda task: drafts[task.title], dated=True)  # It was promoted.
    match(lambda task: by_origin[ids.key(task.id)], dated=True)  # One of the two has a new title.
    return found
