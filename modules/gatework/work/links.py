"""Links between items, both ways, and what follows from them: what is ready, what is stale."""

import time
from collections.abc import Iterator
from operator import attrgetter
from pathlib import PurePosixPath

from gatework.config.project import Project
from gatework.support.errors import GateworkError
from gatework.support.files import inside
from gatework.support.sealed import Json
from gatework.work import ids, index, records, schedule
from gatework.work.family import Family
from gatework.work.index import Row

NEEDS_APPROVAL = schedule.NEEDS_APPROVAL
NEEDS_REVIEW = "needs-review:superseded"  # the label of a story that rests on a superseded record
RETIRED = "retired"  # the label of a closed story that no longer counts
# Backlog.md renumbers a draft when it is promoted, and leaves the dependencies on it as they were.
# This label, followed by the draft's ID, says which task or item they mean.
PUBLISHED_AS = "published-as:"

# A row's field, and the name of the same link seen from its other end.
KINDS = {
    "blocked_by": "blocks",
    "spawned_by": "spawned",
    "mentions": "mentioned_by",
    "documents": "document_of",
    "parent": "child",
}
_LINK_FIELDS = attrgetter(*KINDS)


def outgoing(row: Row) -> Iterator[tuple[str, str]]:
    """Each link's kind and target. A remark in `spawned_by` is no link."""
    for kind in KINDS:
        targets = getattr(row, kind) or ()
        for target in [targets] if isinstance(targets, str) else targets:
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
    linking = filter(lambda other: any(_LINK_FIELDS(other)), rows)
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
    """What git's user can work on now, the most urgent first."""
    return schedule.Schedule(rows).ready(project)


def stale_before(project: Project) -> float:
    """An item that has moved since then is not stale."""
    return time.time() - 86400 * project.config.thresholds.stale_days


def stale_days(project: Project, row: Row) -> int | None:
    """For how many days an open item has not moved, if that is past the threshold."""
    limit = project.config.thresholds.stale_days
    if not limit or row.moved is None or row.is_closed:
        return None
    days = int((time.time() - row.moved) // 86400)
    return days if days >= limit else None


def dependency_cycles(edges: dict[str, list[str]]) -> list[list[str]]:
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


def loop_through(family: Family, row: Row) -> list[str]:
    """A path from an open item back to itself, over open blockers and children; or none."""
    came_from, waiting = dict[str, Row](), [] if row.is_closed else [row]
    for one in waiting:
        blockers = (family.known.get(ids.key(name)) for name in one.blocked_by)
        for other in (*blockers, *family.children(one)):
            if other and not other.is_closed and other.path not in came_from:
                came_from[other.path] = one
                waiting.append(other)
    if row.path not in came_from:
        return []
    path = [row, came_from[row.path]]
    while path[-1].path != row.path:
        path.append(came_from[path[-1].path])
    return [one.id for one in reversed(path)]


def blocker_graph(rows: list[Row]) -> dict[str, list[str]]:
    known = index.by_key(rows)
    return {
        row.id: [known[key].id for key in map(ids.key, row.blocked_by) if key in known]
        for row in rows
        if row.blocked_by
    }
