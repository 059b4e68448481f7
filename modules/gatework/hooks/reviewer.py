"""The reviewer subagent's hooks: its prompt is gatework's, and its first verdict is recorded.

Each launch is a ticket for one request. The subagent that takes it gives at most one verdict, so
that neither a message to it nor a later request can get another out of it.
"""

from __future__ import annotations

import re
import sys
from typing import Any

from gatework.checks import Mode, review, verdict
from gatework.checks.answering import faults
from gatework.checks.result import FAIL
from gatework.checks.review_prompt import prompt
from gatework.engine import answers, closing, gates, wording
from gatework.hooks.protocol import Call, Reply
from gatework.support.errors import GateworkError
from gatework.work import claims, ids, ledger, requests, sessions
from gatework.work.item import Item

_MOST_RETRIES = 2


def _is_reviewer(kind: str) -> bool:
    return kind.rpartition(":")[2] == ledger.REVIEWER


def _item_to_review(call: Call) -> Item | None:
    asked = call.text("tool_input", "prompt")
    if name := re.search(r"REQ-[0-9A-Fa-f]{8}", asked):
        try:
            return Item(call.project, requests.find(call.project, name[0]).folder)
        except GateworkError:
            pass
    held = claims.held(call.project, call.session)
    keys = ids.keys_in(asked)
    held.sort(key=lambda item: (ids.key(item.id) not in keys, not requests.waiting(item)))
    return next(iter(held), None)


def _launch(call: Call) -> Reply:
    item = _item_to_review(call)
    if item is None:
        return Reply(refuse="gatework: no review waits. `gatework close-work ID` asks for one.")
    ctx, close = gates.context(item, call.caller, Mode.LOOK), f"`gatework close-work {item.id}`"
    if found := review.stands(ctx):
        then = (
            f"Run {close}."
            if verdict.passes(found.answer)
            else f"Mend what it found; then {close}."
        )
        return Reply(refuse=f"gatework: a verdict on this very work stands ({found.id}). {then}")
    if not any(r.question.key == review.KEY for r in requests.waiting(item)):
        report = closing.report(ctx)
        if report.result == FAIL:
            lines = "\n".join(wording.report_lines(report, brief=True))
            return Reply(refuse=f"gatework: the review comes last. First:\n{lines}\nThen {close}.")
    request = review.open_request(ctx)
    with sessions.editing(call.project, call.session) as state:
        # A launch that was then denied, or failed, must not pass its ticket to a later one.
        others = [t for t in state.get("tickets", []) if t["item"] != item.id]
        state["tickets"] = [*others, {"item": item.id, "request": request.id}]
    given = call.payload["tool_input"]
    kept = {key: given[key] for key in ("subagent_type", "run_in_background") if key in given}
    if (
        "--plugin" in sys.argv
        and not (call.project.root / f".claude/agents/{ledger.REVIEWER}.md").exists()
    ):
        kept["subagent_type"] = f"gatework:{ledger.REVIEWER}"  # A plugin's agents carry its name.
    return Reply(input=kept | {"description": f"Review {item.id}", "prompt": prompt(ctx, request)})


def _seat(state: sessions.State, agent: str) -> dict[str, Any]:
    """What is known of one reviewer subagent. A new one takes the oldest ticket."""
    seats = state.setdefault("reviewers", {})
    if agent not in seats:
        ticket = state["tickets"].pop(0) if state.get("tickets") else {"request": None}
        seats[agent] = ticket | {"retries": 0}
    seat: dict[str, Any] = seats[agent]
    return seat


def _record(call: Call, message: str) -> Reply | None:
    project = call.project
    with sessions.editing(project, call.session) as state:
        seat = _seat(state, call.text("agent_id"))
        name, retries = seat["request"], seat["retries"]
        seat["request"] = None
    if name is None:
        return None
    request, answer = requests.find(project, name), verdict.in_message(message)
    if request.state != requests.OPEN:
        return None
    ctx = gates.context(Item(project, request.folder), call.caller, Mode.LOOK)
    wrong = ["it must end with the JSON object"] if answer is None else faults(ctx, request, answer)
    if wrong and retries < _MOST_RETRIES:
        with sessions.editing(project, call.session) as state:
            _seat(state, call.text("agent_id")).update(request=name, retries=retries + 1)
        said = "; ".join(wrong)
        return Reply(refuse=f"gatework: that is no verdict: {said}. Its shape: {verdict.SHAPE}")
    if wrong:
        return Reply(message=f"gatework: the reviewer gave no verdict on {request.item}.")
    answers.respond(project, request, answer, call.caller, by=requests.REVIEWER)
    outcome = "passed" if verdict.passes(answer) else "failed"
    return Reply(message=f"gatework: the review of {request.item} {outcome}.")


def handle(call: Call) -> Reply | None:
    tool = call.text("tool_name")
    if tool == "Agent":
        return _launch(call) if _is_reviewer(call.text("tool_input", "subagent_type")) else None
    if tool == "SendMessage":
        seats = (sessions.read(call.project, call.session) or {}).get("reviewers", {})
        if call.text("tool_input", "to") in seats:
            why = "the reviewer takes no messages. Mend what it found, then `gatework close-work`."
            return Reply(refuse=f"gatework: {why}")
    elif _is_reviewer(call.text("agent_type")):
        if call.event == "SubagentStop":
            return _record(call, call.text("last_assistant_message"))
        if tool == "SubagentHandback":
            return _record(call, call.text("tool_input", "message"))
        with sessions.editing(call.project, call.session) as state:
            _seat(state, call.text("agent_id"))
    return None
