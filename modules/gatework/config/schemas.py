"""Reading parsed YAML through a JSON Schema: its types, and each way in which it does not fit."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from gatework.config import shipped
from gatework.support.errors import did_you_mean
from gatework.support.yaml_read import KeyPath, Plain, typed

Schema = dict[str, Any]
_WORDS = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "boolean": "true or false",
    "integer": "a whole number",
}


@cache
def named(name: str) -> Schema:
    """A shipped schema, with references to other schemas' properties filled in."""
    path = Path(shipped.CONFIG, "schemas", f"{name}.schema.json")
    schema: Schema = json.loads(path.read_bytes())
    for key, value in schema.get("properties", {}).items():
        other, _, pointer = value.get("$ref", "").partition(".schema.json")
        if other and not other.startswith("#"):
            schema["properties"][key] = _resolve({"$ref": pointer or "#"}, named(other))
            schema["$defs"] = named(other).get("$defs", {}) | schema.get("$defs", {})
    return schema


def _resolve(schema: Schema, root: Schema) -> Schema:
    if "$ref" not in schema:
        return schema
    target = root
    for part in schema["$ref"].split("/")[1:]:
        target = target[part]
    return _resolve(target, root)


def _kinds(schema: Schema) -> list[str]:
    kinds = schema.get("type", [])
    return [kinds] if isinstance(kinds, str) else kinds


def convert(value: Any, schema: Schema, root: Schema) -> Any:
    """Give scalars the type that the schema asks for, so that a phase may be called NO.

    A key with no value counts as absent. What the schema does not describe is left as it is.
    """
    schema = _resolve(schema, root)
    kinds = _kinds(schema)
    if isinstance(value, str) and kinds:
        if "array" in kinds and "string" not in kinds:
            return convert([value], schema, root)
        return typed(value, kinds) if isinstance(value, Plain) or "string" not in kinds else value
    if isinstance(value, list) and "items" in schema:
        return [convert(element, schema["items"], root) for element in value]
    if isinstance(value, dict) and {"properties", "additionalProperties"} & schema.keys():
        known, rest = schema.get("properties", {}), schema.get("additionalProperties")
        return {
            key: convert(child, known.get(key, rest if isinstance(rest, dict) else {}), root)
            for key, child in value.items()
            if child is not None or (key not in known and rest is False)
        }
    return value


def settle(value: Any) -> Any:
    """Read what no schema described as YAML 1.2 does: only true, false and numbers are special."""
    if isinstance(value, dict):
        return {key: settle(child) for key, child in value.items()}
    if isinstance(value, list):
        return [settle(child) for child in value]
    if isinstance(value, Plain):
        return typed(value, ["boolean"] if value.lower() in ("true", "false") else ["number"])
    return value


def misfits(value: Any, schema: Schema) -> Iterator[tuple[KeyPath, str]]:
    """Each place where `value` breaks the schema, with the cause."""
    import jsonschema

    for error in jsonschema.Draft202012Validator(schema).iter_errors(value):
        path: KeyPath = tuple(error.absolute_path)
        broken: Any = error.schema
        found: Any = error.instance
        where = ".".join(map(str, path)) or "the top level"
        if error.validator == "additionalProperties":
            known = broken.get("properties", {})
            for key in found:
                if key not in known:
                    yield (*path, key), f"unknown key '{key}'{did_you_mean(key, known)}"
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
