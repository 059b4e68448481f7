"""A filled-in form as an answer, and what is wrong with it, by field."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from gatework.board import forms
from gatework.board.forms import Field
from gatework.board.site import Fault
from gatework.config import schemas
from gatework.support.sealed import Json

_Path = tuple[str, ...]  # a place in the answer
_EMPTY = object()
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_NEEDED = "This is needed."
# By the keyword of the schema that is broken, with its value filled in.
_SAID = {
    "minItems": "Give at least {}.",
    "maxItems": "Give at most {}.",
    "minimum": "It must be at least {}.",
    "maximum": "It must be at most {}.",
    "minLength": "It needs at least {} characters.",
    "maxLength": "It may have at most {} characters.",
    "uniqueItems": "Give each only once.",
    "anyOf": "This is none of the things that it may be.",
    "oneOf": "This is not exactly one of the things that it may be.",
    "minProperties": "Fill in at least {} of the fields.",
}
_TYPES = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "object": "names with values",
    "null": "empty",
}


def _number(typed: str) -> int | float:
    if not _NUMBER.fullmatch(typed) or not math.isfinite(float(typed)):
        raise ValueError("This is not a number, such as 3 or 0.5.")
    return int(typed) if typed.lstrip("+-").isdecimal() else float(typed)


def _anything(typed: str) -> Any:
    """The text itself, unless it is a number, or JSON as a script would send."""
    try:
        return json.loads(typed, parse_float=_number, parse_constant=_number)
    except (ValueError, RecursionError):
        return typed


def _lines(typed: str) -> list[str]:
    return [line.strip() for line in typed.splitlines() if line.strip()]


def _value(field: Field | None, typed: str) -> Any:
    """A line of a list, or what follows the colon of a pair."""
    if field and field.kind == "text":
        return typed
    if field and field.kind == "choice":
        typed = next((given for given, said in field.choices if said == typed), typed)
    return _anything(typed)


def _pairs(field: Field, typed: str) -> Json:
    """Raises ValueError, with words for the person."""
    if isinstance(whole := _anything(typed), dict):
        return whole
    found = {}
    for number, line in enumerate(_lines(typed), 1):
        name, colon, text = (part.strip() for part in line.partition(":"))
        if not (name and colon):
            raise ValueError(f"Line {number} needs a name and a colon, as in size: large.")
        if name.startswith("{"):  # JSON with a slip in it, which would give odd names.
            raise ValueError(f"Line {number} needs no braces: write it as in size: large.")
        if name in found:
            raise ValueError(f"Line {number} gives {name} a second time.")
        found[name] = _value(field.row, text)
    return found


def _listed(field: Field, typed: str) -> list[Any]:
    is_open = field.row is not None and field.row.kind == "any"
    if is_open and isinstance(whole := _anything(typed), list):
        return whole
    return [_value(field.row, line) for line in _lines(typed)]


def _parsed(field: Field, typed: str) -> Any:
    """What a field holds. Raises ValueError, with words for the person."""
    match field.kind:
        case "text":
            return typed
        case "number":
            return _number(typed)
        case "lines":
            return _listed(field, typed)
        case "pairs":
            return _pairs(field, typed)
    return _anything(typed)


class ParsedForm:
    """An empty field is left out, for the schema to miss; but a list that is needed is empty."""

    def __init__(self, schema: Json, given: Mapping[str, str]) -> None:
        self._schema, self._given = schema, given
        self._places: dict[_Path, tuple[str, str]] = {}  # the name and the label of each field
        self._unread: list[Fault] = []
        form = forms.of_schema(schema)
        if form.inner[0].key != forms.WHOLE:
            self.answer: Any = self._group(form, "field", (), "")
        else:
            found = self._read(form.inner[0], "field.", (), form.label)
            self.answer = "" if found is _EMPTY else found

    def _is_blank(self, name: str) -> bool:
        inside = (text for key, text in self._given.items() if f"{key}.".startswith(f"{name}."))
        return not any(text.strip() for text in inside)

    def _group(self, field: Field, name: str, path: _Path, label: str) -> Json:
        lead = f"{label}, " if label else ""
        found = {
            one.key: self._read(one, f"{name}.{one.key}", (*path, one.key), lead + one.label)
            for one in field.inner
        }
        return {key: value for key, value in found.items() if value is not _EMPTY}

    def _rows(self, field: Field, name: str, path: _Path, label: str) -> list[Any]:
        rows = list(field.inner)
        while field.row and any(
            f"{key}.".startswith(f"{name}.{len(rows)}.") for key in self._given
        ):
            rows.append(field.row._replace(key=str(len(rows))))
        found: list[Any] = []
        for number, row in enumerate(rows, 1):
            row_name, row_label = f"{name}.{row.key}", f"{label} {number}"
            if field.row and self._is_blank(row_name):
                continue
            value = self._read(row, row_name, (*path, str(len(found))), row_label)
            if value is _EMPTY:
                self._unread.append(Fault(row_name, row_label, _NEEDED))
            found.append(value)
        return found

    def _read(self, field: Field, name: str, path: _Path, label: str) -> Any:
        self._places[path] = (name, label)
        typed = self._given.get(name, "").strip()
        # A script may give a whole group or list as JSON.
        if field.kind in ("group", "rows") and not typed:
            if not field.required and self._is_blank(name):
                return _EMPTY
            read = self._group if field.kind == "group" else self._rows
            return read(field, name, path, label)
        if not typed and not (field.required and field.kind in ("lines", "pairs")):
            return _EMPTY
        try:
            return _parsed(field, typed)
        except ValueError as error:
            self._unread.append(Fault(name, label, str(error)))
            return None

    def _fault(self, path: _Path, message: str) -> Fault:
        """At the nearest field. What lies deeper, such as a line of a list, counts from 1."""
        for depth in range(len(path), -1, -1):
            if path[:depth] in self._places:
                name, label = self._places[path[:depth]]
                rest = (f"line {int(key) + 1}" if key.isdecimal() else key for key in path[depth:])
                return Fault(name, ", ".join([label, *rest]), message)
        return Fault("", "", message)

    def _against_schema(self) -> Iterator[Fault]:
        for error in schemas.errors(self.answer, self._schema):
            path = tuple(map(str, error.absolute_path))
            broken: Any = error.validator_value
            found: Any = error.instance
            if error.validator == "required":
                yield from (self._fault((*path, k), _NEEDED) for k in broken if k not in found)
            elif error.validator == "type":
                kinds = (_TYPES[name] for name in ([broken] if isinstance(broken, str) else broken))
                yield self._fault(path, f"It must be {' or '.join(kinds)}.")
            elif error.validator in _SAID:
                yield self._fault(path, _SAID[str(error.validator)].format(broken))
            else:
                yield self._fault(path, error.message[-200:])

    def faults(self) -> list[Fault]:
        return self._unread or list(dict.fromkeys(self._against_schema()))

    def fault_of_rule(self, cause: str) -> Fault:
        """An answer rule begins each of its lines with the place, as in `stories.0.title: …`."""
        place, _, message = cause.partition(": ")
        found = self._fault(tuple(place.split(".")), message)
        return found if found.name and message else Fault("", "", cause)
