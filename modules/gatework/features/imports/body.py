"""An imported item's body: the source's text as its context, and the boxes as its deliverables."""

import re
import textwrap
from collections.abc import Iterable

from gatework.features.imports.entries import Comment, Entry
from gatework.support import prose, typed_text
from gatework.support.markdown import Box, Outline, Section, heading_key
from gatework.work import checklist

_OWN_HEADINGS = ("Context", "Deliverables", "Comments")
_CUT = "\0"  # stands where text was taken out; no imported text has it


def all_boxes(outline: Outline) -> list[Box]:
    """The boxes of the whole text. `[P]` is none: Spec Kit marks parallel tasks with it."""
    boxes = outline.boxes([Section("", 0, 0, 0, 0, len(outline.data))])
    return [box for box in boxes if outline.source(*box.mark) != "P"]


def outermost(boxes: Iterable[Box]) -> list[Box]:
    """The boxes that are not nested in another."""
    found: list[Box] = []
    for box in boxes:
        if not found or box.item[0] >= found[-1].item[1]:
            found.append(box)
    return found


def replaced(outline: Outline, edits: Iterable[tuple[int, int, str]]) -> str:
    """The text, with each span replaced. The spans do not overlap."""
    parts, at = [], 0
    for start, end, text in sorted(edits):
        parts += [outline.source(at, start), text]
        at = end
    return "".join([*parts, outline.source(at, len(outline.data))])


def whole_lines(outline: Outline, box: Box) -> tuple[int, int]:
    """The span of a box's list item, from the start of its line to the end of its last."""
    start, end = box.item
    end = start + len(outline.data[start:end].rstrip())
    line_end = outline.data.find(b"\n", end) + 1 or len(outline.data)
    return outline.data.rfind(b"\n", 0, box.mark[0]) + 1, line_end


def _heading(title: str, level: int) -> str:
    """A heading that stands below the item's own, and cannot be taken for one of them."""
    if heading_key(title) in map(heading_key, _OWN_HEADINGS):
        title = f"{heading_key(title).capitalize()} as described"
    return f"{'#' * min(level, 6)} {prose.inline(title).replace('<', '&lt;')}\n"


def _split(name: str, outline: Outline, boxes: list[Box]) -> tuple[str, str]:
    """A text without its boxes, and the boxes under the headings that they had."""
    spans = [whole_lines(outline, box) for box in outermost(boxes)]
    edits, listed = [(start, end, _CUT) for start, end in spans], []
    shift = (4 if name else 3) - min((section.level for section in outline.sections), default=0)
    ends = [section.start for section in outline.sections] + [len(outline.data)]
    for section, end in zip([None, *outline.sections], ends, strict=True):
        start = section.content if section else 0
        own = [span for span in spans if start <= span[0] < end]
        if own and (title := section.title if section else name):
            listed.append("\n" + _heading(title, 3))
        listed += (textwrap.dedent(outline.source(*span)).rstrip() + "\n" for span in own)
        if section:
            words = len(b"".join(outline.data[start : section.end].split()))
            moved = sum(len(b"".join(outline.data[a:b].split())) for a, b in own)
            is_emptied = bool(own) and words == moved
            heading = _CUT if is_emptied else _heading(section.title, section.level + shift)
            edits.append((section.start, section.content, heading))
    rest = re.sub(rf"\n?\n?{_CUT}[{_CUT}\n]*", "\n\n", replaced(outline, edits))
    rest = rest.strip("\n").rstrip()
    return f"{_heading(name, 3)}{rest}" if name and rest else rest, "".join(listed).lstrip(
        "\n"
    ).rstrip()


def _box(text: str, *, ticked: bool = False) -> str:
    return f"- [{'x' if ticked else ' '}] {prose.inline(text)}"


def _without_proofs(text: str) -> str:
    """A closing `proof: GATE ARG` would let another tool's text choose what gatework runs."""
    if "proof" not in text.lower():
        return text
    outline = Outline(text)
    ends = [box.words[1] for box in all_boxes(outline) if checklist.proof_of(box)]
    return replaced(outline, ((end, end, " (as imported)") for end in ends))


def _comment(comment: Comment) -> str:
    signed = ", ".join(filter(None, [comment.author, comment.date[:10]])) or "Unsigned"
    quoted = textwrap.indent(typed_text.as_section(comment.text), "> ", lambda line: True)
    return f"{prose.escaped(signed)}:\n\n{quoted}"


def _joined(context: list[str], deliverables: list[str], comments: list[str]) -> str:
    contents = ["\n\n".join(filter(None, part)) for part in (context, deliverables, comments)]
    contents[1] = _without_proofs(contents[1])
    pairs = zip(_OWN_HEADINGS, contents, strict=True)
    return "\n".join(f"## {name}\n{text}\n" for name, text in pairs if text or name != "Comments")


def _is_intact(body: str, ticks: list[bool]) -> bool:
    """Whether no text has hidden or added a section or a deliverable."""
    outline = Outline(body + "\n## End\n")
    titles = [section.title for section in outline.sections if section.level <= 2]
    deliverables = outline.named("Deliverables")
    return (
        titles in ([*_OWN_HEADINGS, "End"], [*_OWN_HEADINGS[:2], "End"])
        and len(deliverables) == 1
        and [box.ticked for box in outline.boxes(deliverables)] == ticks
    )


def render(entry: Entry, source: str, *, needs_a_box: bool) -> str:
    """`source` says in words where the entry is from."""
    outlines = [(name, Outline(text)) for name, text in entry.texts if text.strip()]
    texts = [(name, outline, all_boxes(outline)) for name, outline in outlines]
    boxes = [box for _, _, found in texts for box in found]
    origin = "\n".join([prose.escaped(source), *map(prose.bullet, entry.facts)])
    comments = [_comment(comment) for comment in entry.comments]
    title = [_box(entry.title)] if needs_a_box and not boxes else []

    parts = [_split(*text) for text in texts]
    context = [*(rest for rest, _ in parts), origin]
    body = _joined(context, [*(listed for _, listed in parts), *title], comments)
    if _is_intact(body, [False] if title else [box.ticked for box in boxes]):
        return body
    # Something in the text, such as a fence that is never closed, reaches past it. Escape it all.
    escaped = [prose.escaped(f"{name}\n\n{text}") for name, text in entry.texts if text.strip()]
    plain = "\n".join(_box(box.text, ticked=box.ticked) for box in boxes)
    return _joined([*escaped, origin], [plain, *title], comments)
