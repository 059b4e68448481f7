"""The checks of the document cycle that wait for an answer, and what each asks."""

import contextlib
import os
from collections.abc import Callable

from gatework.checks import Context, Result
from gatework.checks.approvals import ask, placeholders_of
from gatework.config import registry
from gatework.evidence import requests
from gatework.evidence.requests import ANSWERED, ANYONE, PERSON, Question, Request
from gatework.features.documents import statuses
from gatework.features.documents.document import (
    CLARIFY,
    CONSENT,
    QUESTIONS,
    REVIEW,
    WRITE,
    Document,
)
from gatework.support import clock, files, prose
from gatework.support.errors import BadFile
from gatework.support.sealed import Json
from gatework.work import store
from gatework.work.drafts import fill

# What a document's run asks. Each prompt shows its answer's shape, so that it stands alone.

_WORDS = {"type": "string", "pattern": r"\S", "maxLength": 20_000}
_LIST = {"type": "array", "items": _WORDS, "maxItems": 50}
_MISSING = _LIST | {"description": "What nobody can tell. It ends the run as blocked."}


def _object(properties: Json, **more: object) -> Json:
    return {"type": "object", "properties": properties, "additionalProperties": False} | more


def _then(key: str, value: object, demand: Json) -> Json:
    return {"if": {"properties": {key: {"const": value}}, "required": [key]}, "then": demand}


def _either(key: str, other: str, given: Json) -> Json:
    """`key` is required, unless `other` is there and fits `given`."""
    return {"if": {"required": [other], "properties": {other: given}}, "else": {"required": [key]}}


_CLARIFY_PROMPT = _object(
    {"brief": _WORDS, "questions": _LIST, "missing": _MISSING, "abandon": {"type": "boolean"}},
    required=["brief"],
)
# Four bytes a character at most, so the file stays within the limit on what gatework reads.
_WRITE_PROMPT = _object(
    {"text": _WORDS | {"maxLength": 250_000}, "edited": {"const": True}}, minProperties=1
)
_REVIEW_PROMPT = _object(
    {"passed": {"type": "boolean"}, "findings": _LIST},
    required=["passed"],
    **_then(
        "passed", False, {"required": ["findings"], "properties": {"findings": {"minItems": 1}}}
    ),
)
_CONSENT_PROMPT = _object(
    {
        "decision": {"type": "string", "enum": ["approve", "revise", "refuse"]},
        "notes": _WORDS,
        "reason": {"type": "string"},
    },
    required=["decision"],
    **_then("decision", "revise", _either("notes", "reason", _WORDS)),
)
_HOW = 'Edit the file and answer {"edited": true}, or answer {"text": "THE WHOLE DOCUMENT"}.'


def _listed(lines: list[str], most: int = 12) -> list[str]:
    more = [f"- and {len(lines) - most} more, in the context"] if len(lines) > most else []
    return [f"- {prose.clip(prose.one_line(line), 400)}" for line in lines[:most]] + more


def _named(doc: Document) -> str:
    return f"{doc.path} ({doc.type})"


def clarify(doc: Document) -> str:
    return (
        f"Before {_named(doc)} is written: what must it say, for whom, and within what limits? "
        'Answer {"brief": "WHAT YOU KNOW"}. Add "questions": ["…"] for what only the user can '
        'tell you, "missing": ["…"] for what it needs and nobody can tell, or "abandon": true if '
        "it is not needed."
    )


def relay(questions: list[str]) -> tuple[str, Json]:
    count = len(questions)
    lines = ['Ask the user, and answer {"answers": ["…"]}, one for each question, in order:']
    answers = _LIST | {"minItems": count, "maxItems": count}
    lines += _listed(questions)
    lines.append('If it cannot be written for lack of an answer, answer {"missing": ["WHAT"]}.')
    needed = _either("answers", "missing", {"minItems": 1})
    return "\n".join(lines), _object({"answers": answers, "missing": _MISSING}, **needed)


def generate(doc: Document, instructions: str, sources: list[str]) -> str:
    sections = ", ".join(doc.spec.get("sections", []))
    said = [
        f"Write {_named(doc)}.",
        instructions.strip(),
        (f"Work from {prose.some(sources)}." if sources else ""),
        (f"It needs these sections: {sections}." if sections else ""),
        "Leave no {{FILL}} placeholder.",
        _HOW,
    ]
    return " ".join(filter(None, said))


def mend(doc: Document, findings: list[str], *, by_person: bool) -> str:
    head = f"Revise {doc.path} as the user asks:" if by_person else f"{doc.path} failed QA. Mend:"
    return "\n".join([head, *_listed(findings), _HOW])


def review(doc: Document) -> str:
    criteria = doc.spec.get("criteria") or ["It is specific, consistent and complete."]
    return "\n".join(
        [
            f"Judge {_named(doc)} as a critical reader would, and change nothing:",
            *_listed(criteria),
            'Answer {"passed": true}, or {"passed": false, "findings": ["WHAT TO MEND"]}.',
        ]
    )


