"""Writing YAML that every parser reads back unchanged, and changing values in place."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gatework.support import files, yaml_read
from gatework.support.errors import BadFile

_TIME_KEYS = frozenset({"entered", "exited", "closed", "created"})
_TIME = r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?"
_WORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_SAFE = r"[^\W\d_][\w ./()'+-]*(?<! )"
_UNPRINTABLE = r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"


def flow(value: Any, key: str = "") -> str:
    """`value` on one line. `key` is the key that it stands under."""
    if isinstance(value, dict):
        return "{" + ", ".join(pair(k, v) for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(flow(element) for element in value) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if key in _TIME_KEYS and re.fullmatch(_TIME, value):
        return value
    if re.fullmatch(_SAFE, value) and value.lower() not in _WORDS:
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return quoted if value.isascii() and value.isprintable() else _escaped(quoted)


def _escaped(quoted: str) -> str:
    return re.sub(_UNPRINTABLE, lambda match: f"\\u{ord(match[0]):04x}", quoted)


def pair(key: str, value: Any) -> str:
    return f"{flow(key)}: {flow(value, key)}"


class Rows(list[str]):
    """Long texts, to be written with one to a line."""


def is_table(value: Any) -> bool:
    """Those, or a list of mappings, which also reads best that way."""
    if not isinstance(value, list) or not value:
        return False
    return isinstance(value, Rows) or all(isinstance(row, dict) for row in value)


def block(values: dict[str, Any]) -> list[str]:
    """The lines of a mapping, one key to a line."""
    lines = []
    for key, value in values.items():
        if is_table(value):
            lines += [f"{flow(key)}:", *(f"  - {flow(row)}" for row in value)]
        else:
            lines.append(pair(key, value))
    return lines


def as_read(value: Any) -> Any:
    """`value` as `yaml_read.parse` gives it back: numbers and booleans are text."""
    if isinstance(value, dict):
        return {key: as_read(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [as_read(child) for child in value]
    return value if value is None or isinstance(value, str) else json.dumps(value)


Edit = tuple[int, int, str]


class _Node(NamedTuple):
    """Where a value stands in the text."""

    start: int
    end: int
    style: str  # "leaf", "flow" or "block"
    keys: dict[str, _Node]
    children: list[_Node]


def _end(event: Any) -> int:
    return int(event.end_mark.index)


def _node(event: Any, events: Iterator[Any], text: str) -> _Node:
    import yaml

    start, end = event.start_mark.index, _end(event)
    if not isinstance(event, yaml.CollectionStartEvent):
        return _Node(start, start + len(text[start:end].rstrip()), "leaf", {}, [])
    keys, children = {}, []
    while not isinstance(child := next(events), yaml.CollectionEndEvent):
        if isinstance(event, yaml.MappingStartEvent):
            keys[child.value] = _node(child, events, text)
            child = next(events)
        children.append(_node(child, events, text))
    if event.flow_style:
        return _Node(start, _end(child), "flow", keys, children)
    return _Node(start, children[-1].end, "block", keys, children)


class _Splicer:
    def __init__(self, text: str, newline: str) -> None:
        self.text, self.newline = text, newline

    def line_start(self, index: int) -> int:
        return self.text.rfind("\n", 0, index) + 1

    def after_line(self, index: int) -> int:
        return self.text.index("\n", index) + 1

    def add_lines(self, after: int, indent: int, lines: list[str]) -> Edit:
        at = self.after_line(after)
        return at, at, "".join(" " * indent + line + self.newline for line in lines)

    def add_inline(self, node: _Node, parts: list[str]) -> Edit:
        at = node.children[-1].end
        return at, at, "".join(f", {part}" for part in parts)

    def value(self, node: _Node, key: _Node | None, old: Any, new: Any) -> list[Edit]:
        if old == as_read(new):
            return []
        edits = None
        if node.children and new and isinstance(old, dict) and isinstance(new, dict):
            edits = self.mapping(node, old, new)
        elif node.children and new and isinstance(old, list) and isinstance(new, list):
            edits = self.sequence(node, old, new)
        return self.replace(node, key, new) if edits is None else edits

    def replace(self, node: _Node, key: _Node | None, new: Any) -> list[Edit]:
        gap = " " if node.start == node.end else ""  # An empty value has none after its colon.
        if key is None:
            return [(node.start, node.end, gap + flow(new))]
        colon = self.text.index(":", key.end) + 1
        if is_table(new) and key.start == self.line_start(key.start):
            rows = [f"- {flow(row)}" for row in new]
            return [(colon, node.end, ""), self.add_lines(node.end, 2, rows)]
        text = flow(new, self.text[key.start : key.end].lower())
        if node.style == "block" and self.after_line(colon) <= node.start:
            lines = (self.line_start(node.start), self.after_line(node.end), "")
            return [(colon, colon, f" {text}"), lines]
        return [(node.start, node.end, gap + text)]

    def mapping(self, node: _Node, old: dict[str, Any], new: dict[str, Any]) -> list[Edit] | None:
        edits, first = [], next(iter(node.keys.values()))
        for (name, key), child in zip(node.keys.items(), node.children, strict=True):
            if name in new:
                edits += self.value(child, key, old[name], new[name])
            elif name == "<<":
                continue
            elif node.style == "flow" or key is first:
                return None
            else:
                edits.append((self.line_start(key.start), self.after_line(child.end), ""))
        added = {
            name: value
            for name, value in new.items()
            if name not in node.keys and (name not in old or old[name] != as_read(value))
        }
        if added and node.style == "flow":
            edits.append(self.add_inline(node, [pair(*entry) for entry in added.items()]))
        elif added:
            indent = first.start - self.line_start(first.start)
            edits.append(self.add_lines(node.end, indent, block(added)))
        return edits

    def sequence(self, node: _Node, old: list[Any], new: list[Any]) -> list[Edit] | None:
        if len(new) < len(old):
            return self.shorten(node, old, new) if node.style == "block" else None
        edits = []
        for child, before, after in zip(node.children, old, new, strict=False):
            edits += self.value(child, None, before, after)
        added, last = new[len(old) :], node.children[-1]
        if added and node.style == "flow":
            edits.append(self.add_inline(node, [flow(element) for element in added]))
        elif added:
            lines = []
            for element in added:
                spread = isinstance(element, dict) and element and last.style == "block"
                first, *rest = block(element) if spread else [flow(element)]
                lines += [f"- {first}", *(f"  {line}" for line in rest)]
            dash = self.text.rindex("-", 0, last.start)
            edits.append(self.add_lines(node.end, dash - self.line_start(dash), lines))
        return edits

    def shorten(self, node: _Node, old: list[Any], new: list[Any]) -> list[Edit] | None:
        edits, wanted = [], as_read(new)
        for child, element in zip(node.children, old, strict=True):
            if wanted and wanted[0] == element:
                wanted.pop(0)
            else:
                dash = self.text.rindex("-", 0, child.start)
                edits.append((self.line_start(dash), self.after_line(child.end), ""))
        return None if wanted else edits


def _spliced(text: str, old: dict[str, Any], new: dict[str, Any], newline: str) -> str:
    import yaml

    events = yaml.parse(text, yaml.CBaseLoader)
    root = _node(next(e for e in events if isinstance(e, yaml.NodeEvent)), events, text)
    pieces, at = [], 0
    # A stable sort keeps an inner value's new lines ahead of its parent's.
    edits = sorted(_Splicer(text, newline).value(root, None, old, new), key=lambda e: e[:2])
    for start, end, replacement in edits:
        pieces += [text[at:start], replacement]
        at = end
    return "".join(pieces) + text[at:]


def splice(text: str, changes: dict[str, Any], newline: str, label: str) -> str:
    """`text`, a mapping that ends in a line end, with the top-level keys in `changes` set."""
    old = yaml_read.parse(text, label)
    new = old | changes
    # ValueError: a colon, dash or line end is not where it usually is, as after `? key`.
    with contextlib.suppress(BadFile, ValueError):
        result = _spliced(text, old, new, newline)
        if result.endswith("\n") and yaml_read.parse(result, label) == as_read(new):
            return result
    keys = ", ".join(changes)
    raise BadFile(label, 1, f"cannot change {keys} alone; write them as plain keys, with no anchor")


def with_keys(text: str, changes: dict[str, Any], label: str) -> str:
    """`splice`, for a whole file as it was saved: with any mark, line ends and last line."""
    body, newline = text.removeprefix(files.BOM), files.newline_of(text)
    end = "" if body.endswith("\n") else newline
    return text.removesuffix(body) + splice(body + end, changes, newline, label).removesuffix(end)
