"""Users' words, made safe to put into Markdown and onto a terminal."""

from __future__ import annotations

import re

from gatework.support.lookalikes import INVISIBLE, SPACES

# Where, after any list or quote marks, a line would become a heading, rule, fence, HTML block,
# link definition or task box.
_STRUCTURE = (
    rf"(?m)^((?:[ \t{SPACES}{INVISIBLE}]|>|(?:[-+*]|\d+[.)])[ \t])*?)"
    r"(?=[#<]|```|~~~|\[[^\]\n]{0,3}\](?!\()|\[[^\]\n]*\]:|[-=_*][-=_* \t]*$)"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with control characters replaced, so that it cannot drive a terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def inline(text: str) -> str:
    """`text` for the rest of a Markdown line: after a box, a label or a heading's marks."""
    return re.sub(r"(`[^`]*`)|<!--", lambda match: match[1] or "\\<!--", one_line(text))


def paragraphs(text: str) -> str:
    """`text` for a section's body. Lists and emphasis work; nothing can end or hide a section."""
    text = re.sub(r"(?<!\\)<!--", r"\\<!--", printable(text).strip())
    return re.sub(_STRUCTURE, r"\1\\", text)


def bullet(text: str) -> str:
    """`text` as one list item."""
    return "- " + paragraphs(one_line(text))


def clip(text: str, limit: int) -> str:
    """`text`, or its start with a mark that says it was cut."""
    return text if len(text) <= limit else text[: limit - 7].rstrip() + "… [cut]"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some(names: list[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
