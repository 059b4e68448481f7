"""Adding to and removing from JSON text, keeping every other byte."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from gatework.support.files import newline_of

Keys = tuple[str | int, ...]

_GAP = re.compile(r"[\s,:\ufeff]*")
_decode = json.JSONDecoder().raw_decode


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
    container = _read(text, _skip(text, 0))
    for key in keys:
        container = _read(text, _member(container, key).value)
    return container


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def blank_inside(text: str, keys: Keys) -> str | None:
    """What stands between the brackets, if the container is empty."""
    found = _find(text, keys)
    return None if found.members else text[found.inside : found.close]


def append(text: str, keys: Keys, value: Any, name: str | None = None) -> str:
    """`text` with `value` at the end of an array, or under `name` at the end of an object."""
    found, top, newline = _find(text, keys), _find(text, ()), newline_of(text)
    step = _indent_at(text, top.members[0].start) if top.members else "  "
    label = "" if name is None else f"{json.dumps(name)}: "
    outer = _indent_at(text, found.inside)
    if not found.members:
        start, end, indent = found.inside, found.close, outer + step
        lead, tail = newline + indent, newline + outer
    else:
        start = end = found.members[-1].end
        indent = _indent_at(text, found.members[-1].start)
        lead, tail = f",{newline}{indent}", ""
    around = found if found.members else top
    if around.members and "\n" not in text[around.inside : around.members[0].start]:
        return f"{text[:start]}{', ' * bool(found.members)}{label}{json.dumps(value)}{text[end:]}"
    body = json.dumps(value, indent=step).replace("\n", newline + indent)
    return f"{text[:start]}{lead}{label}{body}{tail}{text[end:]}"


def remove(text: str, keys: Keys, blank: str = "") -> str:
    """The reverse of `append`. A container that this empties holds `blank`."""
    found = _find(text, keys[:-1])
    member = _member(found, keys[-1])
    place = found.members.index(member)
    if len(found.members) == 1:
        return text[: found.inside] + blank + text[found.close :]
    if place == 0:
        return text[: member.start] + text[found.members[1].start :]
    return text[: found.members[place - 1].end] + text[member.end :]
