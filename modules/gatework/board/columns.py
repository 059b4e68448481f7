"""Items as cards in columns, for both boards."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from gatework.config.project import Project
from gatework.work import ids, views
from gatework.work.evidence import Json
from gatework.work.index import Row

OTHER, CLOSED, BROKEN = "other", "closed", "broken"
# What a card can be filtered by, and the keys of its summary that say so.
FLAGS = {
    "held": ("holder",),
    "blocked": ("waits_for", "tripped"),
    "paused": ("paused",),
    "stale": ("stale",),
    "crashed": ("crashed",),
}


class Column(NamedTuple):
    name: str
    kind: str  # "node", or else its name
    total: int
    cards: list[Json]  # as `list` gives them, with `problem`


def matching(rows: list[Row], words: str = "", label: str = "") -> list[Row]:
    """Items with the label, and with each word in their ID, title, labels, status or phase."""
    if label:
        rows = views.select(rows, everything=True, labels=[label])
    for word in words.casefold().split():
        rows = [
            row
            for row in rows
            if word in f"{row.id} {row.title} {row.status} {row.phase or ''}".casefold()
            or ids.key(word) in (row.key, *row.aliases)
            or any(word in text.casefold() for text in row.labels)
        ]
    return rows


def flagged(project: Project, shown: list[Row], rows: list[Row], flag: str) -> list[Row]:
    unclosed = views.select(shown)
    pairs = zip(unclosed, views.summaries(project, unclosed, rows), strict=True)
    return [row for row, card in pairs if any(card[key] for key in FLAGS[flag])]


def cards(project: Project, shown: Iterable[Row], rows: list[Row]) -> list[Json]:
    shown = list(shown)
    pairs = zip(shown, views.summaries(project, shown, rows), strict=True)
    return [
        card | {"problem": row.problem and str(row.problem), "broken": row.is_broken}
        for row, card in pairs
    ]


def arrange(
    project: Project, shown: list[Row], rows: list[Row], most: int, most_closed: int
) -> list[Column]:
    """A column for each node and one for closed items; the others only if they have a card."""
    nodes: dict[str, list[Row]] = {name: [] for name in project.config.nodes}
    named = {name.casefold(): found for name, found in nodes.items()}
    rest: dict[str, list[Row]] = {BROKEN: [], OTHER: [], CLOSED: []}
    for row in shown:
        if row.is_closed or row.is_broken:
            rest[CLOSED if row.is_closed else BROKEN].append(row)
        else:
            named.get((row.node or "").casefold(), rest[OTHER]).append(row)
    for found in nodes.values():
        found.sort(key=lambda row: not (row.session or row.phase))  # Work in hand comes first.
    rest[CLOSED] = sorted(rest[CLOSED], key=lambda row: row.moved or 0)[::-1]
    groups = [
        *[(BROKEN, BROKEN, rest[BROKEN], most)] * bool(rest[BROKEN]),
        *((name, "node", found, most) for name, found in nodes.items()),
        *[(OTHER, OTHER, rest[OTHER], most)] * bool(rest[OTHER]),
        (CLOSED, CLOSED, rest[CLOSED], most_closed),
    ]
    made = iter(cards(project, (r for _, _, found, limit in groups for r in found[:limit]), rows))
    return [
        Column(name, kind, len(found), [next(made) for _ in found[:limit]])
        for name, kind, found, limit in groups
    ]
