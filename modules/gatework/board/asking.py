"""An open request as a person gets it: what to read, and the form that answers it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gatework import features
from gatework.board import forms, markup, pages, seen
from gatework.board.forms import Field
from gatework.board.seen import Seen
from gatework.board.site import Call
from gatework.config.model import DOCUMENT_CYCLE
from gatework.engine import gates
from gatework.evidence import bindings, requests, verdict
from gatework.evidence.requests import Question, Request
from gatework.service import answers
from gatework.support import frontmatter
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work.item import Item, texts

if TYPE_CHECKING:
    from gatework.features.documents.document import Document

_PIVOT = "A risk is high. Approve takes the first pivot, and Reject keeps the course."
_ENDS_A_DOCUMENT = {"abandon": "true", "missing": "*", "decision": '"refuse"'}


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
    if features.is_present("product"):
        from gatework.features.product import reports

        if report := reports.of(item):
            return [{"path": "Report", "html": markup.html(project, item.folder, report)}]
    return [pages.document(project, project.root / path) for path in texts(paths)]


def _document_of(item: Item) -> Document | None:
    if not (item.is_run and item.meta.get("cycle") == DOCUMENT_CYCLE):
        return None
    from gatework.features.documents.document import Document

    return Document.of(item, gates.config_of(item))


def _quoted(item: Item, path: str, text: str) -> Json:
    folder = (item.project.root / path).parent
    return {"path": path, "html": markup.html(item.project, folder, frontmatter.split(text).body)}


def _with_captions(form: Field, question: Question, context: Json) -> Field:
    """Give each question and each observation its own row, and take them out of the context."""
    rows = {field.key: field.inner for field in form.inner}
    if question.kind == "questions" and rows.get("answers") and "questions" in context:
        pairs = zip(rows["answers"], context.pop("questions"), strict=True)
        return form.with_inner("answers", inner=[row._replace(label=text) for row, text in pairs])
    if question.kind == "triage" and rows.get("decisions") and "observations" in context:
        captioned = [
            row.with_inner("n", kind="hidden", value=str(one["n"]))._replace(
                label=f"{one['n']}. {one['text']}", hint=f"From {one['item']}: {one['title']}"
            )
            for row, one in zip(rows["decisions"], context.pop("observations"), strict=True)
        ]
        return form.with_inner("decisions", inner=captioned)
    return form


def _needs_form(question: Question) -> bool:
    """Not where the buttons give every answer. A person signs off, and writes no verdict."""
    return question.on_approve is None or (
        question.who != requests.REVIEWER
        and forms.allows_more(question.schema, question.on_approve, question.on_reject or {})
    )


def _prompt(question: Question, doc: Document | None) -> str:
    """gatework's own prompts tell an agent what to type. A person has buttons and fields."""
    if question.key == "pivot_choice":
        return _PIVOT
    if question.key == verdict.KEY:
        return "Is every deliverable really met by the code as it stands?"
    if doc:
        from gatework.features.documents import for_people

        return for_people.prompt(doc, question) or question.prompt
    return question.prompt


def prompts(item: Item) -> dict[str, str]:
    """What each of a run's requests asked, in words for a person, by the request's ID."""
    try:
        doc = _document_of(item)
    except GateworkError:  # Its type has left the config; the trail is still worth reading.
        doc = None
    return {request.id: _prompt(request.question, doc) for request in requests.of(item)}


def _of_review(context: Json) -> Json:
    """As lists to read. The request's heading names the item already."""
    deliverables = [f"{one['n']}. {one['text']}" for one in context.get("deliverables", [])]
    rest = {key: value for key, value in context.items() if key not in ("title", "item")}
    return rest | {"deliverables": deliverables}


def _content(item: Item, question: Question) -> Json:
    """The prompt, the documents as they are now, the rest of the context, and the fields."""
    context, text = dict(question.context or {}), ""
    if question.key == verdict.KEY:
        context = _of_review(context)
    form = _with_captions(forms.of_schema(question.schema), question, context)
    documents = _to_approve(item, context.pop("files", [])) if question.kind == "approval" else []
    if all(isinstance(context.get(key), str) for key in ("path", "text")):
        path, text = context.pop("path"), context.pop("text")
    else:
        path = ""
    if doc := _document_of(item):
        from gatework.features.documents import for_people

        if for_people.prompt(doc, question):
            text = doc.text() if path else ""
            form = form.with_inner("text", value=text, is_stored=True)
            for key, hint in for_people.HINTS.items():
                form = form.with_inner(key, hint=hint)
            for key, value in _ENDS_A_DOCUMENT.items():
                form = form.with_inner(key, ends_run=value)
    if path:
        documents.append(_quoted(item, path, text))
    return {
        "prompt": _prompt(question, doc),
        "documents": documents,
        "context": {key: value for key, value in context.items() if value},
        "fields": form.inner if _needs_form(question) else [],
        "seen": seen.fingerprints({one["path"]: [one, text] for one in documents}),
    }


def seen_of(item: Item, request: Request) -> Seen:
    """The request's binding guards the rest."""
    found: Seen = _content(item, request.question)["seen"]
    return found


def document_to_write(item: Item, request: Request) -> Document | None:
    """The document whose file an answer to this request may replace."""
    if request.state != requests.OPEN or (doc := _document_of(item)) is None:
        return None
    from gatework.features.documents.kinds import WRITE

    return doc if request.question.kind == WRITE else None


def asked(call: Call, request: Request) -> Json:
    """All that a request's form shows."""
    item, question = answers.asker(call.project, request), request.question
    in_loop = answers.is_for_the_loop(item, call.caller)
    try:
        driver = answers.outermost(item)
    except GateworkError:  # Its parent is broken or gone; the request can still be answered.
        driver = item
    try:
        content = _content(item, question)
        content["changed"] = bindings.changed(item, question.binding, call.about(item).code)
    except GateworkError as error:  # One unreadable document must not hide the other requests.
        content = {"prompt": question.prompt, "fault": error}
    return content | {
        "request": request,
        "title": item.title,
        "of_run": item.is_run,
        "in_loop": in_loop,
        "for_agent": "" if in_loop else line_for_agent(request, driver),
        "allowed": not call.caller.is_agent
        or (question.who == requests.ANYONE and question.on_approve is None),
    }
