"""Effects of the document cycle. Text that one of them replaces is kept in the run's folder."""

from gatework.checks import Context
from gatework.effects import Change
from gatework.features.documents import document, statuses
from gatework.features.documents.document import CONSENT, WRITE, Document, record, recording
from gatework.features.documents.request_checks import blanks, given, present_text
from gatework.support import files, prose
from gatework.support.hashing import fingerprint
from gatework.work.drafts import fill


def _kept(ctx: Context, name: str, text: str) -> Change:
    copy = ctx.project.relative(ctx.item.folder / name)
    return Change({copy: text}, notes=[f"The earlier text is kept in {copy}"])


def scaffold_document(ctx: Context) -> Change:
    """Write the type's template, or the text that it revises. A file that is there stays."""
    doc = Document.of(ctx.item, ctx.config)
    if doc.file.exists():
        text = doc.text()
        change = _kept(ctx, f"before-{len(ctx.item.history)}.md", text)
    else:
        template = ctx.project.template(doc.spec["template"])
        values = {key: prose.inline(value) for key, value in blanks(ctx, doc).items()}
        text = present_text(ctx, doc) or fill(template, values)
        change = Change({doc.path: text})
    return change._replace(files={**change.files, **recording(ctx.item, known=fingerprint(text))})


def note_inputs(ctx: Context) -> Change:
    """Record the inputs as the writer gets them: a later change makes the document stale."""
    doc = Document.of(ctx.item, ctx.config)
    found = document.input_snapshot(ctx.project, doc.patterns, doc.path)
    return Change(recording(ctx.item, patterns=doc.patterns, inputs=found))


def write_document(ctx: Context) -> Change | None:
    """Put the text of the answer that ended the last phase, if it has one, into the file."""
    texts = [request.answer["text"] for request in given(ctx, WRITE) if "text" in request.answer]
    if not texts:
        return None
    doc = Document.of(ctx.item, ctx.config)
    old = doc.text()
    new = (prose.printable(texts[-1]).rstrip("\n") + "\n").replace("\n", files.newline_of(old))
    change = Change()
    # `known` is text that stands elsewhere too: the template, a copy or an earlier answer.
    if old not in ("", new) and fingerprint(old) != record(ctx.item.folder).get("known"):
        change = _kept(ctx, f"before-{len(ctx.item.history)}.md", old)
    noted = recording(ctx.item, known=fingerprint(new))
    return change._replace(files={**change.files, doc.path: new, **noted})


def report_missing(ctx: Context) -> Change:
    """Say what the document needed, and nobody could tell."""
    return Change(notes=statuses.unanswered(ctx.item))


def report_refusal(ctx: Context) -> Change:
    """Say that a person refused the document, and why."""
    return Change(notes=statuses.refusal(ctx.item))


def accept_document(ctx: Context) -> Change:
    """Record the text that was accepted, and repeat what was said about it."""
    doc = Document.of(ctx.item, ctx.config)
    accepted = document.input_digest(ctx.project, doc.path)
    unaccepted = statuses.unaccepted(ctx.project, doc.sources())
    notes = [f"Accepted {doc.path}"]
    notes += (f"! Its input {path} is not accepted: {why}" for path, why in unaccepted.items())
    notes += (f"The review remarked: {prose.one_line(text)}" for text in statuses.remarks(ctx.item))
    for consent in given(ctx, CONSENT):
        notes += (f"A person noted: {prose.one_line(t)}" for t in statuses.comments(consent.answer))
    return Change(recording(ctx.item, accepted=accepted), notes=notes)
