"""Merging the frontmatter of a WORK.md: the values are joined, and the text around them kept."""

from __future__ import annotations

import contextlib
import re
from itertools import pairwise
from typing import Any

from gatework.support import yaml_read
from gatework.support.errors import BadFile
from gatework.support.yaml_splice import splice
from gatework.teams import merging_lines, merging_values
from gatework.teams.merging_lines import Merged
from gatework.teams.merging_values import ABSENT, Conflict
from gatework.work.item import CLOSED

_COMMENT = re.compile(r"(?:^|\s)(#[^\r\n]*)")


class _Side:
    """One version: its values, and the lines that each top-level key stands on."""

    def __init__(self, text: str, label: str) -> None:
        places: dict[yaml_read.KeyPath, int] = {}
        values = yaml_read.parse(text, label, 0, places)
        if not values or not isinstance(values, dict):
            raise BadFile(label, 1, "the frontmatter has no keys")
        self.values = {key.lower(): value for key, value in values.items()}
        history = self.values.get("node_history") or []
        if len(self.values) < len(values) or not all(isinstance(e, dict) for e in history):
            raise BadFile(label, 1, "the frontmatter is not an item's")
        self.spelling = {key.lower(): key for key in values}
        lines = merging_lines.lines_of(text)
        starts = [(str(path[0]).lower(), n) for path, n in places.items() if len(path) == 1]
        # A comment on a line of its own, below a key, is not that key's.
        self.pieces = {"#": "".join(lines[: starts[0][1]])}
        for (key, start), (_, end) in pairwise([*starts, ("", len(lines))]):
            last = end
            while last > start + 1 and lines[last - 1][0] in "#\r\n":
                last -= 1
            self.pieces[key] = "".join(lines[start:last])
            self.pieces[f"#{key}"] = "".join(lines[last:end])

    def get(self, key: str) -> Any:
        return self.values.get(key, ABSENT)

    @property
    def is_closed(self) -> bool:
        return str(self.values.get("status")).lower() in CLOSED

    @property
    def text(self) -> str:
        return "".join(self.pieces.values())


def _joined(base: _Side, ours: _Side, theirs: _Side) -> dict[str, Any]:
    """The value of each key that has no conflict; ABSENT for one that goes."""
    sides, values = (base, ours, theirs), {}
    for key in base.values | ours.values | theirs.values:
        with contextlib.suppress(Conflict):
            values[key] = merging_values.join(*(side.get(key) for side in sides))
    if "status" not in values and ours.is_closed != theirs.is_closed:
        values["status"] = (ours if ours.is_closed else theirs).get("status")  # It ends a deferral.
    histories = [side.values.get("node_history") or [] for side in sides]
    if histories[0] not in histories[1:] and histories[1] != histories[2]:
        closed = str(values.get("status")).lower() in CLOSED
        values["node_history"] = history = merging_values.history(*histories, closed=closed)
        if closed:
            values["current_node"] = (ours if ours.is_closed else theirs).get("current_node")
        elif history and "current_node" in ours.values | theirs.values:
            values["current_node"] = history[-1].get("node")
    return values


def _settle(key: str, value: Any, sides: list[_Side], newline: str, label: str) -> None:
    """Make `value` a change of one side alone, so that the lines then merge."""
    base, ours, theirs = sides
    written = [side.pieces.get(key, "") for side in sides]
    if value is ABSENT or (written[0] in written[1:] and value in (ours.get(key), theirs.get(key))):
        return
    comments = [_COMMENT.findall(text) for text in written]
    if comments[0] not in comments[1:] and comments[1] != comments[2]:
        return
    swapped = key not in ours.values or (key in theirs.values and comments[2] != comments[0])
    keeper, other = (theirs, ours) if swapped else (ours, theirs)
    changes = {keeper.spelling[key]: value}
    keeper.pieces[key] = splice(keeper.pieces[key], changes, newline, label)
    if key in other.pieces:
        other.pieces[key] = base.pieces.get(key, "")


def merge(texts: list[str], newline: str, label: str) -> Merged:
    """Merge the YAML of base, ours and theirs."""
    sides = [_Side(text, label) for text in texts]
    values = _joined(*sides)
    for key, value in values.items():
        _settle(key, value, sides, newline, label)
    base, ours, theirs = (side.text for side in sides)
    keys = {key for side in sides for key in side.values}

    def add_both(mine: list[str], other: list[str]) -> list[str] | None:
        return mine + other if keys == set(values) else None

    merged = merging_lines.merge(base, ours, theirs, newline, add_both)
    wanted = {key: value for key, value in values.items() if value is not ABSENT}
    with contextlib.suppress(BadFile):
        if not merged.clean or (keys == set(values) and _Side(merged.text, label).values == wanted):
            return merged
    # The lines merge, but not into what both sides meant.
    return Merged(merging_lines.conflict(ours, theirs, newline), clean=False)
