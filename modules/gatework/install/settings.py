"""gatework's entries in `.claude/settings.json`."""

from __future__ import annotations

from typing import NamedTuple

from gatework.config.model import Table
from gatework.install import hook_commands, json_splice, manifest
from gatework.install.json_splice import Keys
from gatework.install.manifest import ABSENT, BLANK, Manifest
from gatework.install.plan import Plan
from gatework.support.errors import GateworkError
from gatework.support.files import BOM, newline_of

PATH = ".claude/settings.json"

_HOOK = {"type": "object", "properties": {"command": {"type": "string"}}}
_ENTRY = {"type": "object", "properties": {"hooks": {"type": "array", "items": _HOOK}}}
_EVENTS = {"type": "object", "additionalProperties": {"type": "array", "items": _ENTRY}}
_SCHEMA = {"type": "object", "properties": {"hooks": _EVENTS}}


class Registered(NamedTuple):
    event: str
    matcher: object
    command: str
    keys: Keys


def parse(text: str | None, label: str = PATH) -> Table:
    if not (text or "").removeprefix(BOM).strip():
        return {}
    values: Table = manifest.parse_json(text or "", label)
    manifest.require_shape(values, _SCHEMA, label)
    return values


def registered(values: Table) -> list[Registered]:
    """Every hook that names gatework's program, whoever wrote it."""
    return [
        Registered(event, entry.get("matcher"), hook["command"], ("hooks", event, i, "hooks", j))
        for event, entries in values.get("hooks", {}).items()
        for i, entry in enumerate(entries)
        for j, hook in enumerate(entry.get("hooks", []))
        if hook_commands.PROGRAM in hook.get("command", "")
    ]


def _name(keys: Keys) -> str:
    return "/" + "/".join(map(str, keys))


def _add(text: str, event: str, entry: Table, record: Manifest) -> str:
    hooks = manifest.parse_json(text, PATH).get("hooks")
    keys: Keys = () if hooks is None else ("hooks", event) if event in hooks else ("hooks",)
    value, name = [({event: [entry]}, "hooks"), ([entry], event), (entry, None)][len(keys)]
    if (blank := json_splice.blank_inside(text, keys)) is not None:
        record.empty[_name(keys)] = blank.replace("\r\n", "\n")
    return json_splice.append(text, keys, value, name)


def _drop(text: str, keys: Keys, record: Manifest) -> str:
    """Remove a hook, and each container that held nothing else and was not there before."""
    blank = record.empty.get(_name(keys[:-1]))
    shorter = json_splice.remove(text, keys, (blank or "").replace("\n", newline_of(text)))
    if json_splice.blank_inside(shorter, keys[:-1]) is None or len(keys) == 1:
        return shorter
    if blank is not None:
        return shorter
    # An entry without hooks is nothing, whatever its matcher.
    return _drop(text, keys[:3] if len(keys) == 5 else keys[:-1], record)


def _editable(plan: Plan, original: str | None) -> str:
    """The text, with an object in it."""
    if parse(original) or "{" in (original or ""):
        return original or ""
    plan.manifest.before[PATH] = ABSENT if original is None else BLANK
    return "{}\n" if original is None else original + "{}"


def sync(plan: Plan, wanted: dict[str, Table]) -> None:
    """Register `wanted`, once each, and no other hook of gatework's."""
    if not plan.is_ours_to_touch(PATH):
        if not wanted:
            return
        fix = "Make it a file of this project, or use the plugin with `gatework init --no-hooks`."
        raise GateworkError("outside-project", f"{PATH} is a link out of the project.", fix)
    record, original = plan.manifest, plan.read(PATH)
    found = registered(parse(original))
    if not found and not wanted:
        return
    text, stale = _editable(plan, original), []
    missing = dict(wanted)
    for hook in found:
        entry = missing.get(hook.event, {})
        if hook.command not in (*record.commands, hook_commands.command(hook.event)):
            plan.kept[f"{PATH}: {hook.event}"] = "its gatework hook was edited here"
            missing.pop(hook.event, None)
        elif entry and (hook.matcher, hook.command) == (entry.get("matcher"), _command(entry)):
            del missing[hook.event]
        else:
            stale.append(hook)
    for event, entry in missing.items():  # Adding first keeps each event in its place.
        text = _add(text, event, entry, record)
    for hook in reversed(stale):
        text = _drop(text, hook.keys, record)
    record.commands = sorted({_command(entry) for entry in wanted.values()})
    before = record.before.get(PATH) if not parse(text) else None
    if before == ABSENT and not (plan.root / PATH).is_symlink():
        plan.put(PATH, None)
    else:
        plan.put(PATH, text.replace("{}", "", 1) if before == BLANK else text)


def _command(entry: Table) -> str:
    return str(entry["hooks"][0]["command"])
