"""The JSON Schema of a request: whether it is valid, and which answers it rules out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from gatework.config.model import Table
from gatework.config.schemas import Schema, violations
from gatework.support.errors import did_you_mean
from gatework.support.yaml_read import KeyPath

TEXT: Schema = {"type": "string", "minLength": 1}
APPROVAL: Schema = {
    "type": "object",
    "required": ["approved"],
    "properties": {"approved": {"type": "boolean"}, "reason": {"type": "string"}},
    "additionalProperties": False,
}
# With one of these, an object may have fields that `properties` does not name.
_OPEN = ("$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties", "additionalProperties")


def _references(value: Any, at: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            if key == "$ref" and isinstance(child, str):
                yield (*at, key), child
            yield from _references(child, (*at, key))


def _invalid(schema: Schema) -> Iterator[tuple[KeyPath, str]]:
    from jsonschema import Draft202012Validator as Validator
    from jsonschema.exceptions import best_match
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    meta = Validator(Validator.META_SCHEMA, format_checker=Validator.FORMAT_CHECKER)
    errors = [best_match([error]) for error in meta.iter_errors(schema)]
    for found in errors:
        # `type` may be a name or a list of names: speak of the name.
        error = next((one for one in found.context if one.validator == "enum"), found)
        names = error.validator_value if error.validator == "enum" else []
        hint = did_you_mean(str(error.instance), names)
        cause = f"unknown value '{error.instance}'{hint}" if names else error.message[-200:]
        yield tuple(error.absolute_path), cause
    for at, reference in () if errors else _references(schema, ()):
        try:
            Registry().resolver_with_root(DRAFT202012.create_resource(schema)).lookup(reference)
        except (Unresolvable, ValueError):
            yield at, f"'{reference}' is no place in this schema"


def faults(gate: Table) -> Iterator[tuple[KeyPath, str]]:
    """What is wrong with the gate's schema, or with the answers that it gives for a yes or no."""
    schema = gate.get("schema") or TEXT
    if found := list(_invalid(schema)):
        yield from ((("schema", *at), f"not a JSON Schema: {cause}") for at, cause in found)
        return
    for key, added in (("on_approve", {}), ("on_reject", {"reason": "A reason"})):
        for _, cause in violations(gate[key] | added, schema) if key in gate else ():
            yield (key,), f"the schema refuses the answer of {key}: {cause}"


def _values(schema: Any) -> list[str] | None:
    """All that an answer can be, or its elements if it is a list. None: they are not listed."""
    if not isinstance(schema, dict):
        return None
    if schema.get("type") == "array":
        return _values(schema.get("items"))
    listed = [schema["const"]] if "const" in schema else schema.get("enum")
    if isinstance(listed, list):
        return [str(value) for value in listed]
    return ["true", "false"] if schema.get("type") == "boolean" else None


def never_equal(gate: Table, schema: Any) -> Iterator[tuple[KeyPath, str]]:
    """Where an `answer_is` gate names a field or a value that no answer can have."""
    about, optional = f"the answer to {gate['to']}", False
    for part in gate["field"].split(".") if gate.get("field") else ():
        fields, required = schema.get("properties"), schema.get("required")
        is_required = isinstance(required, list) and part in required
        if not isinstance(fields, dict) or part not in fields:
            is_flat = schema.get("type") in ("string", "boolean", "integer", "number", "array")
            is_closed = isinstance(fields, dict) and not any(map(schema.get, _OPEN))
            if is_flat or "enum" in schema or (is_closed and not is_required):
                hint = did_you_mean(part, fields) if isinstance(fields, dict) else ""
                yield ("field",), f"{about} has no field '{part}'{hint}"
            return
        schema, optional = fields[part], optional or not is_required
        if not isinstance(schema, dict):
            return
    if schema.get("type") == "object":
        yield ("field",), f"{about} is a mapping there: name one of its values in `field`"
    elif values := _values(schema):
        possible = {value.lower() for value in values} | ({"none"} if optional else set())
        for n, value in enumerate(gate["equals"]):
            if value.lower() not in possible:
                yield ("equals", n), f"{about} is never '{value}'{did_you_mean(value, values)}"
