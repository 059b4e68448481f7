"""The buttons on items and requests. Each calls what the command of its name calls."""

import math

from gatework.board import form_fingerprint, planner, request_card, review_screen, vouching
from gatework.board.form_parser import ParsedForm
from gatework.board.rendering import item_address
from gatework.board.site import Notice, Visit
from gatework.checks.result import PASS
from gatework.config import registry
from gatework.engine.gates import GateReport
from gatework.engine.moves import BLOCKED, WAITING, Event
from gatework.evidence import requests
from gatework.evidence.requests import Request
from gatework.service import answers, edits, runs, steps, wording
from gatework.service.results import Step
from gatework.support import prose
from gatework.support.errors import GateworkError, Refused
from gatework.work import checklist, drafts, elsewhere, store
from gatework.work.item import ABANDONED, FILE, Item
from gatework.work.sessions import Caller


def no_such_action() -> GateworkError:
    return GateworkError("not-found", "The board has no such action.", "Reload the page.")


def unknown(call: Visit) -> Notice:
    raise no_such_action()


def of_error(error: GateworkError) -> Notice:
    headline, *lines = error.message.splitlines() or [error.code]
    return Notice(headline, "bad", [*lines, error.advice])


def _headline(step: Step) -> str:
    item = step.item
    if item.is_run and item.is_closed and item.meta.get("outcome") == ABANDONED:
        return f"{item.id} is cancelled."
    if item.is_run and step.request and step.state == WAITING:
        prompt = request_card.prompts(answers.asker(item.project, step.request))[step.request.id]
        first_line = prompt.partition("\n")[0].rstrip(":")
        return f"Next: {prose.clip(first_line, 200)}"
    return wording.headline(step)


def _worth_reading(step: Step) -> GateReport:
    """What held the step up, and what it passed with. A run's next form speaks for itself."""
    is_held = step.state == BLOCKED or (
        step.state == WAITING and not (step.item.is_run and step.request)
    )
    lines = [
        line
        for line in step.report.lines
        if line.found.warns or ((is_held or not line.blocking) and line.found.result != PASS)
    ]
    return step.report._replace(lines=lines)


def of_step(step: Step) -> Notice:
    tone = {BLOCKED: "bad", WAITING: "waits"}.get(step.state, "good")
    folder = step.item.path.removesuffix(FILE)
    notice = Notice(_headline(step), tone, step.notes, _worth_reading(step), folder=folder)
    if step.item.is_run and step.item.is_closed:
        notice = notice._replace(link=(item_address(step.item.id), f"Open {step.item.id}"))
        if step.item.meta.get("outcome") in runs.CUT_SHORT:
            why = runs.why_cut_short(step.item)
            notice = notice._replace(tone="accent", lines=[why, *step.notes])
    if step.request is None:
        return notice
    return notice._replace(
        for_agent=request_card.line_for_agent(step.request, step.item),
        link=(f"/inbox#{step.request.id}", "Answer it in the inbox"),
    )


def _tick(call: Visit, item: Item, verb: str) -> Notice:
    """The text comes with the number, since the list may have changed under the page."""
    number = planner.deliverable_number(call)
    if checklist.numbered(item, number).typed != call.given.get("text"):
        raise GateworkError("changed", "The deliverables have changed.", "Reload the page.")
    mark = edits.tick if verb == "tick" else edits.untick
    return Notice(f"{item.id}: {wording.progress(mark(item, [number], call.caller).item)}.")


def _reason(call: Visit) -> str:
    return drafts.required_lines(call.given.get("reason", ""), "reason")


def _who_goes_on(item: Item, caller: Caller) -> list[str]:
    """A line that says so, if that is a driver."""
    command = answers.left_to_driver(item, caller)
    return [f"The next `{command}` goes on with it."] if command else []


def _close(call: Visit, item: Item, ran_since: float) -> Notice:
    return of_step(steps.take(item, Event("close", call.caller, any_run_since=ran_since)))


def _vouch(call: Visit, item: Item, verb: str) -> Notice:
    """The actions that are about the code too."""
    in_checkout, item = item, answers.at_its_work(item)
    # To send back vouches for no tick.
    ignoring = [form_fingerprint.TICKS] if verb == "send-back" else []
    what = f"{item.id} or its code"
    form_fingerprint.require(
        call, what, lambda: form_fingerprint.of_work(call.about(item), item), ignoring
    )
    driver_goes_on = _who_goes_on(item, call.caller)
    if verb == "send-back":
        if item.is_closed or item.is_run:
            raise Refused("closed", f"{item.id} is not an open item.", "Reload the page.")
        answers.send_back(in_checkout, call.caller, _reason(call))
        if driver_goes_on:
            return Notice(f"Sent {item.id} back.", lines=driver_goes_on)
        line = f"Run `gatework check {item.id}`, and mend what the review says."
        return Notice(f"Sent {item.id} back.", for_agent=line)
    command = answers.left_to_driver(item, call.caller)
    if command and verb != "sign-off":
        owner = elsewhere.owner(item.project)
        raise Refused("in-loop", f"{item.id} is the {owner}'s to close.", command)
    if item.is_run:
        raise no_such_action()
    signs = verb == "sign-off" or bool(call.given.get("sign_off"))
    ran_since = vouching.require_seen(call, item, signs=signs)
    if signs:  # Before the close: the code may change while its tests run.
        answers.sign_off(in_checkout, call.caller)
    if verb == "sign-off":
        said = driver_goes_on or ["It holds until the work changes."]
        return Notice(f"Signed off {item.id}.", lines=[*vouching.after_signing(call, item), *said])
    return _close(call, item, ran_since)


