"""The checks of the document cycle that wait for an answer."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable

from gatework.checks import Context, Result
from gatework.checks.asking import ask, placeholders_of
from gatework.config import registry
from gatework.evidence import bindings, requests
from gatework.evidence.requests import ANSWERED, ANYONE, PERSON, Question, Request
from gatework.features.documents import ending, questions, statuses
from gatework.features.documents.document import Document
from gatework.features.documents.kinds import CLARIFY, CONSENT, QUESTIONS, REVIEW, WRITE
from gatework.support import clock, files
from gatework.support.errors import BadFile
from gatework.support.sealed import Json
from gatework.work import store
from gatework.work.drafts import fill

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
        doc, binding = Document.of(ctx.item, ctx.config), bindings.to_visit(ctx.item)
        if kind in (REVIEW, CONSENT):  # A judgement is about one text.
            name = os.path.relpath(doc.file, ctx.item.folder).replace(os.sep, "/")
            binding |= bindings.to_text(ctx.item, [name])
        said, context = prompt, more()
        if unaccepted := statuses.unaccepted(ctx.project, doc.sources()):
            said = questions.with_caution(prompt, unaccepted)
            context["unaccepted_inputs"] = unaccepted
        if kind != CONSENT:
            context = _background(ctx, doc) | context
            return Question(ctx.gate, kind, ANYONE, said, schema, binding, context)
        yes, no = {"decision": "approve"}, {"decision": "refuse"}
        context = {"path": doc.path, "text": doc.text()} | context
        return Question(ctx.gate, kind, PERSON, said, schema, binding, context, None, yes, no)

    return ask(ctx, "", question)


def _lapsed(ctx: Context, request: Request) -> bool:
    return bool(bindings.changed(ctx.item, request.question.binding, ctx.tree))


def document_clarified(ctx: Context) -> Result:
    """The questions are over: a brief leaves none open, or they cannot be answered."""
    doc, rounds = Document.of(ctx.item, ctx.config), given(ctx, CLARIFY, QUESTIONS)
    if rounds and ending.missing(ctx.item):
        return Result.ok()
    if not rounds or rounds[-1].question.kind == QUESTIONS:
        return _ask(ctx, CLARIFY, questions.clarify(doc), questions.CLARIFY)
    answer = rounds[-1].answer
    if answer.get("questions") and not answer.get("abandon"):
        prompt, schema = questions.relay(answer["questions"])
        return _ask(ctx, QUESTIONS, prompt, schema, lambda: {"questions": answer["questions"]})
    return Result.ok()


def document_unanswerable(ctx: Context) -> Result:
    """Someone said what is missing, or the circuit breaker has ended the rounds of questions."""
    return Result.ok() if ending.missing(ctx.item) else Result.fail("nothing is missing")


def _needs_no_text(ctx: Context) -> bool:
    """The text was given, or cannot be written.

    A cycle with no phase for `document_unanswerable` goes on without asking anyone, and QA then
    fails until the circuit breaker ends the run.
    """
    return bool(given(ctx, WRITE) or ending.missing(ctx.item))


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

    prompt = questions.generate(doc, instructions, sources)
    if doc.given.get("context"):
        prompt += f" Read the context first: it holds {', '.join(doc.given['context'].split())}."
    return _ask(ctx, WRITE, prompt, questions.WRITE, more)


def document_mended(ctx: Context) -> Result:
    """Someone has answered what the phase before found: QA's findings, or a person's notes."""
    if _needs_no_text(ctx):
        return Result.ok()
    doc, before = Document.of(ctx.item, ctx.config), len(ctx.item.history) - 1
    notes = [text for r in given(ctx, CONSENT, visit=before) for text in ending.comments(r.answer)]
    remarks = [f"The review remarked: {text}" for text in ending.remarks(ctx.item)] if notes else []
    findings = [*notes, *remarks, *ending.findings(ctx.item, before)]
    left = ctx.item.history[before - 1]
    findings = findings or [str(left.get("reason") or left.get("failed") or "what is wrong")]
    prompt = questions.mend(doc, findings, by_person=bool(notes))
    return _ask(
        ctx, WRITE, prompt, questions.WRITE, lambda: {"findings": findings, "text": doc.text()}
    )


def document_reviewed(ctx: Context) -> Result:
    """Someone has judged the text as it stands. An edit lapses a pass, and never a failure."""
    doc, verdicts = Document.of(ctx.item, ctx.config), given(ctx, REVIEW)
    if verdicts and not verdicts[-1].answer["passed"]:
        return Result.fail("the review found faults", verdicts[-1].answer["findings"])
    if verdicts and not _lapsed(ctx, verdicts[-1]):
        return Result.ok(by=f"{verdicts[-1].by}'s review, {verdicts[-1].id}")
    return _ask(ctx, REVIEW, questions.review(doc), questions.REVIEW, lambda: {"text": doc.text()})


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
    doc, remarks = Document.of(ctx.item, ctx.config), ending.remarks(ctx.item)
    prompt, context = questions.consent(doc, remarks), {"findings": remarks} if remarks else {}
    return _ask(ctx, CONSENT, prompt, questions.CONSENT, context.copy)
