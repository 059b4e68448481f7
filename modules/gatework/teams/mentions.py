"""The places in a Markdown file that link to one ID, and writing another ID there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gatework.support import frontmatter
from gatework.support.markdown import Outline
from gatework.work import ids

# Keys that hold words or the past, and no link.
_NO_LINKS = (
    "title",
    "name",
    "aliases",
    "renumbered_from",
    "node_history",
    "milestone",
    "assignees",
    "imported_from",
)
_KEY = re.compile(r"^[\"']?(\w+)[\"']?[ \t]*:", re.MULTILINE)


class Mention(NamedTuple):
    line: int
    start: int
    end: int


def spellings(name: str) -> str:
    """A pattern for the ID in any letter case and with any zero padding, for git too."""
    return re.sub(r"[0-9]+", r"0*\g<0>", ids.key(name).replace(".", r"\."))


def _in_code(body: str) -> list[range]:
    """By byte offset."""
    tokens = Outline(body).tokens
    return [range(t.start, t.end) for t in tokens if t.kind == "Code" or t.name == "CodeBlock"]


def find(text: str, name: str, folder: str, *, own: bool) -> Iterator[Mention]:
    """In the frontmatter, each value that names the item or its memory. In the body, each [[ID]],
    each path through its folder, and in its `own` files each heading.
    """
    spelled = spellings(name)
    whole = rf"(?<![\w-]){spelled}(?![\w-]|\.\d)|(?<=MEM-){spelled}(?=(?:-v\d+)?(?![\w-]))"
    matches = list(re.finditer(rf"(?<=/){re.escape(folder)}(?![\w-]|\.\w)|{whole}", text, re.I))
    if not matches:
        return
    parts = frontmatter.split(text)
    code = _in_code(parts.body)
    for match in matches:
        start, end = match.span()
        before = text[text.rfind("\n", 0, start) + 1 : start]
        if start < len(parts.head):
            keys = _KEY.findall(text, 0, start)
            is_link = bool(keys) and keys[-1].lower() not in _NO_LINKS and " #" not in f" {before}"
        elif before.endswith(("../", "active/", "archive/", "memories/MEM-")):
            is_link = True
        else:
            offset = len(text[len(parts.head) : start].encode())
            is_link = not any(offset in span for span in code) and bool(
                re.search(r"\[\[[ \t]*(MEM-)?$", before, re.I) or (own and before.startswith("#"))
            )
        if is_link:
            yield Mention(text.count("\n", 0, start) + 1, start, end)


def replaced(text: str, found: Iterable[Mention], name: str) -> str:
    for _, start, end in sorted(found, reverse=True):
        text = text[:start] + name + text[end:]
    return text
