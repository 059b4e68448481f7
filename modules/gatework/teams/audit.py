"""Findings about the items as they stand: what got past the hooks, or never met them."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gatework.config.project import Project
from gatework.evidence import ledgers
from gatework.support import prose
from gatework.support.errors import NewerFormat
from gatework.work import index, links, store
from gatework.work.family import Family
from gatework.work.index import Row
from gatework.work.item import ABANDONED, COMPLETE, Item, texts, was_started
from gatework.work.planning import BACKLOG_KEYS, IMPORTED_BOXES, IMPORTED_FROM

ERROR, WARNING = "error", "warning"


class Finding(NamedTuple):
    code: str
    id: str
    path: str
    message: str
    severity: str = ERROR  # a warning does not fail the audit


def is_imported(item: Item) -> bool:
    """Whether it was finished in another tool, and so never met gatework's gates."""
    return bool(item.meta.get(IMPORTED_FROM)) and not item.was_started


def _of_row(project: Project, row: Row, family: Family) -> Iterator[tuple[str, str]]:
    if row.is_broken and row.fault:
        yield "unreadable", f"line {row.fault[0]}: {row.fault[1]}"
        return
    is_whole = row.done == row.total and (row.total or family.progress(row)["total"])
    children = [child.id for child in family.open_children(row)]
    if row.status == COMPLETE and children and not is_imported(store.load(project, row)):
        yield "closed-with-open-children", f"is complete, with {prose.some(children)} open"
    if (
        row.status == COMPLETE
        and row.run is None
        and not is_whole
        and not is_imported(store.load(project, row))
    ):
        if not row.total:
            yield "closed-without-deliverables", "is complete, and has no deliverable"
        elif row.done < row.total:
            left = f"{row.total - row.done} of {prose.count(row.total, 'deliverable')}"
            yield "closed-with-open-deliverables", f"is complete, with {left} open"
    for kind, target in links.outgoing(row):
        if links.resolve(project, family.known, row, target)["path"] is None:
            yield "broken-link", f"{kind} leads to {prose.clip(target, 120)}, which is not here"
    if was_started((project.root / row.path).parent):
        try:
            yield from ledgers.signs_of_tampering(store.load(project, row))
        except NewerFormat as error:
            yield "unreadable", str(error.problem)


def _is_same_work(one: Item, other: Item) -> bool:
    """Backlog.md gives an ID out again, and so does a tasks.md for what is added to a section."""
    tasks = [item.meta.get(BACKLOG_KEYS) for item in (one, other)]
    if one.title != other.title and all(isinstance(task, dict) for task in tasks):
        first, second = (task and task.get("created_date") for task in tasks)
        return bool(first) and first == second
    own, its = (set(texts(item.meta.get(IMPORTED_BOXES))) for item in (one, other))
    return not (own and its and own.isdisjoint(its) and one.meta.get("parent"))


def _by_origin(rows: list[Row]) -> dict[str, list[Row]]:
    """An export from GitHub may lack the repository, and then means the only one that is here."""
    found = defaultdict(list)
    for row in rows:
        for origin in dict.fromkeys(row.imported_from):
            found[origin].append(row)
    located = defaultdict(list)
    for origin in found:
        if origin.startswith("github:") and not origin.startswith("github:#"):
            located[f"github:#{origin.rpartition('#')[2]}"].append(origin)
    for bare, (origin, *others) in located.items():
        if bare in found and not others:
            found[origin] += found.pop(bare)
    return found


def _imported_twice(project: Project, rows: list[Row]) -> Iterator[Finding]:
    """The item that someone has worked on is the one to keep. Abandoning a copy settles it."""
    for origin, twins in _by_origin(rows).items():
        items = [store.load(project, row) for row in twins] if len(twins) > 1 else []
        kept: list[Item] = []
        for item in sorted(items, key=is_imported):
            if item.status == ABANDONED and not is_imported(item):
                continue
            if not (first := next((one for one in kept if _is_same_work(one, item)), None)):
                kept.append(item)
                continue
            cure = f"git rm -r {shlex.quote(project.relative(item.folder))}"
            said = (
                f"is a copy of {first.id}: both were imported from {prose.clip(origin, 120)}. "
                f"Move what only it has to {first.id}, then abandon it or run `{cure}`"
            )
            yield Finding("imported-twice", item.id, item.path, said)


def of_items(project: Project, rows: list[Row]) -> list[Finding]:
    family, by_key = Family(rows), defaultdict(list)
    found = [
        Finding(code, row.id, row.path, message)
        for row in [*rows, *index.runs(project)]
        for code, message in _of_row(project, row, family)
    ]
    for row in rows:
        by_key[row.key].append(row)
    for first, *others in by_key.values():
        found += (
            Finding("duplicate-id", row.id, row.path, f"has the same ID as {first.path}")
            for row in others
        )
    found += _imported_twice(project, rows)
    paths = {row.id: row.path for row in rows}
    found += (
        Finding(
            "dependency-cycle", loop[0], paths[loop[0]], f"waits for itself: {' → '.join(loop)}"
        )
        for loop in links.dependency_cycles(links.blocker_graph(rows))
    )
    for ring in family.rings():
        said = f"is its own ancestor: {' → '.join(row.id for row in ring)}"
        found.append(Finding("parent-ring", ring[0].id, ring[0].path, said))
    return found
