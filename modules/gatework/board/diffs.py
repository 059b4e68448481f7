"""A file's unified diff as HTML, with line numbers and highlighted syntax."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from html import escape
from pathlib import PurePosixPath

import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_LONGEST_HIGHLIGHTED = 500  # characters in a line; a lexer can take very long over more
_BLOCK = 100  # lines that the browser lays out together, and only once they are in view
_TAGS = {"+": "ins", "-": "del"}
_FORMATTER: HtmlFormatter[str] = HtmlFormatter(nowrap=True, classprefix="t-")


def split(patch: str) -> tuple[list[str], list[str]]:
    """What git says of the file, such as that it is new or binary; and the lines of its hunks."""
    lines = patch.replace("\r\n", "\n").replace("\r", "␍").removesuffix("\n").split("\n")
    start = next((n + 1 for n, line in enumerate(lines) if line.startswith("+++ ")), len(lines))
    plumbing = ("diff --git ", "index ", "--- ", "+++ ")
    return [line for line in lines[:start] if not line.startswith(plumbing)], lines[start:]


@functools.lru_cache(maxsize=64)
def _lexer(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return None


def _code(lines: list[str], lexer: Lexer | None) -> list[str]:
    """Each line without its sign, as HTML."""
    code = [line[1:] for line in lines]
    if lexer is None or any(len(line) > _LONGEST_HIGHLIGHTED for line in code):
        return list(map(escape, code))
    marked = pygments.highlight("\n".join(code) + "\n", lexer, _FORMATTER).split("\n")[:-1]
    # Some lexers drop or join lines, and a reviewer must get each one.
    return marked if len(marked) == len(code) else list(map(escape, code))


def _rows(lines: list[str], lexer: Lexer | None) -> Iterator[str]:
    starts = [n for n, line in enumerate(lines) if n == 0 or line.startswith("@@")]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        hunk, old, new = lines[start:end], 1, 1
        if header := _HUNK.match(hunk[0]):
            old, new = int(header[1]), int(header[2])
            yield f'<span class="hunk">{escape(hunk.pop(0))}</span>'
        for line, code in zip(hunk, _code(hunk, lexer), strict=True):
            sign = line[:1]
            if sign == "\\":  # No newline at the end of the file.
                yield f'<span class="hunk">{escape(line)}</span>'
                continue
            tag = _TAGS.get(sign, "span")
            yield f'<{tag} data-n="{old if sign == "-" else new}">{code}</{tag}>'
            if sign != "+":
                old += 1
            if sign != "-":
                new += 1


def html(path: str, lines: list[str], *, highlight: bool) -> Markup:
    file = PurePosixPath(path)
    is_typical = file.suffix not in ("", ".txt")  # Else the whole name says what it is.
    lexer = _lexer(f"file{file.suffix}" if is_typical else file.name) if highlight else None
    rows = list(_rows(lines, lexer))
    blocks = ("".join(rows[at : at + _BLOCK]) for at in range(0, len(rows), _BLOCK))
    return Markup("".join(f"<div>{block}</div>" for block in blocks))
