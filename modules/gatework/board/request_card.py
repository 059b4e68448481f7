"""An open request as a person gets it: what to read, and the form that answers it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gatework.board import form_fingerprint, forms, markup, pages, vouching
from gatework.board.form_fingerprint import FormFingerprint
from gatework.board.forms import Field
from gatework.board.site import Visit
from gatework.config import registry
from gatework.evidence import requests, verdict
from gatework.evidence.requests import Question, Request
from gatework.service import answers
from gatework.support import frontmatter, prose
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work import ids
from gatework.work.item import Item, texts


@dataclass
class Content:
    """What a request shows. A feature may change it, for the requests that it makes."""

    form: Field
    context: Json  # what is shown nowhere else
    documents: list[Json]  # to approve
    path: str = ""  # of a document that the request quotes
    text: str = ""
    records: list[str] = field(default_factory=list)  # sentences: what Approve will record
    changed: list[str] = field(default_factory=list)  # what leaves nothing to answer
    state: Json = field(default_factory=dict)  # more that must be as the person saw it

    def rows_of(self, key: str) -> Sequence[Field]:
        return next((one.inner for one in self.form.inner if one.key == key), ())


def line_for_agent(request: Request, driver: Item) -> str:
    if request.question.who == requests.PERSON:
        return ""
    if request.question.who == requests.REVIEWER:
        return f"Run `gatework close-work {driver.id}` and start the review that it asks for."
    return (
        f"Run `gatework requests {request.id}` and answer it, "
        f"then go on with `gatework advance {driver.id}`."
    )


def _quoted(item: Item, path: str, text: str) -> Json:
    folder = (item.project.root / path).parent
    return {"path": path, "html": markup.html(item.project, folder, frontmatter.split(text).body)}


def _needs_form(question: Question) -> bool:
    """Not where the buttons give every answer. A person signs off, and writes no verdict."""
    return question.on_approve is None or (
        question.who != requests.REVIEWER
        and forms.allows_more(question.schema, question.on_approve, question.on_reject or {})
    )


def _prompt(item: Item, question: Question) -> str:
    """gatework's own prompts tell an agent what to type. A person has buttons and fields."""
    if question.key == verdict.KEY:
        return "Is every deliverable really met by the code as it stands?"
    reworded = (prompt(item, question) for prompt in registry.extensions("board prompt"))
    return next(filter(None, reworded), question.prompt)


def prompts(item: Item) -> dict[str, str]:
    """What each of a run's requests asked, in words for a person, by the request's ID."""
    return {request.id: _prompt(item, request.question) for request in requests.of(item)}


def _of_review(context: Json) -> Json:
    """As lists to read. The card names the item and gives its findings already."""
    deliverables = [f"{one['n']}. {one['text']}" for one in context.get("deliverables", [])]
    told = ("title", "item", "findings", "scope_changes")
    rest = {key: value for key, value in context.items() if key not in told}
    return rest | {"deliverables": deliverables}


def _what_approve_records(question: Question, paths: list[str]) -> list[str]:
    if paths:
        return [f"Approve records your yes to {prose.some(paths)}, until that text changes."]
    answer = question.on_approve
    parts = answer.items() if isinstance(answer, dict) else [("answer", answer)]
    said = ", ".join(f"{key}: {value}" for key, value in parts).replace("_", " ")
    return [f"Approve records the answer “{prose.clip(said, 300)}”."]


def _content(item: Item, question: Question) -> Json:
    """The prompt, the documents as they are now, the rest of the context, and the fields."""
    project, context = item.project, dict(question.context or {})
    if question.key == verdict.KEY:
        context = _of_review(context)
    paths = texts(context.pop("files", [])) if question.kind == "approval" else []
    documents = [pages.document(project, project.root / path) for path in paths]
    content = Content(forms.of_schema(question.schema), context, documents)
    content.records = _what_approve_records(question, paths)
    if all(isinstance(context.get(key), str) for key in ("path", "text")):
        content.path, content.text = context.pop("path"), context.pop("text")
    for change in registry.extensions("board request"):
        change(item, question, content)
    if content.path:
        content.documents.append(_quoted(item, content.path, content.text))
    return {
        "prompt": _prompt(item, question),
        "documents": content.documents,
        "context": {key: value for key, value in context.items() if value},
        "fields": content.form.inner if _needs_form(question) else [],
        "records": content.records,
        "changed": content.changed,
        "seen": form_fingerprint.values(content.state)
        | form_fingerprint.fingerprints(
            {one["path"]: [one, content.text] for one in content.documents}
        ),
    }


def seen_of(item: Item, request: Request) -> FormFingerprint:
    """The request's binding guards the rest."""
    found: FormFingerprint = _content(item, request.question)["seen"]
    return found


def asked(call: Visit, request: Request) -> Json:
    """All that a request's form shows."""
    item, question = answers.asker(call.project, request), request.question
    is_held = answers.left_to_driver(item, call.caller) is not None
    try:
        driver = answers.outermost(item)
    except GateworkError:  # Its parent is broken or gone; the request can still be answered.
        driver = item
    try:
        content = _content(item, question)
        content["changed"] += requests.changed_since(item, question.binding, call.about(item).code)
        if question.on_approve is not None and not (item.is_run or content["changed"]):
            content["vouched"] = vouching.at_a_look(call, item)
    except GateworkError as error:  # One unreadable document must not hide the other requests.
        content = {"prompt": question.prompt, "fault": error}
    return content | {
        "request": request,
        "title": item.title,
        "of_run": item.is_run,
        "hold": call.states.holds.get(ids.key(item.id)) if is_held else None,
        "for_agent": "" if is_held else line_for_agent(request, driver),
        "allowed": not call.caller.is_agent
        or (question.who == requests.ANYONE and question.on_approve is None),
    }
