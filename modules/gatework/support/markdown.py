"""The sections and task boxes of a Markdown text, as a CommonMark parser sees them.

Marks that only look like Markdown's count as those: see `lookalikes`. Offsets count bytes of the
text in UTF-8, as pyromark's do.
"""

import re
from bisect import bisect_right
from functools import cached_property
from typing import Any, NamedTuple

import pyromark

from gatework.support import prose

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


def _parse(text: str) -> list[Token]:
    return [_token(*event) for event in pyromark.events_with_range(text, options=_OPTIONS)]


def squeeze(text: str) -> str:
    return " ".join(text.split())


def _as_typed(source: str) -> str:
    """On one line, without comments, and without the backslashes that gatework adds."""
    without_comments = re.sub(r"(`[^`]*`)|(?<!\\)<!--.*?-->", r"\1", source, flags=re.DOTALL)
    return squeeze(without_comments.replace("\\<!--", "<!--"))


def heading_key(title: str) -> str:
    """A heading without its case, numbering, symbols and closing remark in brackets."""
    seen = prose.plain(title[:200]).casefold()
    return squeeze(re.sub(r"^[\W\d_]+|\([^()]*\)\W*$|\W", " ", seen))


def _looks_like_open_box(line: str) -> bool:
    if match := _BOX.match(prose.plain(line).lstrip("> \t").encode()):
        return match[1] not in _TICKS
    return prose.begins_with_open_box(line)


class Outline:
    def __init__(self, text: str, first_line: int = 1) -> None:
        self.data, self.first_line = text.encode("utf-8"), first_line
        self._plain = prose.PlainMarks(text)
        self.tokens = self._plain_tokens = _parse(self._plain.text)
        if self._plain.differs:
            at = self._plain.written_at
            self.tokens = [t._replace(start=at(t.start), end=at(t.end)) for t in self.tokens]

    @cached_property
    def _strict_tokens(self) -> list[Token]:
        """As CommonMark alone reads the text, and so as other programs show it."""
        return _parse(self.data.decode("utf-8")) if self._plain.differs else self.tokens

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

    def source_under(self, title: str) -> str:
        """What the sections of that name hold, as it is written."""
        return "".join(self.source(section.content, section.end) for section in self.named(title))

    def boxes(self, sections: list[Section]) -> list[Box]:
        """The task boxes in those sections, at any depth, in the order of the text."""
        found, plain, at = [], self._plain.text.encode("utf-8"), self._plain.written_at
        for index, token in enumerate(self.tokens):
            if token.kind != "Start" or token.name != "Item":
                continue
            parsed = self._plain_tokens[index]
            match = _BOX.match(plain, parsed.start, parsed.end)
            if match and any(s.content <= token.start < s.end for s in sections):
                text, end = self._inline(index + 1)
                mark = at(match.start(1)), at(match.end(1))
                words = at(match.end()), max(end, at(match.end()))
                found.append(
                    Box(
                        text.partition("]")[2].strip(),
                        match[1] in _TICKS,
                        self.line(mark[0]),
                        mark,
                        words,
                        (token.start, token.end),
                        _as_typed(self.source(*words)),
                    )
                )
        return found

    def _without_code_and_comments(self) -> bytes:
        """The text, with each byte of code as a backtick, and each of a comment as a space."""
        data = bytearray(self.data)

        def blot(start: int, end: int, filler: bytes) -> None:
            data[start:end] = re.sub(rb"[^\r\n]", filler, self.data[start:end])

        for kind, name, _, start, end in self._strict_tokens:
            if kind == "Code" or (kind, name) == ("Start", "CodeBlock"):
                blot(start, end, b"`")
            elif kind == "InlineHtml" or (kind, name) == ("Start", "HtmlBlock"):
                for comment in re.finditer(rb"(?s)<!--.*?(?:-->|\Z)", self.data[start:end]):
                    blot(start + comment.start(), start + comment.end(), b" ")
        return bytes(data)

    def stray_boxes(self, sections: list[Section]) -> list[int]:
        """The lines in those sections that look like open boxes, and are none of `boxes`."""
        data = self._without_code_and_comments()
        found = {
            self.line(line.start())
            for section in sections
            for line in re.compile(rb"[^\r\n]+").finditer(data, section.content, section.end)
            if _looks_like_open_box(line[0].decode("utf-8"))
        }
        return sorted(found - {box.line for box in self.boxes(sections)})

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
        for token in self._strict_tokens:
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
