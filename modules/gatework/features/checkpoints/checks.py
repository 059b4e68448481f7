"""Asking for what a checkpoint's scaffold leaves open. The template's placeholders are the form."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from gatework.checks import Context, Result, asking
from gatework.checks.files import PLACEHOLDER, file_exists, placeholders
from gatework.evidence import bindings, requests
from gatework.evidence.requests import Question
from gatework.features.checkpoints.facts import FILE
from gatework.support import prose
from gatework.support.markdown import Outline, heading_key, squeeze

_WHOLE = re.compile(PLACEHOLDER.pattern.encode() + rb":?(.*?)\}\}", re.DOTALL)


class Blank(NamedTuple):
    hint: str
    start: int
    end: int


def blanks(outline: Outline) -> dict[str, Blank]:
    """The first placeholder under each heading, by the name of its field in an answer."""
    found, starts = {}, [*(section.start for section in outline.sections), len(outline.data)]
    for section, end in zip(outline.sections, starts[1:], strict=True):
        is_left = any(placeholders(outline, FILE, section._replace(end=end)))
        if is_left and (match := _WHOLE.search(outline.data, section.content, end)):
            name = heading_key(section.title).replace(" ", "_")
            found[name] = Blank(squeeze(match[1].decode()), *match.span())
    return found


def checkpoint_written(ctx: Context, *, prompt: str) -> Result:
    """The request is answered, or the file is filled in. A request stays open for what is left."""
    if not (ctx.item.folder / FILE).is_file():
        return file_exists(ctx, path=FILE)
    outline = ctx.item.outline_of(FILE)
    left = blanks(outline)
    if asking.valid_answers(ctx, ctx.gate) or not left:
        return Result.ok()

    def question() -> Question:
        field = {"type": "string", "maxLength": 20_000}
        schema = {
            "type": "object",
            "required": list(left),
            "properties": {name: field | {"description": b.hint} for name, b in left.items()},
            "additionalProperties": False,
        }
        return Question(
            ctx.gate,
            "checkpoint",
            requests.ANYONE,
            asking.filled_in(ctx, prompt).strip(),
            schema,
            bindings.to_visit(ctx.item) | {"fields": list(left)},  # Fewer fields: a new request.
            {
                "file": ctx.project.relative(ctx.item.folder / FILE),
                "scaffold": outline.data.decode(),
            },
            {"answer_rule": "no_field_left_blank"},
        )

    found = asking.ask(ctx, "waits for an answer, or for the file to be filled in", question)
    if not found.request or list(left) == ctx.item.meta.get("blanks"):
        return found
    how = f"fill in the rest, or answer {found.request.id} with: {', '.join(left)}"
    path = ctx.project.relative(ctx.item.folder / FILE)
    return Result.fail(f"placeholders are left; {how}", placeholders(outline, path))


def no_field_left_blank(ctx: Context, answer: Any) -> list[str]:
    faults = []
    for name, text in answer.items():
        outline = Outline(prose.paragraphs(text))
        if not outline.visible():
            faults.append(f"{name}: is empty")
        elif any(placeholders(outline, FILE)):
            faults.append(f"{name}: a placeholder is left in it")
    return faults
