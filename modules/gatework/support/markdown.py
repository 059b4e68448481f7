"""The sections and task boxes of a Markdown text, as a CommonMark parser sees them.

Offsets count bytes of the text in UTF-8, as pyromark's do.
"""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import pyromark

_OPTIONS = pyromark.Options.ENABLE_TASKLISTS | pyromark.Options.ENABLE_TABLES
_INLINE = frozenset({"Emphasis", "Strong", "Link", "Image"})
_BREAKS = frozenset({"SoftBreak", "HardBreak"})
# Wider than GitHub's task syntax, so that `[~]`, `[-]` and `[]` are open boxes and not prose.
_BOX = re.compile(
    rb"[ \t]*(?:[-+*]|\d+[.)])\s*\[( ?(?:[^\]\d\x80-\xff]?|[\x80-\xff]{2,7}) ?)\](?![(\[:])[ \t]*"
)
_TICKS = (b"x", b"X")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class Token(NamedTuple):
    kind: str  # pyromark's event name: "Start", "End", "Text", "Code", "Html"…
    name: str  # the element that starts or ends, or the text
    detail: Any
    start: int
    end: int


class Section(NamedTuple):
    title: str
    level: int
    line: int
    start: int  # of the heading
    content: int  # just after the heading
    end: int  # at the next heading of this level or above


class Box(NamedTuple):
    text: str  # the same however the line is wrapped or emphasised
    ticked: bool
    line: int
    mark: tuple[int, int]  # what stands between the brackets
    words: tuple[int, int]  # the box's own text
    item: tuple[int, int]  # the list item, with whatever is nested in it
    typed: str = (
        ""  # the text with its marks, as in `pkg/__init__.py`: this is what people are shown
    )


def _token(event: Any, span: Any) -> Token:
    if isinstance(event, str):
        return Token(event, "", None, span["start"], span["end"])
    ((kind, name),) = event.items()
    detail = None
    if isinstance(name, dict):
        ((name, detail),) = name.items()
    return Token(kind, name, detail, span["start"], span["end"])


def squeeze(text: str) -> str:
    return " ".join(text.split())


def _as_typed(source: str) -> str:
    """On one line, without comments, and without the backslashes that gatework adds."""
    without_comments = re.sub(r"(`[^`]*`)|(?<!\\)<!--.*?-->", r"\1", source, flags=re.DOTALL)
    return squeeze(without_comments.replace("\\<!--", "<!--"))


def heading_key(title: str) -> str:
    """A heading without its case, numbering, symbols and closing remark in brackets."""
    return squeeze(re.sub(r"^[\W\d_]+|\([^()]*\)\W*$|\W", " ", title[:200].casefold()))


