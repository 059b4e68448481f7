"""Finding every check and effect, ours and other packages', and the options that each takes."""

from __future__ import annotations

import inspect
import pkgutil
import re
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from gatework import checks, effects
from gatework.checks.registry import KINDS
from gatework.config.catalog import Catalog, Entry

_TYPES = {"bool": "boolean", "int": "integer", "float": "number", "str": "string"}
_NAMES = (
    "GateName",
    "CycleName",
    "DocumentType",
    "ProviderName",
    "TemplateName",
    "ItemPath",
    "Pattern",
)


def _schema(annotation: str) -> dict[str, Any]:
    annotation = annotation.removesuffix(" | None")
    if listed := re.fullmatch(r"(?:list|Sequence)\[(.+)\]", annotation):
        element = _schema(listed[1])
        return {"type": "array", "items": element, "x-names": element.get("x-names")}
    if annotation in _NAMES:
        return {"type": "string", "x-names": annotation}
    if annotation.startswith("dict"):
        return {"type": "object"}
    return {"type": _TYPES[annotation]} if annotation in _TYPES else {}


def options_of(function: Callable[..., Any]) -> dict[str, Any]:
    """A JSON Schema for the function's keyword options."""
    parameters = list(inspect.signature(function).parameters.values())[1:]
    named = [p for p in parameters if p.kind in (p.KEYWORD_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return {
        "type": "object",
        "properties": {
            p.name: _schema(inspect.formatannotation(p.annotation).strip("'")) for p in named
        },
        "required": [p.name for p in named if p.default is p.empty],
        "additionalProperties": len(named) < len(parameters),
    }


def discover() -> Catalog:
    catalog: Catalog = {kind: {} for kind in KINDS}
    for kind in KINDS:
        for point in entry_points(group=f"gatework.{kind}s"):
            try:
                options = options_of(point.load())
            except Exception:  # A broken package fails the gates that use it, and nothing else.
                options = {"type": "object", "properties": {}}
            catalog[kind][point.name] = Entry(f"{point.module}:{point.attr}", options)
    for package in (checks, effects):
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            for name, function in vars(import_module(found.name)).items():
                is_own = inspect.isfunction(function) and function.__module__ == found.name
                if is_own and (kind := function.__dict__.get("gatework_kind", "")):
                    catalog[kind][name] = Entry(f"{found.name}:{name}", options_of(function))
    return catalog
