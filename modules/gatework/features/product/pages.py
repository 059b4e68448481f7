"""The product on the board: its page and buttons, and the words of its requests."""

from __future__ import annotations

from starlette.responses import Response

from gatework.board import actions, asking, markup, seen
from gatework.board.rendering import item_address
from gatework.board.seen import Seen
from gatework.board.site import Call, Notice, Page
from gatework.engine.moves import Event
from gatework.evidence import requests
from gatework.evidence.requests import Question
from gatework.features.product import coverage, progress, reports, review
from gatework.features.product.overview import overview
from gatework.service import answers, steps
from gatework.support import prose
from gatework.support.errors import GateworkError, Refused
from gatework.support.sealed import Json
from gatework.work import store
from gatework.work.item import Item

_PIVOT = "A risk is high. Approve takes the first pivot, and Reject keeps the course."


def prompt(item: Item, question: Question) -> str | None:
    return _PIVOT if question.key == "pivot_choice" else None


def with_report(item: Item, question: Question, content: asking.Content) -> None:
    """A person approves a product run by its report."""
    if question.kind == "approval" and (text := reports.of(item)):
        content.documents = [
            {"path": "Report", "html": markup.html(item.project, item.folder, text)}
        ]


def _seen(call: Call, action: Json) -> Seen:
    """With the stories' plan, if the button would approve it."""
    found = seen.fingerprints({"What this button does": action})
    if not action.get("request"):
        return found
    request = requests.find(call.project, action["request"])
    return found | asking.seen_of(Item(call.project, request.folder), request)


def _seen_of_story(story: Json | None) -> Seen:
    return seen.fingerprints({"Its state, or a record that it rests on": story})


def page(call: Call) -> Page:
    project, found = call.project, overview(call.project)
    going = {run.id: progress.load(project, run) for run in progress.runs(project) if run.is_open}
    driven = [
        (answers.outermost(Item(project, request.folder)).id, request)
        for request in call.waiting
        if going and request.folder.parent == project.runs
    ]
    values = {
        "product": found,
        "seen": {key: _seen(call, action) for key, action in found["actions"].items()},
        "story_seen": {story["id"]: _seen_of_story(story) for story in found["needs_review"]},
        "requests": [asking.asked(call, request) for name, request in driven if name in going],
        "resting": [
            (run, seen.of_item(run)) for name, run in going.items() if name not in dict(driven)
        ],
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
    project, said = call.project, "No story waits for approval."
    if action["request"]:
        run = answers.decide(project, requests.find(project, action["request"]), call.caller)
        step = steps.take(run, Event("advance", call.caller))
        if step.item.meta.get("outcome") != progress.APPROVED:
            return actions.of_step(step)
        said = "The stories are approved."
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
    if verb == "begin_implementation" and call.given.get("request", "") != (
        action["request"] or ""
    ):
        message = "The stories that wait are no longer those that you saw, so none was approved."
        raise Refused("changed", message, "Look at the page again.")
    seen.require(call, "The product", lambda: _seen(call, action))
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
        return Notice(f"{count} on a superseded record.", "waits", ["Relink or archive each."])
    return Notice("No story rests on a superseded record.")


def on_story(call: Call) -> Notice:
    """The ways out for a story that rests on a superseded record."""
    project, name, verb = call.project, call.path["name"], call.path["verb"]
    listed = {story["id"]: story for story in overview(project)["needs_review"]}
    seen.require(call, name, lambda: _seen_of_story(listed.get(name)))
    if verb == "relink":
        review.relink(project, [name])
        return Notice(f"Relinked {name} to the newest versions.")
    if verb != "archive":
        raise actions.no_such_action()
    for unfinished in review.to_abandon(review.archive(project, [name], call.caller)):
        event = Event("abandon", call.caller, reason=review.ARCHIVED)
        steps.take(store.find(project, unfinished), event)
    return Notice(f"Archived {name}.")
