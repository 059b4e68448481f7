"""What the architect has yet to deal with: a pure function of the records and the stories."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from gatework.features.product.chains import CAPABILITY, DECISION, Chains, linked
from gatework.features.product.stories import Story
from gatework.work import ids, withdrawn
from gatework.work.item import ABANDONED


class Diff(NamedTuple):
    uncovered_capabilities: list[str]
    affected_decisions: list[str]
    affected_entities: list[str]
    affected_stories: list[str]
    withdrawn_capabilities: list[str]  # those on which an affected decision or story still rests


def outdated(chains: Chains, story: Story) -> list[str]:
    """The keys of the superseded records that a story's labels name."""
    return [key for _, key in story.traces() if key in chains.successors]


def affected(chains: Chains, stories: Iterable[Story]) -> list[Story]:
    return [
        story
        for story in (stories if chains.successors else ())
        if outdated(chains, story) and story.state != ABANDONED and not story.is_retired
    ]


def is_obsolete(chains: Chains, story: Story) -> bool:
    """Every capability that the story implements is withdrawn."""
    return withdrawn.has_only(chains.withdrawn, story.labels)


def _sorted(names: Iterable[str]) -> list[str]:
    return sorted(set(names), key=ids.order)


def compute(chains: Chains, stories: Iterable[Story]) -> Diff:
    decisions = chains.current(DECISION)
    served = {ids.key(name) for decision in decisions for name in linked(decision, "serves")}
    stale = [d for d in decisions if any(map(chains.is_superseded, linked(d, "serves")))]
    told = affected(chains, stories)
    rested_on = [name for decision in stale for name in linked(decision, "serves")]
    rested_on += (name for story in told for name in outdated(chains, story))
    return Diff(
        _sorted(c.id for c in chains.current(CAPABILITY) if ids.key(c.id) not in served),
        _sorted(decision.id for decision in stale),
        _sorted(chains.spelled(name) for d in stale for name in linked(d, "entities")),
        _sorted(story.id for story in told),
        _sorted(
            chains.spelled(name)
            for name in rested_on
            if chains.get(name, CAPABILITY) and chains.is_withdrawn(name)
        ),
    )
