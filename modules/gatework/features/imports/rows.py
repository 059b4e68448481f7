"""The rows of a JSON export. A value of the wrong kind is an error that names the row's line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gatework.features.imports import entries
from gatework.features.imports.entries import Reading
from gatework.support import clock, files, prose
from gatework.support.errors import BadFile
from gatework.work.item import ACTIVE

LIMIT = 64 * files.MAX_BYTES
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}]')


class JsonExport:
    """One JSON value. Its objects are Rows, and its numbers are text: task 2.10 is not 2.1."""

    def __init__(self, text: str, path: str, first_line: int = 1) -> None:
        self.text, self.path, self.first_line = text, path, first_line
        self._objects = 0
        try:
            self.value = json.loads(text, object_hook=self._row, parse_int=str, parse_float=str)
        except json.JSONDecodeError as error:
            cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
            raise BadFile(path, first_line + error.lineno - 1, cause) from error
        except RecursionError as error:
            raise BadFile(path, first_line, "the JSON is nested too deeply") from error

    def _row(self, values: dict[str, Any]) -> JsonRow:
        self._objects += 1
        return JsonRow(values, self, self._objects)

    def line_of(self, number: int) -> int:
        """Where the object begins that the parser finished as its `number`th."""
        opened = []
        for token in _STRING_OR_BRACE.finditer(self.text):
            if token[0] == "{":
                opened.append(token.start())
            elif token[0] == "}":
                start, number = opened.pop(), number - 1
                if not number:
                    return self.first_line + self.text.count("\n", 0, start)
        return self.first_line


class JsonRow:
    def __init__(self, values: dict[str, Any], document: JsonExport, number: int) -> None:
        self.values, self.path = values, document.path
        self._document, self._number = document, number
        self._used: set[str] = set()

    def error(self, cause: str) -> BadFile:
        return BadFile(self.path, self._document.line_of(self._number), cause)

    def get(self, key: str) -> Any:
        self._used.add(key)
        return self.values.get(key)

    def text(self, key: str) -> str:
        value = self.get(key)
        if not isinstance(value, str | None):
            raise self.error(f"'{key}' must be text")
        return prose.printable(value or "")

    def word(self, key: str) -> str:
        return prose.one_line(self.text(key))

    def required(self, key: str) -> str:
        if not (word := self.word(key)):
            raise self.error(f"this row has no '{key}'")
        return word

    def _list(self, key: str, kind: type, what: str) -> list[Any]:
        value = self.get(key) or []
        if not isinstance(value, list) or not all(isinstance(one, kind) for one in value):
            raise self.error(f"'{key}' must be a list of {what}")
        return value

    def words(self, key: str) -> list[str]:
        return list(filter(None, map(prose.one_line, self._list(key, str, "words or numbers"))))

    def rows(self, key: str) -> list[JsonRow]:
        return self._list(key, JsonRow, "objects")

    def row(self, key: str) -> JsonRow | None:
        value = self.get(key)
        if not isinstance(value, JsonRow | None):
            raise self.error(f"'{key}' must be an object")
        return value

    def unused(self) -> Iterator[str]:
        """The keys that have a value which nobody asked for. `a.b` is a key within `a`."""
        for key, value in self.values.items():
            if key in self._used:
                for one in value if isinstance(value, list) else [value]:
                    if isinstance(one, JsonRow):
                        yield from (f"{key}.{inner}" for inner in one.unused())
            elif value:
                yield key


def _text_of(file: Path, path: str) -> str:
    return files.read_text(file, path, LIMIT).removeprefix(files.BOM)


def document(file: Path, path: str) -> Any:
    return JsonExport(_text_of(file, path), path).value


def lines(file: Path, path: str) -> Iterator[tuple[int, JsonRow]]:
    """The rows of a file with one on each line, and their line numbers."""
    for number, line in enumerate(_text_of(file, path).split("\n"), 1):
        if line.strip():
            row = JsonExport(line, path, number).value
            if not isinstance(row, JsonRow):
                raise BadFile(path, number, "each line must be one JSON object")
            yield number, row


def priority(written: str, key: str, reading: Reading) -> str | None:
    found = entries.priority_of(written)
    if written and not found:
        reading.warnings.append(f"{key}: '{written[:40]}' is no known priority, so it has none.")
    return found


def status(written: str, key: str, reading: Reading) -> str:
    found = entries.status_of(written)
    if not found:
        reading.warnings.append(f"{key}: '{written[:40]}' is no known status, so it is active.")
    return found or ACTIVE


def date(written: str, key: str, reading: Reading) -> float | None:
    found = clock.epoch(written)
    if written and found is None:
        reading.warnings.append(f"{key}: '{written[:40]}' cannot be read as a date.")
    return found


def facts(named: dict[str, str]) -> list[str]:
    return [f"{name}: {value}" for name, value in named.items() if value]


def name_unused(rows: Iterable[JsonRow], reading: Reading) -> None:
    if unused := sorted({key for row in rows for key in row.unused()}):
        reading.left_out.append(f"the fields {prose.one_line(', '.join(unused))}")
