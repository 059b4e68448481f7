"""Gaps in what an architect run has staged. They are warnings: none stops the run."""

from __future__ import annotations

from collections.abc import Iterator

from gatework.features.product import risks, story_quality
from gatework.features.product.chains import DECISION, linked
from gatework.features.product.staging import Staged
from gatework.features.product.stories import IMPLEMENTS, TRACES
from gatework.support import prose
from gatework.work import ids


def _of_stories(staged: Staged) -> Iterator[str]:
    for story in staged.told():
        title = prose.one_line(story["title"])
        if not story.get(IMPLEMENTS):
            yield f"'{title}' implements no capability, so coverage will not count it"
        if not story.get("uses"):
            yield f"'{title}' uses no decision"
        for verb in TRACES:
            for name in story.get(verb, []):
                if caution := staged.chains.caution(name):
                    yield f"'{title}' {verb} {name}, which {caution}"
        yield from story_quality.warnings(story)


def _of_risks(staged: Staged) -> Iterator[str]:
    known = staged.chains
    standing = (d for d in known.current(DECISION) if ids.key(d.id) not in staged.superseding)
    decisions = list(map(known.brief, standing))
    for entry in staged.records(DECISION):  # A new version keeps what it does not give.
        old = known.get(entry.get("supersedes", ""))
        kept = linked(old, "mitigates") if old else []
        decisions.append(entry | {"mitigates": entry.get("mitigates") or kept})
    for risk in risks.current(staged.project):
        if risk.get("level") == "high" and not any(risks.is_answered(risk, d) for d in decisions):
            yield f"no decision answers the high risk '{prose.one_line(risk['name'])}'"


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
    settled = relinked | {story.id for story in (*replaced, *staged.obsolete()) if story}
    if left := [story.id for story in staged.affected() if story.id not in settled]:
        yield f"neither relinked nor replaced, so still in need of review: {prose.some(left, 10)}"


def warnings(staged: Staged) -> list[str]:
    return [*_of_risks(staged), *_of_stories(staged), *_of_diff(staged)]
