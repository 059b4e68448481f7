"""Edits to the deliverables. Each returns the file's new text, with all other bytes kept."""

import re
from collections.abc import Iterable, Sequence

from gatework.support import prose
from gatework.support.errors import BadFile, GateworkError
from gatework.support.files import newline_of
from gatework.support.markdown import Box
from gatework.work.drafts import box, required
from gatework.work.item import Item

_PROOF = re.compile(r"`proof:\s*([^\s`]*)\s*([^`]*)`[\s.]*$", re.IGNORECASE)
# A next line that would become part of a box put above it.
_RUNS_ON = re.compile(rb"\r?\n(?![ \t]*(?:\r?\n|\Z)| {0,3}(?:#{1,6}|[-+*])[ \t])")


def proof_of(deliverable: Box) -> tuple[str, str] | None:
    """The gate and argument of a closing `proof: GATE ARG`."""
    match = _PROOF.search(deliverable.text)
    return (match[1], match[2].strip()) if match else None


def numbered(item: Item, number: int) -> Box:
    if not 1 <= number <= len(item.deliverables):
        raise GateworkError(
            "no-such-deliverable",
            f"{item.id} has {prose.count(len(item.deliverables), 'deliverable')}; "
            f"there is no number {number}.",
            f"gatework show {item.id}",
        )
    return item.deliverables[number - 1]


def _replaced(item: Item, edits: Iterable[tuple[tuple[int, int], str]]) -> str:
    data = item.outline.data
    for (start, end), text in sorted(edits, reverse=True):
        data = data[:start] + text.encode() + data[end:]
    return item.parts.head + data.decode()


def _states(boxes: Iterable[Box]) -> list[tuple[str, bool]]:
    return [(found.text, found.ticked) for found in boxes]


def _checked(item: Item, text: str, line: int, wanted: Sequence[tuple[str, bool] | None]) -> str:
    """`text`, provided that its boxes are those wanted; None stands for any one box.

    In Markdown, an edit to one line can change what the lines around it mean.
    """
    found = _states(Item(item.project, item.folder, text).deliverables)
    if len(found) != len(wanted) or any(
        w not in (None, f) for w, f in zip(wanted, found, strict=True)
    ):
        cause = (
            "this edit would hide or change a deliverable; look here for an empty box, "
            "or a fence or comment that is never closed"
        )
        raise BadFile(item.path, line, cause)
    return text


def _text_end(item: Item, start: int, end: int) -> int:
    """The end of the last line between the two that is not blank."""
    data = item.outline.data
    at = start + len(data[start:end].rstrip())
    return at + len(re.split(rb"\r?\n", data[at:], maxsplit=1)[0])


def tick(item: Item, numbers: Iterable[int], *, ticked: bool = True) -> str:
    boxes, mark = {numbered(item, number) for number in numbers}, "x" if ticked else " "
    text = _replaced(item, ((found.mark, mark) for found in boxes if found.ticked != ticked))
    wanted = [(one.text, ticked if one in boxes else one.ticked) for one in item.deliverables]
    return _checked(item, text, min((found.line for found in boxes), default=1), wanted)


def reword(item: Item, number: int, text: str) -> str:
    """The deliverable keeps its proof unless the new text names one."""
    found, words = numbered(item, number), prose.inline(required(text, "deliverable"))
    if (proof := _PROOF.search(found.text)) and not _PROOF.search(words):
        words += f" {proof[0]}"
    gap = "" if item.outline.data[found.words[0] - 1] in b" \t" else " "
    states = _states(item.deliverables)
    wanted = [*states[: number - 1], None, *states[number:]]
    return _checked(item, _replaced(item, [(found.words, gap + words)]), found.line, wanted)


def remove(item: Item, number: int) -> str:
    """Take out a deliverable, with whatever is nested in it."""
    found, data = numbered(item, number), item.outline.data
    start, end = found.item
    wanted = _states(other for other in item.deliverables if not start <= other.item[0] < end)
    start = data.rfind(b"\n", 0, end - len(data[start:end].lstrip())) + 1
    end = _text_end(item, start, end)
    text = _replaced(item, [((start, data.find(b"\n", end) + 1 or len(data)), "")])
    return _checked(item, text, found.line, wanted)


def add(item: Item, texts: Sequence[str]) -> str:
    """Add deliverables after the last, with the list's own marker."""
    if not texts:
        return item.text
    outline, lines = item.outline, [box(text) for text in texts]
    sections = item.deliverable_sections
    if item.deliverables:
        last = max(item.deliverables, key=lambda found: (found.item[1], -found.item[0]))
        line_start = outline.data.rfind(b"\n", 0, last.mark[0]) + 1
        marker = outline.source(line_start, last.mark[0] - 1)
        lines = [_counted(marker, n) + line[2:] for n, line in enumerate(lines, 1)]
        at = _text_end(item, *last.item)
    elif sections:
        at = _text_end(item, sections[0].start, sections[0].end)
        if at > sections[0].content:
            lines.insert(0, "")
    else:
        at = _text_end(item, 0, len(outline.data)) if outline.data.strip() else 0
        lines.insert(0, "## Deliverables")
        if at:
            lines.insert(0, "")
    if _RUNS_ON.match(outline.data, at):
        lines.append("")
    newline = newline_of(item.text)
    added = "".join(newline + line for line in lines)
    if not outline.data:
        added += newline
    text = _replaced(item, [((at, at), added)])
    wanted = [*_states(item.deliverables), *[None] * len(texts)]
    return _checked(item, text, outline.line(at), wanted)


def _counted(marker: str, step: int) -> str:
    return re.sub(r"\d+", lambda match: str(int(match[0]) + step), marker)
