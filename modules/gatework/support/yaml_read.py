"""Strict YAML: every scalar stays text, and repeats, depth and alias growth are refused.

PyYAML's own loaders read `no` as false and `1.10` as 1.1, keep the last of two equal keys in
silence, and expand aliases without bound. So values are built here, from libyaml's events.
"""

import re
from typing import Any, NoReturn

from gatework.support.errors import BadFile

MAX_DEPTH = 32
MAX_ALIASED_VALUES = 10_000
NULLS = frozenset({"", "~", "null", "Null", "NULL"})
TRUE, FALSE = ("true", "yes", "on"), ("false", "no", "off")

KeyPath = tuple[str | int, ...]


class Plain(str):
    """An unquoted scalar, which a schema may go on to read as a number or a boolean."""

    __slots__ = ()


def typed(text: str, kinds: list[str]) -> Any:
    """`text` as the first of the JSON Schema types `kinds` that it spells, or else as text."""
    if "boolean" in kinds and text.lower() in TRUE + FALSE:
        return text.lower() in TRUE
    if {"integer", "number"} & set(kinds) and re.fullmatch(r"[-+]?[0-9]{1,18}", text):
        return int(text)
    if "number" in kinds and re.fullmatch(r"[-+]?[0-9]{0,18}\.[0-9]+", text):
        return float(text)
    return str(text)


class _Reader:
    def __init__(self, text: str, label: str, first_line: int, lines: dict[KeyPath, int] | None):
        import yaml

        self.events = yaml.events
        self.next = yaml.CBaseLoader(text).get_event
        self.label, self.first_line, self.lines = label, first_line, lines
        self.anchors: dict[str, Any] = {}
        self.aliased = 0

    def refuse(self, event: Any, cause: str) -> NoReturn:
        raise BadFile(self.label, event.start_mark.line + self.first_line, cause)

    def document(self) -> Any:
        self.next()
        if type(self.next()) is self.events.StreamEndEvent:
            return None
        value = self.value(self.next(), ())
        self.next()
        if type(second := self.next()) is not self.events.StreamEndEvent:
            self.refuse(second, "a second YAML document starts here")
        return value

    def value(self, event: Any, path: KeyPath) -> Any:
        kind = type(event)
        value: Any
        if kind is self.events.ScalarEvent:
            value = event.value
            if not event.style and value in NULLS:
                value = None
            elif not event.style and self.lines is not None:
                value = Plain(value)
        elif kind is self.events.AliasEvent:
            if event.anchor not in self.anchors:
                self.refuse(event, f"the alias *{event.anchor} has no anchor before it")
            self.weigh(event, self.anchors[event.anchor], len(path))
            return self.anchors[event.anchor]
        elif len(path) >= MAX_DEPTH:
            self.refuse(event, f"nested more than {MAX_DEPTH} deep")
        elif kind is self.events.SequenceStartEvent:
            value = []
            while type(element := self.next()) is not self.events.SequenceEndEvent:
                value.append(self.value(element, self.at(element, path, len(value))))
        else:
            value = self.mapping(path)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def mapping(self, path: KeyPath) -> dict[str, Any]:
        found: dict[str, Any] = {}
        key: Any
        while type(key := self.next()) is not self.events.MappingEndEvent:
            if type(key) is not self.events.ScalarEvent:
                self.refuse(key, "a key must be plain text; quote a value that starts with '{'")
            if key.value in found:
                self.refuse(key, f"the key '{key.value}' is repeated")
            found[key.value] = self.value(self.next(), self.at(key, path, key.value))
        if "<<" in found:
            merged = found.pop("<<")
            for base in merged if isinstance(merged, list) else [merged]:
                if not isinstance(base, dict):
                    self.refuse(key, "'<<' takes a mapping or a list of mappings")
                found = base | found
        return found

    def at(self, event: Any, path: KeyPath, key: str | int) -> KeyPath:
        path = (*path, key)
        if self.lines is not None:
            self.lines[path] = event.start_mark.line + self.first_line
        return path

    def weigh(self, event: Any, value: Any, depth: int) -> None:
        self.aliased += 1 + (len(value) // 100 if isinstance(value, str) else 0)
        if self.aliased > MAX_ALIASED_VALUES:
            self.refuse(event, f"aliases expand to more than {MAX_ALIASED_VALUES:,} values")
        if isinstance(value, dict | list):
            if depth >= MAX_DEPTH:
                self.refuse(event, f"nested more than {MAX_DEPTH} deep")
            for child in value.values() if isinstance(value, dict) else value:
                self.weigh(event, child, depth + 1)


def _hint(text: str, line: str, problem: str) -> str:
    """The likely cause, where the parser's words do not name it."""
    if re.search(r"(?m)^<{7} ", text):
        return " (the file has an unresolved merge conflict)"
    if re.match(r" *\t", line):
        return " (the line is indented with a tab; use spaces)"
    if key := re.search(r"(?m)^[ -]*([\w-]{1,60}):\xa0", text):
        return f" (a no-break space follows '{key[1]}:'; type an ordinary space)"
    if "mapping values" in problem or "any token" in problem:
        return " (quote a value that holds ': ' or starts with a symbol)"
    return ""


def parse(
    text: str, label: str, first_line: int = 1, lines: dict[KeyPath, int] | None = None
) -> Any:
    """Dicts, lists, strings and None. With `lines`, note each key's line and mark Plain text."""
    import yaml  # It is slow to import, and a command that finds all in a cache never needs it.

    try:
        return _Reader(text, label, first_line, lines).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        if error.context_mark and any(w in str(error.context) for w in ("flow", "quoted", "key")):
            mark = error.context_mark  # The fault is where the unclosed thing began.
        line = mark.line if mark else 0
        written = "".join(text.split("\n")[line : line + 1])
        source, hint = written.strip()[:60], _hint(text, written, str(error.problem))
        cause = f"not valid YAML: {error.problem}, in `{source}`{hint}"
        raise BadFile(label, line + first_line, cause) from error
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + first_line
        raise BadFile(label, line, f"not valid YAML: {error.reason}") from error
