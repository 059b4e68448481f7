"""Gaps in what an architect run has staged. They are warnings: none stops the run."""

from __future__ import annotations

from collections.abc import Iterator

from gatework.product.chains import DECISION, linked
from gatework.product.staging import Staged
from gatework.product.stories import IMPLEMENTS, TRACES
from gatework.support import prose
from gatework.work import ids


def _of_labels(staged: Staged) -> Iterator[str]:
    for story in staged.told():
        title = prose.one_line(story["title"])
        if not story.get(IMPLEMENTS):
            yield f"'{title}' implements no capability, so coverage will not count it"
        if not story.get("uses"):
            yield f"'{title}' uses no decision"
        for verb in TRACES:
            for name in filter(staged.chains.is_superseded, story.get(verb, [])):
                yield f"'{title}' {verb} {name}, which {staged.chains.latest(name)} supersedes"


def _dropped(staged: Staged, served: set[str]) -> dict[str, str]:
    """The current capabilities that lose their last decision, each with that decision's ID."""
    known, kept, lost = staged.chains, set(served), {}
    for decision in known.current(DECISION):
        for key in map(ids.key, linked(decision, "serves")):
            if ids.key(decision.id) not in staged.superseding:
                kept.add(key)
            elif not known.is_superseded(key):
                lost[key] = decision.id
    return {known.spelled(key): old for key, old in lost.items() if key not in kept}


def _of_diff(staged: Staged) -> Iterator[str]:
    found, told = staged.frozen["diff"], staged.told()
    served = {ids.key(name) for entry in staged.records(DECISION) for name in entry["serves"]}
    relinked = {story.id for name in staged.told("relink") if (story := staged.story(name))}
    built = {ids.key(name) for story in told for name in story.get(IMPLEMENTS, [])}
    built.update(
        ids.key(staged.chains.latest(name)) if story.id in relinked else name
        for story in staged.existing
        for _, name in story.traces()
    )
    for name in found["uncovered_capabilities"]:
        if ids.key(name) not in served:
            yield f"no decision serves {name}: it stays in the diff"
        if ids.key(name) not in built:
            yield f"no story implements {name}"
    for name, old in _dropped(staged, served).items():
        yield f"the new version of {old} drops {name}: no decision serves it, so it enters the diff"
    for name in found["affected_decisions"]:
        if ids.key(name) not in staged.superseding:
            yield f"{name} is affected and has no new version: it stays in the diff"
    replaced = (staged.story(name) for story in told for name in story.get("replaces", []))
    settled = relinked | {story.id for story in replaced if story}
    if left := [story.id for story in staged.affected() if story.id not in settled]:
        yield f"neither relinked nor replaced, so still in need of review: {prose.some(left, 10)}"


def warnings(staged: Staged) -> list[str]:
    return [*_of_labels(staged), *_of_diff(staged)]
