"""Documents on the board: starting one, and the forms of its requests."""

from collections.abc import Mapping

from gatework.board import planner, rendering, runs_page
from gatework.board.request_card import Content
from gatework.board.site import Fault, Insert, Notice, Visit
from gatework.board.stored_fields import Faulty, StoredField
from gatework.checks.files import PLACEHOLDER
from gatework.config.model import DOCUMENT_CYCLE
from gatework.config.project import Project
from gatework.engine import gates
from gatework.evidence import requests
from gatework.evidence.requests import Question, Request
from gatework.features.documents import document, statuses
from gatework.features.documents.document import (
    CLARIFY,
    CONSENT,
    QUESTIONS,
    REVIEW,
    WRITE,
    Document,
)
from gatework.support.errors import GateworkError
from gatework.work.item import Item

_ENDS_A_DOCUMENT = {"abandon": "true", "missing": "*", "decision": '"refuse"'}
_TEXT, _EDITED = "field.text", "field.edited"
_HINTS = {
    "brief": "What you know of it.",
    "questions": "What someone else must tell first.",
    "abandon": "Yes if the document is not needed.",
    "text": "The whole document, in Markdown. It replaces the file.",
    "edited": "Tick this if you have edited the file itself.",
    "findings": "What to mend. If it passes, these go on as remarks.",
    "notes": "What to change, if you send it back.",
}


def start_form(project: Project) -> Insert:
    return Insert(section=rendering.macro("documents", "start_form", project.config.documents))


def start(call: Visit) -> Notice:
    project = call.project
    given = {key: call.given.get(key, "").strip() for key in ("type", "path", "title", "brief")}
    with project.lock():  # Of two presses at once, only one may get the path.
        planner.check_each(
            type=lambda: document.type_name(project.config, given["type"]),
            path=lambda: statuses.require_free(
                project, document.place(project, given["path"]), again=False
            ),
        )
        given["type"] = document.type_name(project.config, given["type"])
        given["path"] = document.place(project, given["path"])
        inputs = {key: text for key, text in given.items() if text}
        return runs_page.start(call, DOCUMENT_CYCLE, inputs)


def _document_of(item: Item) -> Document | None:
    if not (item.is_run and item.meta.get("cycle") == DOCUMENT_CYCLE):
        return None

    return Document.of(item, gates.config_of(item))


def _in_words(doc: Document, question: Question) -> str | None:
    """Its own prompt tells an agent what JSON to give. None if it is not the cycle's own."""
    if question.kind == CLARIFY:
        return f"What must {doc.path} say, for whom, and within what limits?"
    if question.kind == QUESTIONS and "questions" in (question.context or {}):
        return f"Answer these questions, so that {doc.path} can be written."
    if question.kind == CONSENT:
        return f"{doc.path} passed QA. Approve it, send it back with a comment, or reject it."
    if question.kind == REVIEW:
        criteria = (f"- {line}" for line in doc.spec.get("criteria", []))
        return "\n".join([f"Judge {doc.path} as a critical reader would.", *criteria])
    if question.kind != WRITE:
        return None
    if findings := (question.context or {}).get("findings"):
        return "\n".join([f"Revise {doc.path}:", *(f"- {line}" for line in findings)])
    if not PLACEHOLDER.search((question.context or {}).get("text", "")):
        return f"Revise {doc.path}. It starts from the present text."
    return f"Write {doc.path}. Replace each {{{{FILL}}}} placeholder."


def prompt(item: Item, question: Question) -> str | None:
    try:
        return _in_words(doc, question) if (doc := _document_of(item)) else None
    except GateworkError:  # Its type has left the config; the trail is still worth reading.
        return None


def fit_form(item: Item, question: Question, content: Content) -> None:
    """Give each question its own row, and the text as the file has it now."""
    rows = content.rows_of("answers")
    if question.kind == QUESTIONS and rows and "questions" in content.context:
        pairs = zip(rows, content.context.pop("questions"), strict=True)
        labelled = [row._replace(label=text) for row, text in pairs]
        content.form = content.form.with_inner("answers", inner=labelled)
    if (doc := _document_of(item)) and _in_words(doc, question):
        content.text = doc.text() if content.path else ""
        content.records = [f"Approve records {doc.path} as accepted, as it reads now."]
        content.form = content.form.with_inner("text", value=content.text, is_stored=True)
        for key, hint in _HINTS.items():
            content.form = content.form.with_inner(key, hint=hint)
        for key, value in _ENDS_A_DOCUMENT.items():
            content.form = content.form.with_inner(key, ends_run=value)


def _refusal(message: str) -> Faulty:
    return Faulty([Fault(_TEXT, "Text", message, discard="Discard my text")])


def answer_for(
    item: Item, request: Request, given: Mapping[str, str]
) -> tuple[Mapping[str, str], str] | None:
    """The fields to answer with, which are either a text or the file; and what to say of that.

    The form's text never replaces what was written in an editor.
    """
    if (
        request.state != requests.OPEN
        or request.question.kind != WRITE
        or (doc := _document_of(item)) is None
    ):
        return None
    text, the_file = StoredField(given, _TEXT, doc.text()), {_EDITED: "true"}
    if not text.is_changed:  # A form then stands for the file. A script may have said nothing.
        return the_file if "seen" in given or _TEXT in given else given, "Answered."
    if not text.typed:
        return given, "Answered."
    if given.get(_EDITED) and text.is_outdated:
        return the_file, f"Answered with {doc.path} as you edited it, and not the form's text."
    if given.get(_EDITED):
        raise _refusal(f"Edited keeps {doc.path} as it is. Untick it to use this text instead.")
    if text.is_outdated and not text.holds_the_present_text():
        raise _refusal(
            f"{doc.path} was changed while you typed, and this text would undo that. "
            "Tick Edited to keep the file, or discard your text to go on from the file's."
        )
    return given, "Answered."
