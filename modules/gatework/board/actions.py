"""The buttons on items and requests. Each calls what the command of its name calls."""

from __future__ import annotations

from gatework.board import forms, inbox
from gatework.board.rendering import item_address
from gatework.board.site import Call, Notice
from gatework.engine import answers, wording
from gatework.engine.moves import BLOCKED, WAITING, Event
from gatework.engine.step import Step
from gatework.hooks import edits, steps
from gatework.support.errors import GateworkError
from gatework.work import checklist, create, requests, store
from gatework.work.item import Item

_EVENTS = {"start": "start", "advance": "advance", "close-work": "close"}


def no_such_action() -> GateworkError:
    return GateworkError("not-found", "The board has no such action.", "Reload the page.")


def of_error(error: GateworkError) -> Notice:
    headline, *lines = error.message.splitlines() or [error.code]
    fix = f"Next: {error.fix}" if error.fix.startswith("gatework ") else error.fix
    return Notice(headline, "bad", [*lines, fix])


def of_step(step: Step) -> Notice:
    tone = {BLOCKED: "bad", WAITING: "waits"}.get(step.state, "good")
    notice = Notice(wording.headline(step), tone, step.notes)
    if tone != "good":
        notice = notice._replace(report=step.report)
    if step.request is None:
        return notice
    return notice._replace(
        for_agent=inbox.line_for_agent(step.request, step.item),
        link=(f"/inbox#{step.request.id}", f"Answer {step.request.id} in the inbox"),
    )


def _tick(call: Call, item: Item) -> Notice:
    """The text comes with the number, since the list may have changed under the page."""
    given = call.given.get("n", "")
    number = int(given) if given.isdecimal() and len(given) < 10 else 0
    if checklist.numbered(item, number).text != call.given.get("text"):
        raise GateworkError("changed", "The deliverables have changed.", "Reload the page.")
    return Notice(f"{item.id}: {wording.progress(edits.tick(item, [number], call.caller))}.")


def on_item(call: Call) -> Notice:
    item, verb = store.find(call.project, call.path["name"], call.rows), call.path["verb"]
    if verb == "tick":
        return _tick(call, item)
    if verb == "sign-off":
        answers.sign_off(item, call.caller)
        return Notice(f"Signed off {item.id}.", lines=["It holds until the work changes."])
    if verb not in _EVENTS:
        raise no_such_action()
    event = Event(_EVENTS[verb], call.caller, sign_off=bool(call.given.get("sign_off")))
    return of_step(steps.take(item, event))


def _picked_up(call: Call, item: Item, said: str) -> Notice:
    """A run goes on at once. An item is its holder's to move."""
    driver = answers.outermost(item)
    if not driver.is_run:
        return Notice(said, link=(item_address(driver.id), f"Open {driver.id}"))
    notice = of_step(steps.take(driver, Event("advance", call.caller)))
    # The answer was taken, whatever the next gate says.
    tone = "waits" if notice.tone == "bad" else notice.tone
    return notice._replace(headline=f"{said} {notice.headline}", tone=tone)


def on_request(call: Call) -> Notice:
    project, caller = call.project, call.caller
    request = requests.find(project, call.path["name"])
    match call.path["verb"]:
        case "approve":
            item = answers.decide(project, request, caller)
            said = "Signed off" if request.question.who == requests.REVIEWER else "Approved"
        case "reject":
            reason = create.required(call.given.get("reason", ""), "reason")
            item, said = answers.decide(project, request, caller, reason), "Rejected"
        case "respond":
            answers.require_allowed(request, str(caller))
            answer = forms.answer(request.question.schema, call.given)
            item, said = answers.respond(project, request, answer, caller), "Answered"
        case _:
            raise no_such_action()
    if call.given.get("close"):
        return of_step(steps.take(item, Event("close", caller)))
    return _picked_up(call, item, f"{said} {request.id}, for {item.id}.")
