"""A request's schema as form fields."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from gatework.support.sealed import Json

WHOLE = ""  # the key of the one field of an answer that is no object
_MOST_FIXED_ROWS = 1000


class Field(NamedTuple):
    key: str
    kind: str  # text, lines, choice, tick, number, any, pairs, hidden, group or rows
    required: bool
    label: str
    hint: str = ""
    choices: tuple[tuple[str, str], ...] = ()  # each as JSON, and as words
    value: str = ""  # what it holds at first; for a tick, the JSON that it gives
    is_stored: bool = False  # that value is what a file holds now
    is_conditional: bool = False  # other answers decide whether it is required
    ends_run: str = ""  # the value that ends the run, so the page asks first; * for any
    inner: Sequence[Field] = ()  # a group's fields, or the rows of a list of fixed length
    row: Field | None = None  # of lines, pairs or a list that may grow: what each one is

    def with_inner(self, key: str, **changes: Any) -> Field:
        inner = [one._replace(**changes) if one.key == key else one for one in self.inner]
        return self._replace(inner=inner)


def _target(reference: str, root: Json) -> Any:
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(root))
    try:
        return resolver.lookup(reference).contents
    except (Unresolvable, ValueError):
        return {}


def _merged(schema: Json, part: Json) -> Json:
    merged = part | schema
    if "properties" in merged:
        merged["properties"] = part.get("properties", {}) | schema.get("properties", {})
        merged["required"] = [*part.get("required", []), *schema.get("required", [])]
    return merged


def _plain(schema: Any, root: Json, followed: tuple[str, ...]) -> tuple[Json, tuple[str, ...]]:
    """The schema with its references followed and its "or null" left out; and those references."""
    if not isinstance(schema, dict):
        return {}, followed
    schema = dict(schema)
    parts = list(schema.pop("allOf", []))
    reference = schema.pop("$ref", None)
    if reference and reference not in followed:  # A schema may refer to itself.
        parts.append(_target(reference, root))
        followed = (*followed, reference)
    options = [*schema.pop("anyOf", []), *schema.pop("oneOf", [])]
    options = [one for one in options if isinstance(one, dict) and one.get("type") != "null"]
    if len(options) == 1:
        parts += options
    elif options and all("const" in one for one in options):
        schema["enum"] = [one["const"] for one in options]
    for part in parts:
        part, followed = _plain(part, root, followed)
        schema = _merged(schema, part)
    if isinstance(schema.get("type"), list):
        types = [name for name in schema.pop("type") if name != "null"]
        schema |= {"type": types[0]} if len(types) == 1 else {}
    return schema, followed


def _list(field: Field, schema: Json, row: Field) -> Field:
    row = row._replace(label=field.label)
    count = schema.get("minItems", 0)
    if 0 < count == schema.get("maxItems") and count <= _MOST_FIXED_ROWS:
        rows = [row._replace(key=str(n), label=f"{row.label} {n + 1}") for n in range(count)]
        return field._replace(kind="rows", inner=rows)
    return field._replace(kind="lines" if row.kind in ("text", "any") else "rows", row=row)


def _field(key: str, given: Any, required: bool, root: Json, followed: tuple[str, ...]) -> Field:
    schema, followed = _plain(given, root, followed)
    label = schema.get("title") or (key or "answer").replace("_", " ").capitalize()
    field = Field(key, "any", required, label, schema.get("description", ""))
    kind = schema.get("type")
    if "const" in schema:  # Ticked, it gives the one value; else it is left out.
        return field._replace(kind="tick", value=json.dumps(schema["const"]))
    if "enum" in schema:
        choices = ((json.dumps(value), str(value).replace("_", " ")) for value in schema["enum"])
        return field._replace(kind="choice", choices=tuple(choices))
    if kind == "boolean":
        return field._replace(kind="choice", choices=(("true", "yes"), ("false", "no")))
    if kind in ("string", "integer", "number"):
        return field._replace(kind="text" if kind == "string" else "number")
    if properties := schema.get("properties"):
        needed = schema.get("required", [])
        inner = [_field(k, one, k in needed, root, followed) for k, one in properties.items()]
        branches = (_plain(schema.get(word), root, followed)[0] for word in ("then", "else"))
        sometimes = {name for branch in branches for name in branch.get("required", [])}
        inner = [one._replace(is_conditional=one.key in sometimes) for one in inner]
        return field._replace(kind="group", inner=inner)
    if kind == "array" or "items" in schema:
        return _list(field, schema, _field("", schema.get("items"), True, root, followed))
    if kind == "object":  # Its names are the person's to choose.
        value = _field("", schema.get("additionalProperties"), True, root, followed)
        return field._replace(kind="pairs", row=value)
    return field


def of_schema(schema: Json) -> Field:
    """The whole form, as a group."""
    whole = _field(WHOLE, schema, True, schema, ())
    return whole if whole.kind == "group" else whole._replace(kind="group", inner=[whole])


def allows_more(schema: Json, *ready: Any) -> bool:
    """Whether the schema has a field or a choice that none of the ready answers gives."""
    given = [answer if isinstance(answer, dict) else {WHOLE: answer} for answer in ready]
    for field in of_schema(schema).inner:
        covered = {json.dumps(answer[field.key]) for answer in given if field.key in answer}
        is_unused = not covered and field.key != "reason"  # Reject asks for that.
        if is_unused or any(value not in covered for value, _ in field.choices):
            return True
    return False