def on_item(call: Visit) -> Notice:
    item, verb = store.find(call.project, call.path["name"], call.rows), call.path["verb"]
    if verb in ("tick", "untick"):
        return _tick(call, item, verb)
    if verb in planner.EDITS and not item.is_run:
        return planner.change(call, item, verb)
    if verb == "defer":
        return planner.defer(call, item)
    if verb in ("abandon", "reopen") and not item.is_run:
        form_fingerprint.require(call, item.id, lambda: planner.seen_of_plan(item))
        reason = _reason(call) if verb == "abandon" else ""
        return of_step(steps.take(item, Event(verb, call.caller, reason=reason)))
    if verb in ("close-work", "sign-off", "send-back"):
        return _vouch(call, item, verb)
    if verb == "test" and not (item.is_run or item.is_closed):
        return review_screen.run_tests(call, answers.at_its_work(item))
    if verb in ("start", "advance"):
        event = Event(verb, call.caller)
    elif verb == "cancel" and item.is_run:
        event = Event("abandon", call.caller, reason=_reason(call))
    else:
        raise no_such_action()
    form_fingerprint.require(call, item.id, lambda: form_fingerprint.of_item(item))
    return of_step(steps.take(item, event))


def _picked_up(call: Visit, item: Item, said: str) -> Notice:
    """A run goes on at once. An item is its holder's to move."""
    driver = answers.outermost(item)
    if not driver.is_run:
        lines = _who_goes_on(item, call.caller)
        return Notice(said, lines=lines, link=(item_address(driver.id), f"Open {driver.id}"))
    notice = of_step(steps.take(driver, Event("advance", call.caller)))
    # The answer was taken, whatever the next gate says.
    tone = "waits" if notice.tone == "bad" else notice.tone
    return notice._replace(headline=f"{said} {notice.headline}", tone=tone)


def _ask_again(call: Visit, item: Item, request: Request) -> Notice:
    if not item.is_run:
        answers.ask_again(item, request, call.caller)
        return Notice(f"Asked again, about {item.id} as it is now.")
    driver = answers.outermost(item)
    return of_step(steps.take(driver if driver.is_run else item, Event("advance", call.caller)))


def _respond(call: Visit, item: Item, request: Request) -> Notice:
    answers.require_allowed(request, str(call.caller))
    given, said = call.given, "Answered."
    for read_answer in registry.extensions("board answer"):
        given, said = read_answer(item, request, given) or (given, said)
    filled = ParsedForm(request.question.schema, given)
    faults = filled.faults()
    if not faults:
        try:
            item = answers.respond(call.project, request, filled.answer, call.caller)
        except answers.BadAnswer as error:
            faults = [filled.fault_of_rule(cause) for cause in error.causes]
        else:
            return _picked_up(call, item, said)
    return Notice("The answer was not taken. Correct it, and answer again.", "bad", faults=faults)


def _approve(call: Visit, item: Item, request: Request) -> Notice:
    is_review, ran_since = request.question.who == requests.REVIEWER, math.inf
    if is_review and request.state == requests.OPEN:
        ran_since = vouching.require_seen(call, item, signs=True)
    remark = prose.printable(call.given.get("reason", "")).strip()
    item = answers.decide(call.project, request, call.caller, approves=True, reason=remark)
    if call.given.get("close") and not answers.left_to_driver(item, call.caller):
        return _close(call, item, ran_since)._replace(is_taken=True)
    notice = _picked_up(call, item, "Signed off." if is_review else "Approved.")
    accepted = vouching.after_signing(call, item) if is_review else []
    return notice._replace(lines=[*accepted, *notice.lines])


def on_request(call: Visit) -> Notice:
    project, caller, verb = call.project, call.caller, call.path["verb"]
    request = requests.find(project, call.path["name"])
    item = answers.asker(project, request)
    if verb == "ask-again":
        return _ask_again(call, item, request)
    if request.state == requests.OPEN:  # Else the answer is refused as late.
        form_fingerprint.require(
            call, f"What {request.id} is about", lambda: request_card.seen_of(item, request)
        )
    match verb:
        case "approve":
            return _approve(call, item, request)
        case "reject":
            item = answers.decide(project, request, caller, approves=False, reason=_reason(call))
            said = "Rejected"
        case "revise":
            answer = {"decision": "revise", "notes": _reason(call)}
            item, said = answers.respond(project, request, answer, caller), "Sent back"
        case "respond":
            return _respond(call, item, request)
        case _:
            raise no_such_action()
    return _picked_up(call, item, f"{said}.")
