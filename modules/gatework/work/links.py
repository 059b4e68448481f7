"""Links between items, both ways, and what follows from them: what is ready, what is stale."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import PurePosixPath

from gatework.config.project import Project
from gatework.support.errors import GateworkError
from gatework.support.files import inside
from gatework.work import ids, index, records
from gatework.work.evidence import Json
from gatework.work.index import Row

NEEDS_APPROVAL = "needs-approval"  # the label of a story that a person has yet to approve

# A row's field, and the name of the same link seen from its other end.
KINDS = {
    "blocked_by": "blocks",
    "spawned_by": "spawned",
    "mentions": "mentioned_by",
    "documents": "document_of",
}


def outgoing(row: Row) -> Iterator[tuple[str, str]]:
    """Each link's kind and target. A remark in `spawned_by` is no link."""
    for kind in KINDS:
        for target in getattr(row, kind):
            if kind != "spawned_by" or ids.is_link(target):
                yield kind, target


def resolve(project: Project, known: dict[str, Row], row: Row, target: str) -> Json:
    """What a link leads to: an item, a run, a record or a file. `path` is None if nothing."""
    if other := known.get(ids.key(target)):
        return {"id": other.id, "title": other.title, "status": other.status, "path": other.path}
    places = [target, f"{PurePosixPath(row.path).parent}/{target}"]
    if ids.is_id(target):
        name = target.upper().replace("-V", "-v")
        places = [records.path_of(project, kind, name) for kind in records.FOLDERS] + places
        places.insert(0, project.relative(project.runs / target.upper() / "WORK.md"))
    for place in places:
        try:
            if (found := inside(project.root, place)).exists():
                return {"id": target, "title": "", "status": None, "path": project.relative(found)}
        except (GateworkError, OSError, ValueError):
            continue
    return {"id": target, "title": "", "status": None, "path": None}


def both_ways(project: Project, rows: list[Row], row: Row) -> list[Json]:
    linking = [r for r in rows if r.blocked_by or r.spawned_by or r.mentions or r.documents]
    known, keys = index.by_key(rows), {row.key, *row.aliases}
    found = [
        {"kind": kind, "direction": "out"} | resolve(project, known, row, target)
        for kind, target in outgoing(row)
    ]
    return found + [
        {"kind": KINDS[kind], "direction": "in"} | resolve(project, known, other, other.id)
        for other in linking
        for kind, target in outgoing(other)
        if ids.key(target) in keys and other.path != row.path
    ]


def open_blockers(row: Row, known: dict[str, Row]) -> list[str]:
    """Blockers that are open, or that cannot be found."""
    found = ((name, known.get(ids.key(name))) for name in row.blocked_by)
    return [name for name, other in found if other is None or not other.is_closed]


def dependents(rows: list[Row], row: Row) -> list[Row]:
    """The open items that `row` blocks."""
    keys = {row.key, *row.aliases}
    return [r for r in rows if not r.is_closed and keys & set(map(ids.key, r.blocked_by))]


def ready(project: Project, rows: list[Row]) -> list[Row]:
    """Open items that nothing blocks and no live session holds."""
    from gatework.work.sessions import is_live

    known = index.by_key(rows)
    return [
        row
        for row in rows
        if not (row.is_closed or row.is_broken or row.tripped or open_blockers(row, known))
        and NEEDS_APPROVAL not in row.labels
        and not is_live(project, row.session)
    ]


def stale_before(project: Project) -> float:
    """An item that has moved since then is not stale."""
    return time.time() - 86400 * int(project.config.thresholds["stale_days"])


def stale_days(project: Project, row: Row) -> int | None:
    """For how many days an open item has not moved, if that is past the threshold."""
    limit = project.config.thresholds["stale_days"]
    if not limit or row.moved is None or row.is_closed:
        return None
    days = int((time.time() - row.moved) // 86400)
    return days if days >= limit else None


def circles(edges: dict[str, list[str]]) -> list[list[str]]:
    """The loops in a graph of what waits for what, each as a path that ends where it began."""
    from graphlib import CycleError, TopologicalSorter

    found, edges = [], {name: list(targets) for name, targets in edges.items()}
    while True:
        try:
            TopologicalSorter(edges).prepare()
        except CycleError as error:
            loop = error.args[1][::-1]
            found.append(loop)
            edges[loop[0]] = [target for target in edges[loop[0]] if target != loop[1]]
        else:
            return found


def blocker_graph(rows: list[Row]) -> dict[str, list[str]]:
    known = index.by_key(rows)
    return {
        row.id: [known[key].id for key in map(ids.key, row.blocked_by) if key in known]
        for row in rows
        if row.blocked_by
    }
