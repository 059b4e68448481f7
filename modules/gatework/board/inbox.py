"""The inbox: open requests, held runs, and items that are ready to close or were stopped."""

from __future__ import annotations

from gatework.board import columns, forms, markup, pages, reports
from gatework.board.site import Call, Page
from gatework.checks import Mode
from gatework.engine import answers, gates, routing
from gatework.support import frontmatter
from gatework.support.errors import GateworkError
from gatework.work import index, requests, sessions, store
from gatework.work.evidence import Json
from gatework.work.index import Row
from gatework.work.item import Item, texts
from gatework.work.requests import Request


def line_for_agent(request: Request, driver: Item) -> str:
    if request.question.who == requests.PERSON:
        return ""
    if request.question.who == requests.REVIEWER:
        return f"Run `gatework close-work {driver.id}` and start the review that it asks for."
    return (
        f"Run `gatework requests {request.id}` and answer it, "
        f"then go on with `gatework advance {driver.id}`."
    )


def _to_approve(item: Item, paths: object) -> list[Json]:
    project = item.project
    if report := reports.of(item):
        return [{"path": "Report", "html": markup.html(project, item.folder, report)}]
    return [pages.document(project, project.root / path) for path in texts(paths)]


def _quoted(item: Item, context: Json) -> list[Json]:
    """A document that comes whole in the context, which it is taken out of."""
    if not all(isinstance(context.get(key), str) for key in ("path", "text")):
        return []
    path, body = context.pop("path"), frontmatter.split(context.pop("text")).body
    folder = (item.project.root / path).parent
    return [{"path": path, "html": markup.html(item.project, folder, body)}]


def _fields(question: requests.Question) -> list[forms.Field]:
    """None where the buttons give every answer. A person signs off, and writes no verdict."""
    needs_form = question.on_approve is None or (
        question.who != requests.REVIEWER
        and forms.allows_more(question.schema, question.on_approve, question.on_reject or {})
    )
    return forms.fields(question.schema) if needs_form else []


def asked(call: Call, request: Request) -> Json:
    """All that a request's form shows."""
    project, question = call.project, request.question
    item = Item(project, request.folder)
    try:
        driver = answers.outermost(item)
    except GateworkError:  # Its parent is broken or gone; the request can still be answered.
        driver = item
    context = dict(question.context or {})
    documents = _to_approve(item, context.pop("files", [])) if question.kind == "approval" else []
    documents += _quoted(item, context)
    return {
        "request": request,
        "title": item.title,
        "fields": _fields(question),
        "context": {key: value for key, value in context.items() if value},
        "documents": documents,
        "for_agent": line_for_agent(request, driver),
        "allowed": not call.caller.is_agent
        or (question.who == requests.ANYONE and question.on_approve is None),
    }


def _closable(call: Call) -> list[Row]:
    """Every box is ticked, and neither an agent nor a request has the next word."""
    asking = {request.item for request in call.waiting}
    return [
        row
        for row in call.rows
        if not row.is_closed
        and 0 < row.total == row.done
        and not (row.tripped or row.id in asking or sessions.is_live(call.project, row.session))
    ]


def _stopped(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.tripped]


def _standing(call: Call, row: Row) -> Json:
    """What holds a run, and what `advance` takes to move it."""
    try:
        run = store.load(call.project, row)
        ctx = gates.context(run, call.caller, Mode.LOOK)
        at = routing.here(ctx)
        report = gates.evaluate(ctx, at.phase.exit_gates if at else [])
        return {"row": row, "report": report, "driver": answers.outermost(run).id}
    except GateworkError as error:
        return {"row": row, "fault": error}


def _held(call: Call) -> list[Json]:
    """Unfinished runs that wait neither on a request nor on a nested run, which show instead."""
    runs = [row for row in index.runs(call.project) if not row.is_closed]
    shown = {request.item for request in call.waiting}
    shown.update(row.run["parent"] for row in runs if row.run)
    return [_standing(call, row) for row in runs if row.id not in shown]


def count(call: Call) -> int:
    return len(call.waiting) + len(_closable(call)) + len(_stopped(call.rows))


def page(call: Call) -> Page:
    found = [asked(call, request) for request in call.waiting]
    values = {
        "yours": [one for one in found if one["request"].question.who != requests.ANYONE],
        "anyones": [one for one in found if one["request"].question.who == requests.ANYONE],
        "closable": columns.cards(call.project, _closable(call), call.rows),
        "held": _held(call),
        "stopped": columns.cards(call.project, _stopped(call.rows), call.rows),
    }
    return Page("inbox", values)
