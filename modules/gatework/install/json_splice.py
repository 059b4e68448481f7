"""Adding to and removing from JSON text, keeping every other byte."""

import json
import re
from typing import Any, NamedTuple

from gatework.support.files import newline_of

Keys = tuple[str | int, ...]

_GAP = re.compile(r"[\s,:\ufeff]*")
_decode = json.JSONDecoder().raw_decode


_TEXT_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|(//[^\r\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL)


def without_comments(text: str) -> str:
    """Spaces take their place, so that all else stays where it is."""
    return _TEXT_OR_COMMENT.sub(lambda m: re.sub(r"[^\r\n]", " ", m[0]) if m[1] else m[0], text)


def ends_in_comment(text: str) -> bool:
    """Whether anything put straight after the text would be part of a comment."""
    return not without_comments(f"{text}x").endswith("x")


class _Member(NamedTuple):
    key: str | int
    start: int  # of its key, in an object
    value: int
    end: int


class _Container(NamedTuple):
    inside: int  # just after the opening bracket
    members: list[_Member]
    close: int


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _read(text: str, opening: int) -> _Container:
    members: list[_Member] = []
    at = _skip(text, opening + 1)
    while text[at] not in "]}":
        key, value = len(members), at
        if text[opening] == "{":
            key, value = _decode(text, at)
            value = _skip(text, value)
        members.append(_Member(key, at, value, _decode(text, value)[1]))
        at = _skip(text, members[-1].end)
    return _Container(opening + 1, members, at)


def _member(container: _Container, key: str | int) -> _Member:
    """Of two with the same key the last counts, as it does for a parser."""
    return next(member for member in reversed(container.members) if member.key == key)


def _find(text: str, keys: Keys) -> _Container:
    text = without_comments(text)
    container = _read(text, _skip(text, 0))
    for key in keys:
        container = _read(text, _member(container, key).value)
    return container


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _after_comments(text: str, found: _Container) -> int:
    """Where the white space begins that stands before the first member, or the closing bracket."""
    end = found.members[0].start if found.members else found.close
    comments = text[found.inside : end].rstrip()
    start = found.inside + len(comments)
    return text.index("\n", start) + 1 if ends_in_comment(comments) else start


def blank_inside(text: str, keys: Keys) -> str | None:
    """The white space before the closing bracket, if the container is empty."""
    found = _find(text, keys)
    return None if found.members else text[_after_comments(text, found) : found.close]


def append(text: str, keys: Keys, value: Any, name: str | None = None) -> str:
    """`text` with `value` at the end of an array, or under `name` at the end of an object."""
    found, top, newline = _find(text, keys), _find(text, ()), newline_of(text)
    step = _indent_at(text, top.members[0].start) if top.members else "  "
    label = "" if name is None else f"{json.dumps(name)}: "
    outer = _indent_at(text, found.inside)
    if not found.members:
        start, end, indent = _after_comments(text, found), found.close, outer + step
        lead, tail = newline + indent, newline + outer
    else:
        start = end = found.members[-1].end
        indent = _indent_at(text, found.members[-1].start)
        lead, tail = f",{newline}{indent}", ""
    around = found if found.members else top
    if around.members and "\n" not in text[around.inside : around.members[0].start]:
        comma = ", " if found.members else ""
        return f"{text[:start]}{comma}{label}{json.dumps(value)}{text[end:]}"
    body = json.dumps(value, indent=step).replace("\n", newline + indent)
    return f"{text[:start]}{lead}{label}{body}{tail}{text[end:]}"


def _without_comma(text: str, start: int, end: int) -> str:
    """What stands between two members: white space, and perhaps the user's comments."""
    comma = without_comments(text).index(",", start, end)
    return text[start:comma] + text[comma + 1 : end]


def remove(text: str, keys: Keys, blank: str = "") -> str:
    """The reverse of `append`. A container that this empties holds `blank`."""
    found = _find(text, keys[:-1])
    member = _member(found, keys[-1])
    place = found.members.index(member)
    if len(found.members) == 1:
        before, after = text[: _after_comments(text, found)], text[member.end : found.close]
        return before + (after if after.strip() else blank) + text[found.close :]
    if place == 0:
        start, end = member.end, found.members[1].start
        return text[: member.start] + _without_comma(text, start, end).lstrip() + text[end:]
    start = found.members[place - 1].end
    gap = _without_comma(text, start, member.start)
    return text[:start] + (gap if gap.strip() else "") + text[member.end :]
