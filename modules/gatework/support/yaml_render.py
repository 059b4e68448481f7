"""Values as YAML text that every parser reads back unchanged."""

from __future__ import annotations

import json
import re
from typing import Any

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


def is_table(value: Any) -> bool:
    """A list of mappings, which reads best with one to a line."""
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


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
