"""Whether an agent that stops is sent back. It goes by facts, and never by the agent's words."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gatework.hooks.call import Call
from gatework.service.outcomes import UNCHECKED, Outcome
from gatework.work import sessions

UNRUN = "checks not run in the sandbox"  # a cause, beside the names of gates and the IDs of items
Marks = Mapping[str, Sequence[str]]  # by cause: one for each thing that is wrong


class OpenItem(NamedTuple):
    id: str
    worked_on: bool  # the turn changed code, or took up, moved or edited the item
    all_ticked: bool
    can_go_on: bool  # it waits neither for a person nor for the config to be mended


class Facts(NamedTuple):
    outcomes: Sequence[Outcome] = ()  # none, if the turn was not checked
    items: Sequence[OpenItem] = ()
    changed_only_tests: bool = False
    shares_the_checkout: bool = False  # with another live session, whose edits may be the cause
    unrun_code: str = ""  # the digest of code whose checks only the agent can run, and has not
    runs_on: bool = False  # some checks go on in the background
    always: bool = False  # `stop.when`


def _of_checks(facts: Facts) -> Marks:
    if facts.shares_the_checkout:
        return {}
    found = {UNRUN: [facts.unrun_code] if facts.unrun_code else []}
    for one in facts.outcomes:
        test_first = one.run.added if one.run and facts.changed_only_tests else ()
        found[one.line.name] = one.marks(but_for=test_first)
    return found


def _of_item(facts: Facts, item: OpenItem) -> list[str]:
    if not item.can_go_on:
        return []
    reasons = {"worked": item.worked_on or item.all_ticked, "ticked": item.all_ticked}
    return ["always"] if facts.always else [mark for mark, holds in reasons.items() if holds]


def due(facts: Facts, sent_for: Marks) -> Marks:
    """The causes that have something which the agent has not been sent back for."""
    wrong = {**_of_checks(facts), **{item.id: _of_item(facts, item) for item in facts.items}}
    return {
        cause: marks
        for cause, marks in wrong.items()
        if "always" in marks or not set(marks) <= set(sent_for.get(cause, ()))
    }


def remembered(facts: Facts, sent_for: Marks, sent_now: Marks) -> Marks:
    """A failure that was mended is forgotten, so that it counts again if it comes back."""
    kept = dict(sent_for)
    for one in facts.outcomes:
        if one.state != UNCHECKED and not one.line.found.running:
            kept[one.line.name] = sorted(set(kept.get(one.line.name, ())) & set(one.marks()))
    for cause, marks in sent_now.items():
        kept[cause] = sorted({*kept.get(cause, ()), *marks})
    return {cause: marks for cause, marks in kept.items() if marks}


def is_allowed(call: Call, *, counting: bool = False) -> bool:
    """Whether one more fits into `max_blocks`, which holds for each prompt that a person typed."""
    project, who = call.project, call.event.worker
    prompts = len(sessions.prompts(project, call.session))
    with sessions.editing(project, call.session) as state:
        counts = state.send_backs if state.prompts == prompts else {}
        has_room = counts.get(who, 0) < project.config.thresholds.stop.max_blocks
        if has_room and counting:
            state.prompts, state.send_backs = prompts, {**counts, who: counts.get(who, 0) + 1}
    return has_room
