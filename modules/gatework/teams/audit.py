"""Findings about the items as they stand: what got past the hooks, or never met them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gatework.config.project import Project
from gatework.evidence import tampering
from gatework.support import prose
from gatework.support.errors import NewerFormat
from gatework.work import index, links, store
from gatework.work.family import Family
from gatework.work.index import Row
from gatework.work.item import COMPLETE, LEDGER, Item

ERROR, WARNING = "error", "warning"


class Finding(NamedTuple):
    code: str
    id: str
    path: str
    message: str
    severity: str = ERROR  # a warning does not fail the audit


def is_imported(item: Item) -> bool:
    """Whether it was finished in another tool, and so never met gatework's gates."""
    return bool(item.meta.get("imported_from")) and not (item.folder / LEDGER).exists()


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
    if ((project.root / row.path).parent / LEDGER).exists():
        try:
            yield from tampering.signs(store.load(project, row))
        except NewerFormat as error:
            yield "unreadable", str(error.problem)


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
