"""Findings about the items as they stand: what got past the hooks, or never met them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gatework.config.project import Project
from gatework.support import prose
from gatework.work import evidence, index, links, store, tampering
from gatework.work.index import Row
from gatework.work.item import COMPLETE

ERROR, WARNING = "error", "warning"


class Finding(NamedTuple):
    code: str
    id: str
    path: str
    message: str
    severity: str = ERROR  # a warning does not fail the audit


def _of_row(project: Project, row: Row, known: dict[str, Row]) -> Iterator[tuple[str, str]]:
    if row.is_broken and row.fault:
        yield "unreadable", f"line {row.fault[0]}: {row.fault[1]}"
        return
    if row.status == COMPLETE and row.run is None:
        if not row.total:
            yield "closed-without-deliverables", "is complete, and has no deliverable"
        elif row.done < row.total:
            left = f"{row.total - row.done} of {prose.count(row.total, 'deliverable')}"
            yield "closed-with-open-deliverables", f"is complete, with {left} open"
    for kind, target in links.outgoing(row):
        if links.resolve(project, known, row, target)["path"] is None:
            yield "broken-link", f"{kind} leads to {prose.clip(target, 120)}, which is not here"
    if ((project.root / row.path).parent / evidence.LEDGER).exists():
        yield from tampering.signs(store.load(project, row))


def of_items(project: Project, rows: list[Row]) -> list[Finding]:
    known, by_key = index.by_key(rows), defaultdict(list)
    found = [
        Finding(code, row.id, row.path, message)
        for row in [*rows, *index.runs(project)]
        for code, message in _of_row(project, row, known)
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
        for loop in links.circles(links.blocker_graph(rows))
    )
    return found
