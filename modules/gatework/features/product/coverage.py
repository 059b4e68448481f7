"""How far each current capability is built: a pure function of the records and the stories."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from gatework.features.product.chains import CAPABILITY, Chains, subtype
from gatework.features.product.stories import DONE, IMPLEMENTS, STARTED, Story
from gatework.support import prose
from gatework.support.sealed import Json
from gatework.work import ids
from gatework.work.item import ABANDONED

# Each status, as the summary line says it.
WORDS = {
    "implemented": "implemented",
    "in_progress": "in progress",
    "pending": "pending",
    "no_stories": "without stories",
}


class Covered(NamedTuple):
    id: str
    name: str
    subtype: str
    status: str
    stories: list[str]
    done: int
    abandoned: list[str]
    total: int  # of its stories, the abandoned ones included


def _status(states: set[str]) -> str:
    """An abandoned story is not done: dropping the hard one must not finish a capability."""
    if states <= {ABANDONED}:
        return "no_stories"
    if states == {DONE}:
        return "implemented"
    return "in_progress" if STARTED in states else "pending"


def compute(chains: Chains, stories: Iterable[Story]) -> list[Covered]:
    implementing: dict[str, dict[str, str]] = defaultdict(dict)
    for story in stories:
        for verb, key in story.traces():
            if verb == IMPLEMENTS and not story.is_retired:
                implementing[key][story.id] = story.state
    found = []
    for record in chains.current(CAPABILITY):
        states = implementing[ids.key(record.id)]
        found.append(
            Covered(
                record.id,
                record.name,
                subtype(record),
                _status(set(states.values())),
                [name for name, state in states.items() if state != ABANDONED],
                list(states.values()).count(DONE),
                [name for name, state in states.items() if state == ABANDONED],
                len(states),
            )
        )
    return found


def to_json(covered: list[Covered]) -> Json:
    counts = Counter(one.status for one in covered)
    said = ", ".join(f"{counts[status]} {words}" for status, words in WORDS.items())
    return {
        "capabilities": [one._asdict() for one in covered],
        "counts": {status: counts[status] for status in WORDS},
        "summary": f"{prose.count(len(covered), 'capability', 'capabilities')}: {said}.",
    }
