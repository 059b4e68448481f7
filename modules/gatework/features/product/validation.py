"""Gaps in what an architect run has staged. They are warnings: none stops the run."""

import re
from collections.abc import Iterator

from gatework.features.product import pending_work
from gatework.features.product.chains import DECISION, linked
from gatework.features.product.staging import Staged
from gatework.features.product.stories import IMPLEMENTS, TRACES
from gatework.support import prose
from gatework.support.sealed import Json
from gatework.work import ids

# Stories that nobody could check. It goes by the words alone, so it finds only plain cases.

# Chinese and Japanese have no spaces: two of their characters count as a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+")
_PLACEHOLDER = re.compile(r"\bTB[DC]\b|\bTODO\b(?! \w)|\bFIXME\b|\{\{FILL|\?\?\?|(?i:lorem ipsum)")
_KEYBOARD_RUN = re.compile(r"asdf|qwert|zxcv|sdfg|hjkl|([a-z])\1{3}|^(xxx|foo|bar|blah?)$")
_VALUE = re.compile(r"\d|`[^`]+`|\"[^\"]+\"|“[^”]+”")  # something to compare a result with
_FEWEST_WORDS = 3


def _words(text: str) -> set[str]:
    return {word for word in _WORD.findall(text.casefold()) if not _KEYBOARD_RUN.search(word)}


_VAGUE = _words("""
    work works working worked function functions correct correctly proper properly appropriate
    appropriately good well fine ok okay nice great better best fast quick quickly easy easily
    simple intuitive friendly robust reliable secure scalable performant efficient smooth
    smoothly seamless seamlessly gracefully clean expected intended needed done complete
    completed implemented finished happy satisfied bugs issues problems
""")
_FILLERS = _words("""
    a an the it its this that is are be been as and or to of for in on with no not should must
    will shall can has have does do all very enough everything things stuff feature story system
    app application code user users look looks feel feels
""")


def _criterion_fault(text: str) -> str | None:
    words = _words(text)
    specific = words - _VAGUE - _FILLERS
    if _PLACEHOLDER.search(text) or not words:
        return "it is a placeholder"
    if _VALUE.search(text) and len(words) > 1:
        return None
    if not specific or (words & _VAGUE and len(specific) < _FEWEST_WORDS):
        return "it names no result that someone could observe"
    return "it is too short" if len(words) < _FEWEST_WORDS else None


def _description_fault(story: Json) -> str | None:
    words = _words(story["description"])
    if _PLACEHOLDER.search(story["description"]) or not words:
        return "is a placeholder"
    if words <= _words(story["title"]):
        return "only repeats its title"
    if len(words) <= _FEWEST_WORDS or not words - _VAGUE - _FILLERS:
        return "does not say who needs what, and why"
    return None


def uncheckable_stories(story: Json) -> Iterator[str]:
    title = prose.one_line(story["title"])
    if fault := _description_fault(story):
        yield f"'{title}' has a description that {fault}"
    for text in dict.fromkeys(story["acceptance_criteria"]):
        if fault := _criterion_fault(text):
            shown = prose.clip(prose.one_line(text), 80)
            yield f"'{title}' has the criterion '{shown}', which cannot be checked: {fault}"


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
        yield from uncheckable_stories(story)


def _of_risks(staged: Staged) -> Iterator[str]:
    known = staged.chains
    standing = (d for d in known.current(DECISION) if ids.key(d.id) not in staged.superseding)
    decisions = list(map(known.brief, standing))
    for entry in staged.records(DECISION):  # A new version keeps what it does not give.
        old = known.get(entry.get("supersedes", ""))
        kept = linked(old, "mitigates") if old else []
        decisions.append(entry | {"mitigates": entry.get("mitigates") or kept})
    for risk in pending_work.current_risks(staged.project):
        if risk.get("level") == "high" and not any(
            pending_work.is_risk_answered(risk, d) for d in decisions
        ):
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