def consent(doc: Document, remarks: list[str]) -> str:
    prompt = (
        f"{_named(doc)} passed QA. Approve it, reject it, or send it back by answering "
        '{"decision": "revise", "notes": "WHAT TO CHANGE"}.'
    )
    return "\n".join([prompt, "The review remarked:", *_listed(remarks)]) if remarks else prompt


def with_caution(prompt: str, unaccepted: dict[str, str]) -> str:
    """`unaccepted` says of each input that is not accepted why it is not."""
    lines = _listed([f"{path}: {why}" for path, why in unaccepted.items()])
    return "\n".join([prompt, "Take care, these inputs are not accepted:", *lines])


_INPUT_ROOM = 40_000  # characters of input files in a request, for an agent that cannot open them


def asked(ctx: Context, *kinds: str, visit: int | None = None) -> list[Request]:
    """The requests of those kinds from one visit to a phase: by default, the present one."""
    visit = len(ctx.item.history) if visit is None else visit
    found = (r for r in requests.of(ctx.item) if r.question.binding.get("visit") == visit)
    return [request for request in found if request.question.kind in kinds]


def given(ctx: Context, *kinds: str, visit: int | None = None) -> list[Request]:
    return [request for request in asked(ctx, *kinds, visit=visit) if request.state == ANSWERED]


def _parent(ctx: Context) -> Context | None:
    name = ctx.item.meta.get("parent")
    return ctx.about(store.find(ctx.project, name)) if name else None


def blanks(ctx: Context, doc: Document) -> dict[str, str]:
    """What fills a type's template and prompt: the parent's values, and the document's own."""
    own = {"title": doc.title, "path": doc.path, "date": clock.now()[:10]}
    return placeholders_of(_parent(ctx) or ctx) | own


def present_text(ctx: Context, doc: Document) -> str | None:
    """What the document revises: the parent's context that its type `starts_from`."""
    if not ((name := doc.spec.get("starts_from")) and (parent := _parent(ctx))):
        return None
    text = registry.find(ctx.config, "context_provider", name)(parent)
    return text if isinstance(text, str) else None


def _background(ctx: Context, doc: Document) -> Json:
    """What every request tells: the brief, the user's answers and the parent's context."""
    brief, said, open_questions = doc.given.get("brief"), [], []
    for request in (r for r in requests.of(ctx.item) if r.state == ANSWERED):
        if request.question.kind == CLARIFY:
            brief, open_questions = request.answer["brief"], request.answer.get("questions", [])
        elif request.question.kind == QUESTIONS:
            pairs = zip(open_questions, request.answer.get("answers", []), strict=False)
            said += [{"question": question, "answer": answer} for question, answer in pairs]
    values = {
        "path": doc.path,
        "purpose": doc.spec.get("description"),
        "sections": doc.spec.get("sections"),
        "inputs": doc.sources(),
        "brief": brief,
        "clarified": said,
    }
    values = {key: value for key, value in values.items() if value}
    if parent := _parent(ctx):
        for name in doc.given.get("context", "").split():
            values[name] = registry.find(ctx.config, "context_provider", name)(parent)
    return values


def _ask(
    ctx: Context,
    kind: str,
    prompt: str,
    schema: Json,
    more: Callable[[], Json] = dict,
) -> Result:
    def question() -> Question:
        doc, binding = Document.of(ctx.item, ctx.config), requests.bound_to_visit(ctx.item)
        if kind in (REVIEW, CONSENT):  # A judgement is about one text.
            name = os.path.relpath(doc.file, ctx.item.folder).replace(os.sep, "/")
            binding |= requests.bound_to_text(ctx.item, [name])
        said, context = prompt, more()
        if unaccepted := statuses.unaccepted(ctx.project, doc.sources()):
            said = with_caution(prompt, unaccepted)
            context["unaccepted_inputs"] = unaccepted
        if kind != CONSENT:
            context = _background(ctx, doc) | context
            return Question(ctx.gate, kind, ANYONE, said, schema, binding, context)
        yes, no = {"decision": "approve"}, {"decision": "refuse"}
        context = {"path": doc.path, "text": doc.text()} | context
        return Question(ctx.gate, kind, PERSON, said, schema, binding, context, None, yes, no)

    return ask(ctx, "", question)


def _lapsed(ctx: Context, request: Request) -> bool:
    return bool(requests.changed_since(ctx.item, request.question.binding, ctx.tree))


