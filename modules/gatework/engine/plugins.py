"""Finding every check and effect, gatework's and other packages', and the options of each."""

from __future__ import annotations

import inspect
import sys
import typing
from collections import abc
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from gatework import migrations
from gatework.checks import builtin as builtin_checks
from gatework.config import registry, shipped
from gatework.config.registry import KINDS, Catalog, CatalogEntry, Function, Names, Plugin
from gatework.config.schemas import Schema
from gatework.effects import builtin as builtin_effects
from gatework.support.errors import GateworkError, Problem

_SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string"}
# For a plug-in that imports such names only under TYPE_CHECKING.
_COMMON_NAMES = vars(typing) | vars(registry)


def _of_union(schemas: list[Schema]) -> Schema:
    if len(schemas) == 1:
        return schemas[0]
    if not all(isinstance(schema.get("type"), str) for schema in schemas):
        return {}
    return {"type": list(dict.fromkeys(schema["type"] for schema in schemas))}


def _schema(hint: Any) -> Schema:
    """A JSON Schema for a type. One that YAML cannot spell allows anything."""
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin is Annotated:
        names = next((mark.what for mark in arguments if isinstance(mark, Names)), None)
        return _schema(arguments[0]) | {"x-names": names}
    if origin in (Union, UnionType):  # A key whose value is null counts as absent.
        return _of_union([_schema(one) for one in arguments if one is not NoneType])
    if origin is Literal:
        values = [value for value in arguments if value is not None]
        return _of_union([_schema(type(value)) for value in values]) | {"enum": values}
    if origin in (list, abc.Sequence):
        element = _schema(arguments[0]) if arguments else {}
        return {"type": "array", "items": element, "x-names": element.get("x-names")}
    if origin in (dict, abc.Mapping):
        return {"type": "object"}
    return {"type": _SCALARS[origin]} if isinstance(origin, type) and origin in _SCALARS else {}


def _type_of(parameter: inspect.Parameter, function: Function) -> Any:
    """One at a time, so that a name which exists only for a type checker spoils no other."""
    holder = SimpleNamespace(__annotations__={"option": parameter.annotation})
    names = _COMMON_NAMES | getattr(inspect.unwrap(function), "__globals__", {})
    try:
        return get_type_hints(holder, names, include_extras=True)["option"]
    except (NameError, AttributeError, SyntaxError, TypeError):
        return Any


@cache
def options_of(function: Function) -> Schema:
    """A JSON Schema for the function's keyword options."""
    parameters = list(inspect.signature(function).parameters.values())[1:]
    named = [p for p in parameters if p.kind in (p.KEYWORD_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return {
        "type": "object",
        "properties": {p.name: _schema(_type_of(p, function)) for p in named},
        "required": [p.name for p in named if p.default is p.empty],
        "additionalProperties": len(named) < len(parameters),
    }


def _problem(point: EntryPoint, cause: str) -> Problem:
    package = point.dist.name if point.dist else point.module
    return Problem(f"(plug-in) {package}", 0, f"{point.group} '{point.name}' {cause}")


def _cannot_load(point: EntryPoint, error: BaseException) -> Problem:
    return _problem(point, f"cannot be loaded: {type(error).__name__}: {error}")


class _Discovery:
    def __init__(self) -> None:
        self.catalog = Catalog(
            {kind: {} for kind in KINDS}, [shipped.FEATURES], [], migrations.config
        )

    def watch(self, module: str) -> None:
        if file := getattr(sys.modules.get(module), "__file__", None):
            self.catalog.files.append(file)

    def add(self, kind: str, name: str, entry: CatalogEntry, point: EntryPoint | None) -> None:
        """The first to take a name keeps it, and gatework's own come first."""
        self.watch(entry.target.partition(":")[0])
        holder = self.catalog.entries[kind].setdefault(name, entry)
        if point and holder.target != entry.target:
            cause = f"is ignored as the {kind} '{name}', since {holder.target} has that name"
            self.catalog.problems.append(_problem(point, cause))

    def add_plugin(self, plugin: Plugin, module: str, point: EntryPoint | None = None) -> None:
        self.watch(module)
        package = module.rpartition(".")[0]
        for kind in KINDS:
            for part in getattr(plugin, f"{kind}s"):
                function = registry.load(part, package) if isinstance(part, str) else part
                target = f"{function.__module__}:{function.__qualname__}"
                waits_for = plugin.waits_for.get(part, "")
                needs_item = plugin.needs_no_item is not None and part not in plugin.needs_no_item
                entry = CatalogEntry(target, options_of(function), waits_for, needs_item)
                self.add(kind, function.__name__, entry, point)

    def add_plugin_point(self, point: EntryPoint) -> None:
        """A broken one stops everything: its closing rules are unknown, and must not be skipped."""
        try:
            self.add_plugin(point.load(), point.module, point)
        except (Exception, SystemExit) as error:
            problem, fix = _cannot_load(point, error), "Mend or uninstall that package."
            raise GateworkError("bad-config", str(problem), fix, [problem]) from error

    def add_function_point(self, kind: str, point: EntryPoint) -> None:
        """A broken one fails the gates that use it, and nothing else."""
        try:
            options = options_of(point.load())
        except (Exception, SystemExit) as error:
            self.catalog.problems.append(_cannot_load(point, error))
            options = {"type": "object", "properties": {}}
        self.add(kind, point.name, CatalogEntry(f"{point.module}:{point.attr}", options), point)


def discover() -> Catalog:
    found, points = _Discovery(), entry_points()
    for module in (builtin_checks, builtin_effects):
        found.add_plugin(module.PLUGIN, module.__name__)
    for package, plugin in registry.features().items():
        declared = plugin._replace(needs_no_item=plugin.needs_no_item or ())
        found.add_plugin(declared, f"{package}.plugin")
    for point in points.select(group="gatework.plugins"):
        found.add_plugin_point(point)
    for kind in KINDS:
        for point in points.select(group=f"gatework.{kind}s"):
            found.add_function_point(kind, point)
    return found.catalog
