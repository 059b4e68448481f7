"""What an architect run holds before it publishes: its frozen diff, and its answers.

Nothing staged has an ID yet, so an answer refers to it by name.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

from gatework.features.product import chains, pending_work, progress, stories
from gatework.features.product.chains import DECISION, ENTITY, Chains
from gatework.features.product.recording import BY_HAND
from gatework.features.product.stories import Story
from gatework.support import prose
from gatework.support.sealed import Json
from gatework.work import ids, index
from gatework.work.item import ABANDONED, Item

# By kind: the stage that gives records of it, and the field of its answer that holds them.
STAGES = {
    DECISION: ("architecture_decisions", "decisions"),
    ENTITY: ("component_boundaries", "entities"),
}
STORIES = "story_generation"


def key(name: str) -> str:
    """The same for every spelling of a name."""
    return prose.one_line(name).casefold()


def by_name(entries: Iterable[Json], field: str = "name") -> dict[str, Json]:
    return {key(entry[field]): entry for entry in entries}


def waits_for(told: list[Json]) -> dict[str, list[str]]:
    """By title, the titles of the other new stories that each depends on."""
    named = by_name(told, "title")
    return {
        story["title"]: [
            named[k]["title"] for k in map(key, story.get("depends_on", [])) if k in named
        ]
        for story in told
    }


def ordered(told: list[Json]) -> list[Json]:
    """Each story after those that it depends on, and otherwise as given."""
    sorter, found = TopologicalSorter(waits_for(told)), []
    sorter.prepare()
    while ready := sorter.get_ready():
        found += [story for story in told if story["title"] in ready]
        sorter.done(*ready)
    return found


class Staged:
    def __init__(self, run: Item) -> None:
        self.run, self.project = run, run.project
        self.answers = progress.answers(run)

    @cached_property
    def chains(self) -> Chains:
        return chains.load(self.project)

    @cached_property
    def existing(self) -> list[Story]:
        return [story for story in stories.load(self.project) if story.state != ABANDONED]

    @cached_property
    def _by_id(self) -> dict[str, Story]:
        return stories.by_key(self.existing)

    def story(self, name: str) -> Story | None:
        return self._by_id.get(ids.key(name))

    def as_it_stands(self) -> Json:
        """The diff, the open feedback and the runs that led here, for freezing."""
        waiting = pending_work.unsettled_feedback(index.items(self.project))
        found = pending_work.compute_diff(self.chains, self.existing)._asdict()
        return {
            "diff": found | {"new_risks": pending_work.new_risks(self.project)},
            "after": [run.id for run in progress.awaiting_architect(self.project)],
            "feedback": [pending_work.feedback_json(self.project, row) for row in waiting],
        }

    @cached_property
    def frozen(self) -> Json:
        return progress.evidence_of(self.run, progress.FROZEN)

    def records(self, kind: str) -> list[Json]:
        stage, field = STAGES[kind]
        return list(self.answers.get(stage, {}).get(field, []))

    def told(self, field: str = "stories") -> list[Any]:
        """A list from the answer that has the stories."""
        return list(self.answers.get(STORIES, {}).get(field, []))

    @cached_property
    def superseding(self) -> set[str]:
        """The keys of the records that this run gives a new version."""
        staged = (entry for kind in STAGES for entry in self.records(kind))
        return {ids.key(entry["supersedes"]) for entry in staged if "supersedes" in entry}

    def obsolete(self) -> list[Story]:
        """The affected stories that implement only withdrawn capabilities."""
        return [story for story in self.affected() if pending_work.is_obsolete(self.chains, story)]

    def affected(self) -> list[Story]:
        """The stories in the frozen diff, and those that this run's new versions will affect."""
        frozen = set(self.frozen["diff"]["affected_stories"])
        return [
            story
            for story in self.existing
            if not story.is_retired
            and (story.id in frozen or any(name in self.superseding for _, name in story.traces()))
        ]


GENERATE = "superseded --generate"
# The triggers that gatework itself gives. They say who began a run, and not why.
_WITHOUT_CAUSE = ("person", "agent", "agent, through MCP", GENERATE)


def _by_hand(staged: Staged, found: Json) -> list[str]:
    """The records in the diff that no run wrote."""
    known = staged.chains
    older = [
        name
        for story in staged.existing
        for name in pending_work.outdated(known, story)
        if story.id in found["affected_stories"]
    ]
    names = [*found["uncovered_capabilities"], *found["withdrawn_capabilities"], *older]
    newest = (known.find(name) for name in dict.fromkeys(map(known.latest, names)))
    return [record.id for record in newest if chains.linked(record, "source") == [BY_HAND]]


def _causes(staged: Staged, frozen: Json) -> Iterator[str]:
    for run in progress.awaiting_architect(staged.project):
        kind = progress.load(staged.project, run).meta["inputs"].get("kind")
        yield f"{run.cycle} {run.id}" + (f" ({kind})" if run.cycle == progress.CHANGE else "")
    yield from (f"record {name}" for name in _by_hand(staged, frozen["diff"]))
    yield from (f"feedback {one['id']}" for one in frozen["feedback"])


def trigger_of(staged: Staged, frozen: Json) -> str:
    """The causes, then who began it. A trigger that someone gave stays as it is."""
    given = str(staged.run.meta.get("trigger", ""))
    if given not in _WITHOUT_CAUSE:
        return given
    causes = prose.some(list(_causes(staged, frozen)), 4) or "what an earlier run left in the diff"
    return f"{causes}, by {given}"
