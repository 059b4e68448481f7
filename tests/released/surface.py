"""Describes the installed gatework as lists of short statements, which later versions add to."""

import inspect
import json
import re

import click

from gatework import checks, effects
from gatework.cli.root import root

NEEDS = "needs "  # the one kind of statement that a later version may drop, and may not add


def offers(described):
    return {name: [s for s in said if not s.startswith(NEEDS)] for name, said in described.items()}


def new_demands(released, today):
    """What a released command or tool needs today, and did not need then."""
    return [
        f"{name}: {statement}"
        for name in released
        for statement in today.get(name, [])
        if statement.startswith(NEEDS) and statement not in released[name]
    ]


def commands(command=root, name="gatework"):
    """Every command with its arguments and flags. An argument is known by its position."""
    context = click.Context(command, **command.context_settings)
    said, position = ["exists"], 0
    for parameter in command.get_params(context):
        if isinstance(parameter, click.Argument):
            position += 1
            spellings = [f"argument {position}"]
        else:
            spellings = [*parameter.opts, *parameter.secondary_opts]
        for spelling in spellings:
            said += _parameter(parameter, spelling)
    found = {name: said}
    if isinstance(command, click.Group):
        for inner in command.list_commands(context):
            found |= commands(command.get_command(context, inner), f"{name} {inner}")
    return found


def _parameter(parameter, spelling):
    is_switch = getattr(parameter, "is_flag", False)
    said = [f"{spelling} is a switch" if is_switch else f"{spelling} takes a value"]
    said += [f"{spelling} may be {choice}" for choice in getattr(parameter.type, "choices", [])]
    if parameter.multiple or parameter.nargs == -1:
        said.append(f"{spelling} may be repeated")
    if parameter.required:
        said.append(NEEDS + spelling)
    return said


def shape(value, place=""):
    """Every key in a JSON value, at any depth, with its type. A null may be anything later."""
    said = {place} if place else set()
    if value is not None and place:
        said.add(f"{place} is {type(value).__name__}")
    if isinstance(value, list):
        for element in value:
            said.update(shape(element, f"{place}[]"))
    elif isinstance(value, dict) and not place.endswith(".schema"):  # Its keys are JSON Schema's.
        for key, inner in value.items():
            said.update(shape(inner, f"{place}.{re.sub(r'(RUN|REQ)-[0-9A-F]+', 'ID', key)}"))
    return sorted(said)


def schema_keys(schema, files, file="", place="", followed=()):
    """Every key that a JSON Schema allows, with its types and choices. `files` resolves $ref."""
    if not isinstance(schema, dict):
        return []
    if reference := schema.get("$ref"):
        if reference in followed:  # Gates nest without end.
            return []
        other, _, pointer = reference.partition("#")
        target = files[other or file]
        for part in pointer.split("/")[1:]:
            target = target[part]
        return schema_keys(target, files, other or file, place, (*followed, reference))
    types = schema.get("type", [])
    types = [types] if isinstance(types, str) else types
    said = [f"{place or 'the whole'} may be of type {name}" for name in types]
    said += [f"{place} may be {choice}" for choice in schema.get("enum", [])]
    said += [f"{NEEDS}{place}.{key}" for key in schema.get("required", [])]
    inner = [(f".{key}", one) for key, one in schema.get("properties", {}).items()]
    inner += [("[]", schema.get("items")), (".*", schema.get("additionalProperties"))]
    inner += [("", one) for one in [*schema.get("anyOf", []), *schema.get("oneOf", [])]]
    for step, one in inner:
        said += schema_keys(one, files, file, place + step, followed)
    return said


def config_keys(project):
    """The keys of each config file, from the schemas that `init` has pointed editors to."""
    named = project.read("config/gates.yaml").partition("$schema=")[2].splitlines()[0]
    paths = sorted((project.root / "config" / named).parent.glob("*.json"))
    files = {path.name: json.loads(path.read_text(encoding="utf-8")) for path in paths}
    return {name: schema_keys(schema, files, name) for name, schema in files.items()}


def mcp_tools(server):
    tools = server.ask("tools/list")["tools"]
    return {tool["name"]: schema_keys(tool["inputSchema"], {}) for tool in tools}


def exports():
    """What a package can import, and how it can call it."""
    found = {module.__name__: sorted(module.__all__) for module in (checks, effects)}
    for module in (checks, effects):
        assert all(hasattr(module, name) for name in module.__all__)
    found["Mode"] = [f"{mode.name} is {int(mode)}" for mode in checks.Mode]
    for kind in (checks.Result, checks.ChildRun, effects.Change, effects.Addition):
        said = _signature(kind, kind.__name__)
        for name, member in inspect.getmembers(kind, inspect.ismethod):
            said += [] if name.startswith("_") else _signature(member, name)
        found[kind.__name__] = said
    return found


def _signature(function, name):
    said = [f"{name}()"]
    for position, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            said.append(f"{name}() takes {parameter.name} as argument {position}")
        if parameter.default is parameter.empty:
            said.append(f"{NEEDS}{parameter.name} in {name}()")
    return said