class Outline:
    def __init__(self, text: str, first_line: int = 1) -> None:
        self.data, self.first_line = text.encode("utf-8"), first_line
        self.tokens = [_token(*e) for e in pyromark.events_with_range(text, options=_OPTIONS)]

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.end() for match in re.finditer(b"\n", self.data)]

    def line(self, offset: int) -> int:
        return bisect_right(self._line_ends, offset) + self.first_line

    def source(self, start: int, end: int) -> str:
        return self.data[start:end].decode("utf-8")

    def _inline(self, index: int) -> tuple[str, int]:
        """The running text from token `index` to the end of its block, and where that is."""
        parts, end = [], 0
        for at in range(index, len(self.tokens)):
            token = self.tokens[at]
            if token.kind in ("Start", "End") and token.name not in _INLINE:
                if token.name == "Paragraph" and not end:
                    continue
                break
            end = max(end, token.end)
            if token.kind == "Code":
                parts.append(f"`{token.name}`")
            elif token.kind in ("Text", "InlineHtml") and not token.name.startswith("<!--"):
                parts.append(token.name)
            elif token.kind == "TaskListMarker":
                parts.append("[ ]")
            elif token.kind in _BREAKS or token.kind == "Text":
                parts.append(token.name or " ")
        return squeeze("".join(parts)), end

    @cached_property
    def sections(self) -> list[Section]:
        """One for each heading that is not inside a list or a quotation."""
        found: list[Section] = []
        unclosed: list[int] = []
        depth = 0
        for index, token in enumerate(self.tokens):
            if token.kind == "Start" and token.name == "Heading" and not depth:
                level = int(token.detail["level"][1])
                while unclosed and found[unclosed[-1]].level >= level:
                    at = unclosed.pop()
                    found[at] = found[at]._replace(end=token.start)
                unclosed.append(len(found))
                title, line = self._inline(index + 1)[0], self.line(token.start)
                found.append(Section(title, level, line, token.start, token.end, len(self.data)))
            depth += (token.kind == "Start") - (token.kind == "End")
        return found

    def named(self, title: str) -> list[Section]:
        key = heading_key(title)
        return [section for section in self.sections if heading_key(section.title) == key]

    def boxes(self, sections: list[Section]) -> list[Box]:
        """The task boxes in those sections, at any depth, in the order of the text."""
        found = []
        for index, token in enumerate(self.tokens):
            if token.kind != "Start" or token.name != "Item":
                continue
            match = _BOX.match(self.data, token.start, token.end)
            if match and any(s.content <= token.start < s.end for s in sections):
                text, end = self._inline(index + 1)
                found.append(
                    Box(
                        text.partition("]")[2].strip(),
                        match[1] in _TICKS,
                        self.line(match.start(1)),
                        match.span(1),
                        (match.end(), max(end, match.end())),
                        (token.start, token.end),
                        _as_typed(self.source(match.end(), max(end, match.end()))),
                    )
                )
        return found

    def stray_boxes(self, sections: list[Section]) -> list[int]:
        """Lines typed as open boxes that CommonMark reads as running text or as HTML."""
        found, comment = [], False
        for before, token in pairwise(self.tokens):
            opens = before.kind in _BREAKS or (before.kind, before.name) == ("Start", "Paragraph")
            is_text = opens or (token.kind == "Html" and not comment)
            inside = is_text and any(s.content <= token.start < s.end for s in sections)
            if inside and (match := _BOX.match(self.data, token.start)) and match[1] not in _TICKS:
                found.append(self.line(match.start(1)))
            if token.kind == "Html" and ("<!--" in token.name or "-->" in token.name):
                comment = token.name.rfind("<!--") > token.name.rfind("-->")
        return found

    def readings(self, box: Box) -> list[str]:
        """The box's text, and that text without each unindented line at its end.

        CommonMark joins such a line to the box; whoever appended it may have meant a new paragraph.
        """
        lines, found = self.source(*box.words).split("\n"), [box.text]
        while len(lines) > 1 and not lines.pop()[:1].isspace() and len(found) < 20:
            shorter = Outline("# _\n- [ ] " + "\n".join(lines))
            found += (other.text for other in shorter.boxes(shorter.sections))
        return found

    def visible(self, section: Section | None = None, *, code: bool = True) -> str:
        """What a reader sees in a section or the whole text: no markup, comments or rules."""
        start, end = (section.content, section.end) if section else (0, len(self.data))
        parts, html, fenced = [], "", False
        for token in self.tokens:
            if not start <= token.start < end:
                continue
            if token.kind == "Html":
                html += token.name
            elif (token.kind == "Text" and not fenced) or (code and token.kind in ("Text", "Code")):
                parts.append(token.name)
            elif token.kind != "InlineHtml" and token.name not in _INLINE:
                parts.append(f" {_COMMENT.sub('', html)} ")
                html, fenced = "", (token.kind, token.name) == ("Start", "CodeBlock")
        return squeeze("".join(parts))

    def meaning(self, *, ticks: bool = True) -> str:
        """The same for two texts that differ only as a formatter would make them differ."""
        parts = []
        for token in self.tokens:
            if token.kind in ("Text", "Code", "Html", "InlineHtml"):
                parts.append(token.name)
            elif token.kind == "TaskListMarker":
                parts.append(f"\0{ticks and bool(token.name)}")
            elif token.kind == "Start" and token.name in ("Link", "Image"):
                parts.append(f"\0{token.detail['dest_url']}\0")
            elif token.kind == "Start" and token.name in ("Heading", "Item"):
                parts.append(f" \0{token.name} ")
            elif token.name not in _INLINE:
                parts.append(" ")
        return squeeze("".join(parts).replace("\0", " \0 "))
