"""A three-way merge of lines. Unlike git's, it takes changes to adjacent lines as independent."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple

Lines = list[str]
# Joins what both sides added at one place, or gives None if that is a conflict.
Joiner = Callable[[Lines, Lines], Lines | None]


class MergedLines(NamedTuple):
    text: str
    clean: bool


class _Change(NamedTuple):
    start: int  # the lines of the base that it replaces
    end: int
    side: int
    lines: Lines


def lines_of(text: str) -> Lines:
    """With their ends. `splitlines` would also split at characters that git does not."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def conflict(ours: str, theirs: str, newline: str) -> str:
    return f"<<<<<<< ours{newline}{ours}======={newline}{theirs}>>>>>>> theirs{newline}"


def _changes(base: Lines, lines: Lines, side: int) -> list[_Change]:
    return [
        _Change(start, end, side, lines[first:last])
        for kind, start, end, first, last in SequenceMatcher(None, base, lines).get_opcodes()
        if kind != "equal"
    ]


def _overlapping(changes: list[_Change]) -> list[list[_Change]]:
    groups: list[list[_Change]] = []
    for change in sorted(changes):
        last = groups[-1] if groups else []
        if any(change.start < other.end or change[:2] == other[:2] for other in last):
            last.append(change)
        else:
            groups.append([change])
    return groups


def _applied(base: Lines, start: int, end: int, changes: list[_Change]) -> Lines:
    lines = []
    for change in changes:
        lines += base[start : change.start] + change.lines
        start = change.end
    return lines + base[start:end]


def merge(base: str, ours: str, theirs: str, newline: str, join: Joiner) -> MergedLines:
    """Each text is empty or ends in a line end."""
    old, result, at, clean = lines_of(base), [], 0, True
    changes = _changes(old, lines_of(ours), 0) + _changes(old, lines_of(theirs), 1)
    for group in _overlapping(changes):
        start, end = group[0].start, max(change.end for change in group)
        mine, other = (_applied(old, start, end, [c for c in group if c.side == s]) for s in (0, 1))
        lines: Lines | None = None
        if len(group) == 1 or mine == other:
            lines = group[0].lines if len(group) == 1 else mine
        elif start == end:
            lines = join(mine, other)
        if lines is None:
            lines, clean = [conflict("".join(mine), "".join(other), newline)], False
        result += old[at:start] + lines
        at = end
    return MergedLines("".join(result + old[at:]), clean)
