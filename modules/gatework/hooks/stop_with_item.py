"""Stop, for a session that holds an open item."""

import re

from gatework.agents.interface import Reply
from gatework.checks import Mode
from gatework.checks.result import FAIL
from gatework.config.settings import StopRules
from gatework.engine import closing, gates
from gatework.engine.gates import GateReport
from gatework.evidence import requests
from gatework.hooks import last_message
from gatework.hooks.call import Call
from gatework.service import results, wording
from gatework.support.hashing import fingerprint
from gatework.work import sessions
from gatework.work.item import Item

_MOST_ITEMS = 3


def _waits_for_a_person(item: Item) -> bool:
    asked = any(request.question.who == requests.PERSON for request in requests.waiting(item))
    return asked or bool(item.entry.get("blocked"))


def _true_state(item: Item, report: GateReport | None) -> str:
    failing = [ln.name for ln in (report.lines if report else ()) if ln.found.result == FAIL]
    line = f"{item.id} is open: {wording.place(item)}; {wording.progress(item)}"
    if any(request.question.who == requests.REVIEWER for request in requests.waiting(item)):
        line += "; it waits for a review"
    if failing:
        line += f"; failing: {', '.join(failing)}"
    if _waits_for_a_person(item):
        line += "; it waits for you (`gatework requests`)"
    return f"{line}."


def _was_asked_a_question(call: Call) -> bool:
    prompts = sessions.prompts(call.project, call.session)
    return any(prompt.text.rstrip().endswith("?") for prompt in prompts[-1:])


def _should_go_on(call: Call, item: Item, rules: StopRules, *, worked: bool, claimed: bool) -> bool:
    """By `stop.when`."""
    message = call.event.last_message
    if rules.when == "always":
        return True
    if not call.agent.gives_last_message:  # After any tool call, it may have said "done".
        return worked or sessions.state_of(call.project, call.session).turn is not None
    if rules.when == "unfinished":
        # "Yes, that is done" may be about anything that the user asked about.
        calls_it_done = claimed and not _was_asked_a_question(call)
        return (worked or calls_it_done) and not last_message.is_frank(message)
    return claimed or (item.all_ticked and not last_message.asks_user(message))


def _occasion(call: Call, report: GateReport, rules: StopRules) -> str:
    """An agent is sent back only once for each of these."""
    said = "\n".join(wording.report_lines(report, brief=True))
    failures = re.sub(r":\d+ ", " ", said)  # A line that moved is the same failure.
    if rules.when != "unfinished" and call.agent.gives_last_message:
        return fingerprint(failures)
    if not call.event.last_message:  # It may well have been frank.
        return "no message"
    return fingerprint([failures, len(sessions.prompts(call.project, call.session))])


def _may_block(call: Call, item: Item, report: GateReport, rules: StopRules) -> bool:
    occasion = _occasion(call, report, rules)
    with sessions.editing(call.project, call.session) as state:
        blocks = state.blocks.get(item.id, ())
        if len(blocks) >= rules.max_blocks or (occasion in blocks and rules.when != "always"):
            return False
        state.blocks = {**state.blocks, item.id: [*blocks, occasion]}
    return True


def judge(call: Call, items: list[Item], *, worked: bool) -> Reply:
    """`worked`: the turn changed code or boxes."""
    message, rules = call.event.last_message, call.project.config.thresholds.stop
    claimed, lines = last_message.claims_done(message, rules), []
    for item in items[:_MOST_ITEMS]:
        report = None
        goes_on = _should_go_on(call, item, rules, worked=worked, claimed=claimed)
        if goes_on and not _waits_for_a_person(item):
            # An earlier pass of the tests matters only once the boxes are ticked.
            ctx = gates.context(item, call.caller, Mode.LOOK if item.all_ticked else Mode.HOOK)
            report = closing.report(ctx)
            running = any(line.found.running for line in report.lines)
            if (claimed or not running) and _may_block(call, item, report, rules):
                said = [
                    f"gatework: {item.id} is not closed, so it is not done.",
                    *wording.report_lines(report, brief=True),
                    f"Finish it and run `{results.close_command(ctx)}`, or tell the user plainly "
                    "what is left.",
                ]
                return Reply(refuse="\n".join(said))
        lines.append(_true_state(item, report))
    state = [(item.id, len(item.history), item.ticked) for item in items]
    with sessions.editing(call.project, call.session) as known:
        is_news, known.told = known.told != fingerprint(state), fingerprint(state)
    tell = worked or claimed or is_news or call.event.was_sent_back
    return Reply(message=" ".join(lines) if tell else "")
