"""Checks that require a document of another cycle, and checks on a document's text."""

import os
import re
from collections.abc import Iterator

from gatework.checks import Context, Mode, Result, commands
from gatework.checks.approvals import filled_in
from gatework.checks.files import PLACEHOLDER, placeholders
from gatework.checks.result import FAIL, PENDING
from gatework.checks.runs import child_outcome, children
from gatework.config.registry import DocumentType, Pattern, ProviderName
from gatework.features.documents import statuses
from gatework.features.documents.document import CYCLE, Document, place, recording, type_name
from gatework.support import files, frontmatter
from gatework.support.markdown import Outline


def document(
    ctx: Context,
    *,
    type: DocumentType,
    path: str,
    outcome: list[str] | None = None,
    context: list[ProviderName] | None = None,
    inputs: list[str] | None = None,
    title: str = "",
    brief: str = "",
) -> Result:
    """A document's own run has finished, with one of these outcomes if any are named.

    `context` names context providers. They are evaluated for this item, and reach the requests.
    """
    values = {
        "type": type_name(ctx.config, type),
        "path": place(ctx.project, filled_in(ctx, path)),
        "title": filled_in(ctx, title),
        "brief": filled_in(ctx, brief),
        "inputs": "\n".join(filled_in(ctx, pattern) for pattern in inputs or []),
        "context": " ".join(context or []),
    }
    found = child_outcome(ctx, CYCLE, {k: v for k, v in values.items() if v}, outcome or [])
    if found.result == FAIL:
        return found._replace(details=statuses.causes(children(ctx, ctx.gate)[-1]))
    return found


def document_may_start(ctx: Context) -> Result:
    """The path is free and writable, and the type, template and inputs can be read."""
    doc = Document.of(ctx.item, ctx.config)
    statuses.require_free(ctx.project, doc.path, again=True)
    if doc.file.exists():
        kind = str(statuses.runs_by_path(ctx.project)[doc.path][-1]["inputs"].get("type"))
        if kind.casefold() != doc.type.casefold():
            return Result.fail(
                f"{doc.path} has the type {kind}, not {doc.type}; keep it, or choose another path"
            )
    ctx.project.template(doc.spec["template"])
    doc.sources()
    doc.text()
    folder = next(folder for folder in doc.file.parents if folder.exists())
    if not os.access(folder, os.W_OK):
        return Result.fail(f"{ctx.project.relative(folder)} is not writable")
    return Result.ok()


def document_needs(ctx: Context, *, step: str) -> Result:
    """The document's type has not switched off this step: clarify, review or consent."""
    doc = Document.of(ctx.item, ctx.config)
    return Result.ok() if doc.spec.get(step, True) else Result.fail(f"{doc.type} has no {step}")


def _gaps(doc: Document) -> Iterator[str]:
    parts = frontmatter.split(doc.text())
    outline = Outline(parts.body, parts.body_line)
    if not outline.visible():
        yield f"{doc.path} is empty" if doc.file.exists() else f"{doc.path} does not exist"
    for title in doc.spec.get("sections", []):
        found = outline.named(title)
        if not found:
            yield f"{doc.path} has no '## {title}' section"
        elif not any(map(outline.visible, found)):
            yield f"{doc.path}:{found[0].line}  '{title}' is empty"
    for number, line in enumerate(parts.head.split("\n"), 1):
        if PLACEHOLDER.search(line):
            yield f"{doc.path}:{number}  {line.strip()[:80]}"
    yield from placeholders(outline, doc.path)


def _through_gates(ctx: Context, doc: Document) -> Result:
    """The type's own gates. A command gets the document's path as its argument."""
    ctx.argument = f"./{doc.path}"
    try:
        found = {gate: ctx.evaluate(gate) for gate in doc.spec.get("qa_gates", [])}
    finally:
        ctx.argument = None
    failed = {gate: result for gate, result in found.items() if result.result == FAIL}
    if not failed:
        waiting = sorted(
            (r for r in found.values() if r.result == PENDING), key=lambda r: r.deferred
        )
        return waiting[0] if waiting else Result.ok()
    findings = [
        f"{gate}: {text}"
        for gate, result in failed.items()
        for text in (ctx.config.gate(gate).get("message") or result.summary, *result.details)
        if text
    ]
    output = [f"{gate}: {text}" for gate, found in failed.items() for text in found.output if text]
    say = Result.error if any(found.crashed for found in failed.values()) else Result.fail
    return say("its QA gates fail", findings or failed, output)


def document_sound(ctx: Context) -> Result:
    """The required sections have text, no placeholder is left, and the type's QA gates pass."""
    doc = Document.of(ctx.item, ctx.config)
    if lacking := statuses.unanswered(ctx.item):
        return Result.fail("it cannot be written", lacking)
    found = Result.from_failures("it is not filled in", _gaps(doc))
    found = found if found.result == FAIL else _through_gates(ctx, doc)
    if found.result == FAIL and ctx.mode is Mode.ACT:  # For the request that asks to mend them.
        lines = [*found.details, *commands.keep_in_log(ctx.item, ctx.gate, found.output)]
        findings = {"visit": len(ctx.item.history), "lines": lines}
        with ctx.project.lock():
            for path, text in recording(ctx.item, findings=findings).items():
                files.write(ctx.project.root / path, text)
    return found


def document_matches(ctx: Context, *, pattern: Pattern, section: str = "") -> Result:
    """The document's body, or one section of it, matches a regular expression."""
    doc = Document.of(ctx.item, ctx.config)
    text = frontmatter.split(doc.text()).body.replace("\r\n", "\n")
    if section:
        outline = Outline(text)
        text = outline.source_under(section)
    if re.search(pattern, text, re.MULTILINE):
        return Result.ok()
    return Result.fail(f"{section or doc.path} does not match '{pattern}'")
