"""A Mermaid flowchart from each capability, through its decisions, to its stories."""

from __future__ import annotations

from gatework.config.project import Project
from gatework.features.product import chains, stories
from gatework.features.product.chains import CAPABILITY, DECISION, Chains
from gatework.features.product.stories import Story
from gatework.support.errors import Problem
from gatework.support.mermaid import Chart
from gatework.work import ids


def chart(known: Chains, told: list[Story]) -> Chart:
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


def of_project(project: Project) -> tuple[Chart, list[Problem]]:
    known = chains.load(project)
    return chart(known, stories.load(project)), list(known.problems)
