"""The figures that `stats` gives, worked out from the items' facts."""

from __future__ import annotations

import re
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta

from gatework.config.project import Project
from gatework.features.stats import facts
from gatework.features.stats.facts import Facts
from gatework.support.sealed import Json
from gatework.support.stamps import Progress
from gatework.work.item import ABANDONED, COMPLETE
from gatework.work.planning import DROPPED

_DAY = 86400


def _natural_order(name: str) -> str:
    """M2 comes before M10."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), name)


def milestones(items: list[Facts]) -> list[Json]:
    """Letter case makes no other milestone. Work that was dropped is no part of the total."""
    by_name = defaultdict(list)
    for item in items:
        if item.milestone:
            by_name[item.milestone.casefold()].append(item)
    found = []
    for name in sorted(by_name, key=_natural_order):
        members = by_name[name]
        dropped = sum(item.status.casefold() in DROPPED for item in members)
        found.append(
            {
                "name": members[0].milestone,
                "done": sum(item.status == COMPLETE for item in members),
                "total": len(members) - dropped,
                "dropped": dropped,
            }
        )
    return found


def nodes(items: list[Facts], configured: Iterable[str], now: float) -> list[Json]:
    """An item's stays in one node are added up. A stay that has not ended counts until now."""
    spent: dict[str, list[float]] = {node: [] for node in configured}
    spellings = {node.casefold(): node for node in spent}
    there_now = Counter[str]()
    for item in items:
        own: dict[str, float] = defaultdict(float)
        for written, entered, left in item.stays:
            node = spellings.setdefault(written.casefold(), written)
            if left is None:
                there_now[node] += 1
            own[node] += max(0, (now if left is None else left) - entered)
        for node, seconds in own.items():
            spent.setdefault(node, []).append(seconds)
    return [
        {
            "node": node,
            "items": len(seconds),
            "now": there_now[node],
            "median_seconds": round(statistics.median(seconds)),
            "longest_seconds": round(max(seconds)),
            "total_seconds": round(sum(seconds)),
        }
        for node, seconds in spent.items()
        if seconds
    ]


def _monday(seconds: float) -> date:
    number = date(1970, 1, 1).toordinal() + int(seconds // _DAY)
    day = date.fromordinal(min(max(number, 1), date.max.toordinal()))  # A zone may pass either end.
    return day - timedelta(days=day.weekday())


def weeks(items: list[Facts]) -> list[Json]:
    """The ISO weeks, in UTC, in which something was completed."""
    counts = Counter(_monday(item.closed) for item in items if item.closed is not None)
    return [
        {
            "week": "{:04}-W{:02}".format(*monday.isocalendar()),
            "from": monday.isoformat(),
            "closed": count,
        }
        for monday, count in sorted(counts.items())
    ]


def first_closes(items: list[Facts]) -> Json:
    """Closes that were made elsewhere, or before refusals were kept, count on neither side."""
    refusals = [item.refused_by for item in items if item.refused_by is not None]
    gates = Counter(gate for refusal in refusals for gate in refusal)
    commonest_first = sorted(gates, key=lambda gate: (-gates[gate], gate))
    return {
        "total": sum(item.first_close_known for item in items),
        "refused": len(refusals),
        "reasons": [{"gate": gate, "count": gates[gate]} for gate in commonest_first],
        "unrecorded": sum(item.status == COMPLETE and not item.first_close_known for item in items),
    }


def of_project(project: Project, progress: Progress = iter) -> Json:
    items, problems = facts.of_items(project, progress)
    complete = [item for item in items if item.status == COMPLETE]
    abandoned = sum(item.status == ABANDONED for item in items)
    return {
        "items": {
            "open": len(items) - len(complete) - abandoned,
            "complete": len(complete),
            "abandoned": abandoned,
        },
        "milestones": milestones(items),
        "nodes": nodes(items, project.config.nodes, time.time()),
        "weeks": weeks(items),
        "undated_closes": sum(item.closed is None for item in complete),
        "first_closes": first_closes(items),
        "problems": [problem._asdict() for problem in problems],
    }
