"""What a person typed or pasted, made a part of a Markdown file with as little change as can be."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gatework.support import prose
from gatework.support.markdown import Outline, Section

_NEXT_SECTION = "\n\n# Next\n"
_MOST_ROUNDS = 20  # each escape may change what the lines after it mean
_LITERAL = ("Text", "Code", "Html", "InlineHtml", "TaskListMarker")
_DEFINITION = re.compile(rb"(?m)^(?:[ \t>]|[-+*][ \t]|\d+[.)][ \t])*+(\[)[^\[\]]*\]:")


def _heading_mark(outline: Outline, section: Section) -> int:
    """Where its `#` is, or the line under it that makes it a heading."""
    source = outline.data[section.start : section.content].rstrip()
    if b"\n" not in source:
        return section.start + source.index(b"#")
    return section.start + len(source) - len(source.rpartition(b"\n")[2].lstrip())


def _definitions(outline: Outline) -> Iterator[int]:
    """A link's definition is shown nowhere, and holds for the whole file."""
    shown = sorted(
        (token.start, token.end)
        for token in outline.tokens
        if token.kind in _LITERAL or (token.kind, token.name) == ("Start", "Link")
    )
    for match in _DEFINITION.finditer(outline.data):
        before = bisect_right(shown, (match.start(1), len(outline.data)))
        if not (before and match.start(1) < shown[before - 1][1]):
            yield match.start(1)


def _marks_to_escape(outline: Outline, end: int, stays: Callable[[Section], bool]) -> set[int]:
    """The offsets of the marks that reach past the text, which ends at `end`, or that hide some."""
    own = (section for section in outline.sections if section.start < end)
    found = {_heading_mark(outline, section) for section in own if not stays(section)}
    for kind, name, _, start, until in outline.tokens:
        is_block = kind == "Start" and name in ("CodeBlock", "HtmlBlock")
        is_html = kind == "InlineHtml" or (is_block and name == "HtmlBlock")
        if (is_block and until > end + 2) or (is_html and b"<!--" in outline.data[start:until]):
            source = outline.data[start:until]
            found.add(until - len(source.lstrip()))
    return found | set(_definitions(outline))


def as_section(text: str, stays: Callable[[Section], bool] = lambda heading: False) -> str:
    """`text` for a section's body. It cannot end the section, add one, or hide anything.

    So headings, comments, link definitions and blocks that are never closed get a backslash. The
    rest is as typed, and so is each heading that `stays`.
    """
    typed = re.sub(r"\A\s*\n", "", prose.printable(text)).rstrip()
    data = typed.encode()
    for _ in range(_MOST_ROUNDS):
        marks = _marks_to_escape(Outline(data.decode() + _NEXT_SECTION), len(data), stays)
        if not marks:
            return data.decode()
        cuts = [0, *sorted(marks)]
        data = b"\\".join(data[a:b] for a, b in zip(cuts, [*cuts[1:], None], strict=True))
    return prose.escaped(typed)


class Entry(NamedTuple):
    text: str
    is_ticked: bool


_MARKERS = re.compile(
    r"(?:(?:(?P<bullet>[-*+•])|(?P<number>[0-9]{1,3})[.)])(?:\s+|$))?"
    r"(?:\[(?P<box>[ xX]?)\](?:\s+|$))?"
)


def _markers(lines: list[str]) -> Iterator[re.Match[str] | None]:
    """Each line's bullet, number and box, unless that may be its own first word.

    So it is with a number that does not count the lines, as in "404. is shown", and with a `*`,
    `+` or `[ ]` where no other line begins in such a way.
    """
    matches = [match for line in lines if (match := _MARKERS.match(line.strip()))]
    alike = Counter(bool(match["bullet"]) for match in matches if match[0] and not match["number"])
    counted = 0
    for place, match in enumerate(matches, 1):
        bullet, has_box = match["bullet"], match["box"] is not None
        if match["number"]:
            is_marker = has_box or int(match["number"]) in (1, place, counted + 1)
            counted = int(match["number"]) if is_marker else counted
        else:
            is_marker = bullet in ("-", "•") or bool(bullet and has_box) or alike[bool(bullet)] > 1
        yield match if is_marker and match[0] else None


def list_entries(text: str) -> list[Entry]:
    """One for each line, without a pasted list's markers. Such a list's entries may be wrapped."""
    lines = [line for line in text.splitlines() if line.strip()]
    entries, is_in_list = list[Entry](), False
    for line, marker in zip(lines, _markers(lines), strict=True):
        if marker is None and is_in_list and line[0].isspace():
            entries[-1] = entries[-1]._replace(text=f"{entries[-1].text} {line.strip()}".strip())
        else:
            is_in_list, is_ticked = bool(marker), bool(marker and marker["box"] in ("x", "X"))
            entries.append(Entry(line.strip()[marker.end() if marker else 0 :], is_ticked))
    return [entry for entry in entries if entry.text]
