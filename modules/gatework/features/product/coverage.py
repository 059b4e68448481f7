"""How far each capability is built, and the chart that traces it to its stories."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from gatework.config.project import Project
from gatework.features.product import chains, stories
from gatework.features.product.chains import CAPABILITY, DECISION, Chains, subtype
from gatework.features.product.stories import DONE, IMPLEMENTS, STARTED, Story
from gatework.support import prose
from gatework.support.errors import Problem
from gatework.support.mermaid import Chart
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


def trace_chart(known: Chains, told: list[Story]) -> Chart:
    """A superseded record shows only while something current still rests on it."""
    drawn = Chart("LR")

    def record(name: str) -> str:
        if (found := known.get(name)) is None:
            return drawn.node(ids.key(name), name, "not found", style="gone")
        state = known.state(name)
        gone = state != "current"
        return drawn.node(
            ids.key(name),
            f"{found.id} ({state})" if gone else found.id,
            found.name,
            shape="round" if found.kind == CAPABILITY else "choice",
            style="gone" if gone else "",
        )

    def serve(decision: str) -> set[str]:
        found = known.get(decision)
        served = [record(name) for name in chains.linked(found, "serves")] if found else []
        for capability in served:
            drawn.edge(capability, record(decision))
        return set(served)

    for capability in known.current(CAPABILITY):
        record(capability.id)
    for decision in known.current(DECISION):
        serve(record(decision.id))
    for story in told:
        traces = [(stories.TRACES[verb], key) for verb, key in story.traces()]
        if story.is_retired or not any(kind in (CAPABILITY, DECISION) for kind, _ in traces):
            continue
        name = drawn.node(story.path, story.id, story.title, style="" if story.is_open else "done")
        reached: set[str] = set()
        for key in (key for kind, key in traces if kind == DECISION):
            drawn.edge(record(key), name)
            reached |= serve(key)
        for key in (key for kind, key in traces if kind == CAPABILITY and key not in reached):
            drawn.edge(record(key), name, dotted=True)
    return drawn


def project_trace(project: Project) -> tuple[Chart, list[Problem]]:
    known = chains.load(project)
    return trace_chart(known, stories.load(project)), list(known.problems)
