"""A request's schema as form fields, and the filled-in fields as its answer."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from gatework.support.errors import GateworkError
from gatework.work.evidence import Json

WHOLE = ""  # the key of the one field of an answer that is no object


class Field(NamedTuple):
    key: str
    kind: str  # text, lines, choice, tick, number or json
    required: bool
    hint: str = ""
    choices: tuple[tuple[str, str], ...] = ()  # each as JSON, and as words
    example: str = ""


def _example(schema: Any) -> Any:
    """The shape of a value, to fill in."""
    if not isinstance(schema, dict):
        return None
    if schema.get("enum"):
        return " | ".join(map(str, schema["enum"]))
    if "properties" in schema:
        return {key: _example(inner) for key, inner in schema["properties"].items()}
    if "items" in schema:
        return [_example(schema["items"])]
    empty = {"string": "", "boolean": False, "integer": 0, "number": 0, "array": [], "object": {}}
    return empty.get(str(schema.get("type")))


def _field(key: str, schema: Any, required: bool) -> Field:
    schema = schema if isinstance(schema, dict) else {}
    field, kind = Field(key, "json", required, schema.get("description", "")), schema.get("type")
    if "const" in schema:  # Ticked, it gives the one value; else it is left out.
        return field._replace(kind="tick", example=json.dumps(schema["const"]))
    if "enum" in schema:
        choices = ((json.dumps(value), str(value).replace("_", " ")) for value in schema["enum"])
        return field._replace(kind="choice", choices=tuple(choices))
    if kind == "boolean":
        return field._replace(kind="choice", choices=(("true", "yes"), ("false", "no")))
    if kind in ("string", "integer", "number"):
        return field._replace(kind="text" if kind == "string" else "number")
    if kind == "array" and _example(schema) == [""]:
        return field._replace(kind="lines")
    return field._replace(example=json.dumps(_example(schema), ensure_ascii=False))


def fields(schema: Json) -> list[Field]:
    if not schema.get("properties"):
        return [_field(WHOLE, schema, True)]
    needed = schema.get("required", [])
    return [_field(key, inner, key in needed) for key, inner in schema["properties"].items()]


def allows_more(schema: Json, *ready: Any) -> bool:
    """Whether the schema has a field or a choice that none of the ready answers gives."""
    given = [answer if isinstance(answer, dict) else {WHOLE: answer} for answer in ready]
    for field in fields(schema):
        covered = {json.dumps(answer[field.key]) for answer in given if field.key in answer}
        is_unused = not covered and field.key != "reason"  # Reject asks for that.
        if is_unused or any(value not in covered for value, _ in field.choices):
            return True
    return False


def _value(field: Field, typed: str) -> Any:
    if field.kind == "text":
        return typed
    if field.kind == "lines":
        return [line.strip() for line in typed.splitlines() if line.strip()]
    try:
        return json.loads(typed)
    except (ValueError, RecursionError) as error:
        what = "a number" if field.kind == "number" else f"JSON: {error}"
        message = f"{field.key or 'The answer'} is not {what}"
        raise GateworkError("bad-answer", message, "Correct it, and answer again.") from error


def answer(schema: Json, given: Mapping[str, str]) -> Any:
    """An empty field is left out, for the schema to miss; but a list that is needed is empty."""
    values = {
        field.key: _value(field, typed)
        for field in fields(schema)
        if (typed := given.get(f"field.{field.key}", "").strip())
        or (field.required and field.kind == "lines")
    }
    return values if schema.get("properties") else values.get(WHOLE, "")
