"""The reviewer subagent's hooks: its prompt is gatework's, and its first verdict is recorded.

Each launch is a ticket for one request. The subagent that takes it gives at most one verdict, so
that neither a message to it nor a later request can get another out of it.
"""

import contextlib
import re

from gatework import agents
from gatework.agents.interface import ANY_SUBAGENT, Reply
from gatework.checks import Mode, review
from gatework.checks.approvals import answer_faults
from gatework.checks.result import FAIL
from gatework.checks.review import prompt, with_role
from gatework.config.project import Project
from gatework.engine import closing, gates
from gatework.evidence import requests, verdict
from gatework.evidence.requests import Request
from gatework.hooks.call import Call
from gatework.service import checkouts, results, wording
from gatework.support import layout, prose
from gatework.support.errors import GateworkError
from gatework.work import claims, ids, sessions
from gatework.work.item import Item
from gatework.work.session_state import SessionState, Ticket

_MOST_RETRIES = 2


def _is_reviewer(kind: str) -> bool:
    return kind.rpartition(":")[2] == layout.REVIEWER


def _request(call: Call, name: str) -> tuple[Project, Request] | None:
    """The request may stand in a worktree that the session has since left, or never entered."""
    for project in (call.project, *checkouts.others(call.project)):
        with contextlib.suppress(GateworkError):
            return project, requests.find(project, name)
    return None


def _item_to_review(call: Call) -> Item | None:
    asked = call.event.launch_prompt
    if (name := re.search(r"REQ-[0-9A-Fa-f]{8}", asked)) and (found := _request(call, name[0])):
        return Item(found[0], found[1].folder)
    projects = (call.project, *checkouts.others(call.project))
    held = [item for project in projects for item in claims.held(project, call.session)]
    keys = ids.keys_in(asked)
    held.sort(key=lambda item: (ids.key(item.id) not in keys, not requests.waiting(item)))
    return next(iter(held), None)


def _launch(call: Call) -> Reply:
    item = _item_to_review(call)
    if item is None:
        return Reply(refuse="gatework: no review waits. `gatework close-work ID` asks for one.")
    ctx = gates.context(item, call.caller, Mode.LOOK)
    close = f"`{results.close_command(ctx)}`"
    if found := review.valid_verdict(ctx):
        then = (
            f"Run {close}."
            if verdict.passes(found.answer)
            else f"Mend what it found; then {close}."
        )
        return Reply(refuse=f"gatework: a verdict on this very work stands ({found.id}). {then}")
    if refusal := review.futile(ctx):
        said = " ".join([f"gatework: {item.id} gets {refusal.summary}.", *refusal.details])
        return Reply(refuse=said, message=said)
    if not any(r.question.key == review.KEY for r in requests.waiting(item)):
        report = closing.report(ctx)
        if report.result == FAIL:
            lines = "\n".join(wording.report_lines(report, brief=True))
            return Reply(refuse=f"gatework: the review comes last. First:\n{lines}\nThen {close}.")
    request = review.open_request(ctx)
    kind, text = call.event.launches, prompt(ctx, request)
    if call.from_plugin and not (call.project.root / agents.DEFAULT.reviewer_file).exists():
        kind = f"gatework:{layout.REVIEWER}"  # A plugin's agents carry its name.
    text = text if call.agent.reads_reviewer_role else with_role(ctx.project, text)
    given = call.agent.relaunch(call.event, f"Review {item.id}", text, kind)
    with sessions.editing(call.project, call.session) as state:
        if given is None:
            state.no_subagent = True
            why = "this client's subagents cannot review, since a hook cannot set their prompt"
            return Reply(refuse=f"gatework: {why}. Run {close}, which says who can.")
        # A launch that was then denied, or failed, must not pass its ticket to a later one.
        others = [t for t in state.tickets if t.item != item.id]
        state.tickets = [*others, Ticket(item=item.id, request=request.id)]
    cure = review.cure(ctx) if review.keeps_lapsing(ctx, 2) else []
    return Reply(input=given, message=" ".join(f"gatework: {line}" for line in cure))


def _ticket_of(state: SessionState, subagent: str) -> Ticket:
    """A new reviewer takes the oldest ticket."""
    if subagent not in state.reviewers:
        oldest, *state.tickets = state.tickets or [Ticket()]
        state.reviewers = {**state.reviewers, subagent: oldest}
    return state.reviewers[subagent]


def _record(call: Call, message: str) -> Reply | None:
    project = call.project
    with sessions.editing(project, call.session) as state:
        ticket = _ticket_of(state, call.event.subagent)
        name, retries = ticket.request, ticket.retries
        ticket.request = None
    if name is None or (found := _request(call, name)) is None:
        return None
    (home, request), answer = found, verdict.in_message(message)
    ctx = gates.context(Item(home, request.folder), call.caller, Mode.LOOK)
    if request.state == requests.ANSWERED or ctx.item.is_closed:
        return None
    wrong = (
        ["it must end with the JSON object"]
        if answer is None
        else answer_faults(ctx, request, answer)
    )
    if wrong and retries < _MOST_RETRIES:
        with sessions.editing(project, call.session) as state:
            ticket = _ticket_of(state, call.event.subagent)
            ticket.request, ticket.retries = name, retries + 1
        said = "; ".join(wrong)
        return Reply(refuse=f"gatework: that is no verdict: {said}. Its shape: {verdict.SHAPE}")
    if wrong:
        return Reply(message=f"gatework: the reviewer gave no verdict on {request.item}.")
    recorded = review.record(ctx, request, answer, requests.REVIEWER)
    outcome = "passed" if verdict.passes(answer) else "failed"
    if changed := (recorded.question.context or {}).get("changed_meanwhile"):
        outcome += f", but is out of date: {prose.some(changed)} changed meanwhile"
    said = f"gatework: the review of {request.item} {outcome}."
    return Reply(message=" ".join([said, *review.cure(ctx)]))


def handle(call: Call) -> Reply | None:
    event = call.event
    if event.launches:
        return _launch(call) if _is_reviewer(event.launches) else None
    if event.message_to:
        reviewers = sessions.state_of(call.project, call.session).reviewers
        is_at_work = any(ticket.request for ticket in reviewers.values())
        if event.message_to in reviewers or (event.message_to == ANY_SUBAGENT and is_at_work):
            why = "the reviewer takes no messages. Mend what it found, then `gatework close-work`."
            return Reply(refuse=f"gatework: {why}")
    elif _is_reviewer(event.subagent_type):
        if event.name == "SubagentStop":
            return _record(call, event.last_message)
        if event.hands_back is not None:
            return _record(call, event.hands_back)
        with sessions.editing(call.project, call.session) as state:
            _ticket_of(state, event.subagent)
    return None
