"""Items as cards in columns, for both boards."""

from collections.abc import Iterable
from typing import NamedTuple

from gatework.service import queries
from gatework.service.states import States
from gatework.support.sealed import Json
from gatework.work.index import Row
from gatework.work.schedule import Schedule

OTHER, CLOSED, BROKEN = "other", "closed", "broken"
TO_MERGE = "to_merge"


class Column(NamedTuple):
    name: str
    kind: str  # "node", or else its name
    total: int
    cards: list[Json]  # as `list` gives them, with `problem`


def cards(states: States, shown: Iterable[Row], schedule: Schedule) -> list[Json]:
    shown = list(shown)
    made = queries.summaries(states.project, shown, schedule.family.rows, schedule, states)
    pairs = zip(shown, made, strict=True)
    return [
        card | {"problem": row.problem and str(row.problem), "broken": row.is_broken}
        for row, card in pairs
    ]


def arrange(
    states: States, shown: list[Row], schedule: Schedule, most: int, most_closed: int
) -> list[Column]:
    """A column for each node and one for closed items; the others only if they have a card."""
    nodes: dict[str, list[Row]] = {name: [] for name in states.project.config.nodes}
    named = {name.casefold(): found for name, found in nodes.items()}
    rest: dict[str, list[Row]] = {BROKEN: [], OTHER: [], TO_MERGE: [], CLOSED: []}
    for row in shown:
        if row.is_closed or row.is_broken:
            rest[CLOSED if row.is_closed else BROKEN].append(row)
        elif (hold := states.hold_on(row)) and hold.is_finished:
            rest[TO_MERGE].append(row)
        else:
            node = work["node"] if hold and (work := states.work(row)) else row.node
            named.get((node or "").casefold(), rest[OTHER]).append(row)
    for found in nodes.values():  # Work in hand comes first.
        found.sort(key=lambda row: not (row.session or row.phase or row.key in states.holds))
    rest[CLOSED] = sorted(rest[CLOSED], key=lambda row: row.moved or 0)[::-1]
    groups = [(name, "node", found, most) for name, found in nodes.items()]
    if rest[BROKEN]:
        groups.insert(0, (BROKEN, BROKEN, rest[BROKEN], most))
    groups += ((kind, kind, rest[kind], most) for kind in (OTHER, TO_MERGE) if rest[kind])
    groups.append((CLOSED, CLOSED, rest[CLOSED], most_closed))
    kept = (row for _, _, found, limit in groups for row in found[:limit])
    made = iter(cards(states, kept, schedule))
    return [
        Column(name, kind, len(found), [next(made) for _ in found[:limit]])
        for name, kind, found, limit in groups
    ]