def document_clarified(ctx: Context) -> Result:
    """The questions are over: a brief leaves none open, or they cannot be answered."""
    doc, rounds = Document.of(ctx.item, ctx.config), given(ctx, CLARIFY, QUESTIONS)
    if rounds and statuses.missing(ctx.item):
        return Result.ok()
    if not rounds or rounds[-1].question.kind == QUESTIONS:
        return _ask(ctx, CLARIFY, clarify(doc), _CLARIFY_PROMPT)
    answer = rounds[-1].answer
    if answer.get("questions") and not answer.get("abandon"):
        prompt, schema = relay(answer["questions"])
        return _ask(ctx, QUESTIONS, prompt, schema, lambda: {"questions": answer["questions"]})
    return Result.ok()


def document_unanswerable(ctx: Context) -> Result:
    """Someone said what is missing, or the circuit breaker has ended the rounds of questions."""
    return Result.ok() if statuses.missing(ctx.item) else Result.fail("nothing is missing")


def _needs_no_text(ctx: Context) -> bool:
    """The text was given, or cannot be written.

    A cycle with no phase for `document_unanswerable` goes on without asking anyone, and QA then
    fails until the circuit breaker ends the run.
    """
    return bool(given(ctx, WRITE) or statuses.missing(ctx.item))


def _input_texts(ctx: Context, names: list[str]) -> dict[str, str]:
    texts, room = {}, _INPUT_ROOM
    for name in names:
        with contextlib.suppress(BadFile):
            if len(text := files.read_text(ctx.project.root / name, name)) <= room:
                texts[name], room = text, room - len(text)
    return texts


def document_written(ctx: Context) -> Result:
    """Someone has written the document: in its file, or in their answer."""
    if _needs_no_text(ctx):
        return Result.ok()
    doc = Document.of(ctx.item, ctx.config)
    sources = doc.sources()
    instructions = fill(doc.spec.get("prompt", ""), blanks(ctx, doc))

    def more() -> Json:
        texts = _input_texts(ctx, sources)
        return {"text": doc.text()} | ({"input_texts": texts} if texts else {})

    prompt = generate(doc, instructions, sources)
    if doc.given.get("context"):
        prompt += f" Read the context first: it holds {', '.join(doc.given['context'].split())}."
    return _ask(ctx, WRITE, prompt, _WRITE_PROMPT, more)


def document_mended(ctx: Context) -> Result:
    """Someone has answered what the phase before found: QA's findings, or a person's notes."""
    if _needs_no_text(ctx):
        return Result.ok()
    doc, before = Document.of(ctx.item, ctx.config), len(ctx.item.history) - 1
    notes = [
        text for r in given(ctx, CONSENT, visit=before) for text in statuses.comments(r.answer)
    ]
    remarks = (
        [f"The review remarked: {text}" for text in statuses.remarks(ctx.item)] if notes else []
    )
    findings = [*notes, *remarks, *statuses.findings(ctx.item, before)]
    left = ctx.item.history[before - 1]
    findings = findings or [str(left.get("reason") or left.get("failed") or "what is wrong")]
    prompt = mend(doc, findings, by_person=bool(notes))
    return _ask(
        ctx, WRITE, prompt, _WRITE_PROMPT, lambda: {"findings": findings, "text": doc.text()}
    )


def document_reviewed(ctx: Context) -> Result:
    """Someone has judged the text as it stands. An edit lapses a pass, and never a failure."""
    doc, verdicts = Document.of(ctx.item, ctx.config), given(ctx, REVIEW)
    if verdicts and not verdicts[-1].answer["passed"]:
        return Result.fail("the review found faults", verdicts[-1].answer["findings"])
    if verdicts and not _lapsed(ctx, verdicts[-1]):
        return Result.ok(by=f"{verdicts[-1].by}'s review, {verdicts[-1].id}")
    return _ask(ctx, REVIEW, review(doc), _REVIEW_PROMPT, lambda: {"text": doc.text()})


def _decision(ctx: Context) -> str | None:
    if any(request.answer.get("abandon") for request in given(ctx, CLARIFY)):
        return "abandon"
    decisions: list[str] = [request.answer["decision"] for request in given(ctx, CONSENT)]
    if decisions and decisions[-1] != "approve":  # No edit takes a refusal back.
        return decisions[-1]
    if any(_lapsed(ctx, request) for request in asked(ctx, CONSENT)):
        return "edited"
    return decisions[-1] if decisions else None


def document_decided(ctx: Context, *, equals: list[str] | None = None) -> Result:
    """A person has answered for the text, or it was edited since they were asked.

    With `equals` it asks nobody, and tests what this phase came to: approve, revise, refuse,
    edited or abandon.
    """
    decision = _decision(ctx)
    if equals:
        return Result.ok() if decision in equals else Result.fail(f"the decision is {decision}")
    if decision:
        return Result.ok()
    doc, remarks = Document.of(ctx.item, ctx.config), statuses.remarks(ctx.item)
    prompt, context = consent(doc, remarks), {"findings": remarks} if remarks else {}
    return _ask(ctx, CONSENT, prompt, _CONSENT_PROMPT, context.copy)
