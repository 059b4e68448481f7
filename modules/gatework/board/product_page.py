"""The product page and its buttons."""

from __future__ import annotations

from starlette.responses import Response

from gatework.board import actions, inbox, reports
from gatework.board.rendering import item_address
from gatework.board.site import Call, Notice, Page
from gatework.engine import answers
from gatework.engine.moves import FINISHED, Event
from gatework.hooks import steps
from gatework.product import coverage, progress, review
from gatework.product.overview import overview
from gatework.support import prose
from gatework.support.errors import GateworkError, Refused
from gatework.work import requests, store
from gatework.work.evidence import Json
from gatework.work.item import Item


def page(call: Call) -> Page:
    project, found = call.project, overview(call.project)
    driven = [
        request
        for request in call.waiting
        if found["run"]
        and request.folder.parent == project.runs
        and answers.outermost(Item(project, request.folder)).id == found["run"]["id"]
    ]
    values = {
        "product": found,
        "requests": [inbox.asked(call, request) for request in driven],
        "statuses": coverage.WORDS,
    }
    return Page("product", values)


def report(call: Call) -> Response:
    project = call.project
    for run in reversed(progress.runs(project, progress.DISCOVERY)):
        if progress.document(project, run.id, progress.REPORT).is_file():
            saved_as = {"content-disposition": 'attachment; filename="validation-report.md"'}
            text = prose.printable(reports.of(progress.load(project, run)) or "")
            return Response(text, 200, saved_as, "text/markdown")
    raise GateworkError("not-found", "There is no validation report yet.", "Validate an idea.")


def _begin(call: Call, action: Json) -> Notice:
    """Approve the stories if they wait for that, and name the one to start with."""
    project, said = call.project, "The stories are approved."
    if action["request"]:
        # Approve only what the page showed, should another run have come since.
        if call.given.get("request") != action["request"]:
            raise Refused("changed", "Other stories wait for approval now.", "Look at them first.")
        run = answers.decide(project, requests.find(project, action["request"]), call.caller)
        step = steps.take(run, Event("advance", call.caller))
        if step.state != FINISHED:
            return actions.of_step(step)
    name = overview(project)["actions"]["begin_implementation"]["story"]
    if name is None:
        return Notice(said, lines=["None is ready to start."])
    is_item = any(row.id == name for row in call.rows)  # It may be Backlog.md's.
    title = store.find(project, name).title if is_item else ""
    return Notice(
        f"{said} Begin with {name}.",
        lines=[title],
        for_agent=f"Run `gatework handoff {name}` and do what it says.",
        link=(item_address(name), f"Open {name}") if is_item else None,
    )


def act(call: Call) -> Notice:
    project, verb = call.project, call.path["verb"]
    if (action := overview(project)["actions"].get(verb)) is None:
        raise actions.no_such_action()
    if not action["available"]:
        raise Refused("not-now", f"Not now: {action['reason']}", "")
    if "cycle" in action:
        inputs = {
            key: text for key in action["inputs"] if (text := call.given.get(key, "").strip())
        }
        return actions.of_step(steps.start_run(project, action["cycle"], inputs, call.caller))
    if verb == "begin_implementation":
        return _begin(call, action)
    if found := review.check(project):
        count = prose.count(len(found), "story rests", "stories rest")
        return Notice(f"{count} on a superseded record.", "waits", ["Next: gatework superseded"])
    return Notice("No story rests on a superseded record.")
