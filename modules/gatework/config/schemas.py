"""JSON Schemas: reading parsed YAML through one, and the schema of a request's answer.

`jsonschema` and `referencing` are slow to import, and are needed only after a file has changed.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gatework.config import shipped
from gatework.config.model import Table
from gatework.support.errors import did_you_mean
from gatework.support.yaml_read import KeyPath, Plain, typed

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from referencing import Registry

Schema = dict[str, Any]
_WORDS = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "boolean": "true or false",
    "integer": "a whole number",
}


@cache
def _shipped() -> Registry[Any]:
    from referencing import Registry

    files = Path(shipped.CONFIG, "schemas").glob("*.schema.json")
    return Registry().with_contents((file.name, json.loads(file.read_bytes())) for file in files)


def named(name: str) -> Schema:
    """A shipped schema."""
    schema: Schema = _shipped().contents(f"{name}.schema.json")
    return schema


def _kinds(schema: Schema) -> list[str]:
    kinds = schema.get("type", [])
    return [kinds] if isinstance(kinds, str) else kinds


def convert(value: Any, schema: Schema) -> Any:
    """Give scalars the type that the schema asks for, so that a phase may be called NO.

    A key with no value counts as absent. What the schema does not describe is left as it is.
    """
    from referencing.jsonschema import DRAFT202012

    root = DRAFT202012.create_resource(schema)
    return _convert(value, schema, _shipped().resolver_with_root(root))


def _convert(value: Any, schema: Schema, resolver: Any) -> Any:
    if "$ref" in schema:
        target = resolver.lookup(schema["$ref"])
        return _convert(value, target.contents, target.resolver)
    kinds = _kinds(schema)
    if isinstance(value, str) and kinds:
        if "array" in kinds and "string" not in kinds:
            return _convert([value], schema, resolver)
        return typed(value, kinds) if isinstance(value, Plain) or "string" not in kinds else value
    if isinstance(value, list) and "items" in schema:
        return [_convert(element, schema["items"], resolver) for element in value]
    if isinstance(value, dict) and {"properties", "additionalProperties"} & schema.keys():
        known, rest = schema.get("properties", {}), schema.get("additionalProperties")
        return {
            key: _convert(child, known.get(key, rest if isinstance(rest, dict) else {}), resolver)
            for key, child in value.items()
            if child is not None or (key not in known and rest is False)
        }
    return value


def with_plain_types(value: Any) -> Any:
    """Read what no schema described as YAML 1.2 does: only true, false and numbers are special."""
    if isinstance(value, dict):
        return {key: with_plain_types(child) for key, child in value.items()}
    if isinstance(value, list):
        return [with_plain_types(child) for child in value]
    if isinstance(value, Plain):
        return typed(value, ["boolean"] if value.lower() in ("true", "false") else ["number"])
    return value


def errors(value: Any, schema: Schema) -> Iterator[ValidationError]:
    import jsonschema

    return jsonschema.Draft202012Validator(schema, registry=_shipped()).iter_errors(value)


def violations(
    value: Any, schema: Schema, whole: str = "the top level", *, name_parents: bool = False
) -> Iterator[tuple[KeyPath, str]]:
    """Each place where `value` breaks the schema, with the cause. `whole` is what to call it.

    `name_parents` says where an unknown key stands, for a value that has no line numbers.
    """
    for error in errors(value, schema):
        path: KeyPath = tuple(error.absolute_path)
        broken: Any = error.schema
        found: Any = error.instance
        where = ".".join(map(str, path)) or whole
        if error.validator == "additionalProperties":
            known = broken.get("properties", {})
            parent = f"{where}: " if path and name_parents else ""
            for key in found:
                if key not in known:
                    yield (*path, key), f"{parent}unknown key '{key}'{did_you_mean(key, known)}"
        elif error.validator == "enum" and isinstance(found, str):
            hint = did_you_mean(found, map(str, broken["enum"]))
            yield path, f"{where}: unknown value '{found}'{hint}"
        elif error.validator == "type":
            wanted = " or ".join(_WORDS.get(kind, f"a {kind}") for kind in _kinds(broken))
            yield path, f"{where} must be {wanted}"
        elif error.validator == "required":
            yield (*path, "?"), f"{where}: {error.message}"
        else:
            yield path, f"{where}: {error.message[-200:]}"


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


def schema_faults(gate: Table) -> Iterator[tuple[KeyPath, str]]:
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
