"""Reading parsed YAML through a JSON Schema: its types, and each way in which it does not fit.

`jsonschema` and `referencing` are slow to import, and are needed only after a file has changed.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gatework.config import shipped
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
