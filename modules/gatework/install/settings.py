"""gatework's entries in an agent's settings file."""

from typing import NamedTuple

from gatework import agents
from gatework.agents.interface import Agent
from gatework.config.model import Table
from gatework.install import hook_commands, json_splice, manifest
from gatework.install.json_splice import Keys
from gatework.install.manifest import ABSENT, BLANK
from gatework.install.plan import Plan
from gatework.support.errors import GateworkError
from gatework.support.files import BOM, newline_of

_HOOK = {"type": "object", "properties": {"command": {"type": "string"}}}
_ENTRY = {"type": "object", "properties": {"hooks": {"type": "array", "items": _HOOK}}}
_EVENTS = {"type": "object", "additionalProperties": {"type": "array", "items": _ENTRY}}
_PERMISSIONS = {"type": "object", "properties": {"allow": {"type": "array"}}}
_SCHEMA = {"type": "object", "properties": {"hooks": _EVENTS, "permissions": _PERMISSIONS}}


class Registered(NamedTuple):
    event: str
    matcher: object
    command: str
    keys: Keys

    @property
    def slot(self) -> str:
        return hook_commands.slot_of(self.event, self.command)


def parse(text: str | None, label: str, agent: Agent) -> Table:
    comments, text = agent.settings_take_comments, text or ""
    if not (json_splice.without_comments(text) if comments else text).removeprefix(BOM).strip():
        return {}
    values: Table = manifest.parse_json(text, label, comments=comments)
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


def _command(entry: Table) -> str:
    return str(entry["hooks"][0]["command"])


def _in_place_of(old: Registered, values: Table, entry: Table) -> Table:
    """`entry`, with the keys that someone added to the hook that it replaces."""
    _, event, outer, _, inner = old.keys
    old_entry = values["hooks"][event][outer]
    added = {key: value for key, value in old_entry.items() if key not in ("matcher", "hooks")}
    return entry | {"hooks": [old_entry["hooks"][inner] | entry["hooks"][0]]} | added


class SettingsFile:
    """One agent's settings file, as a plan leaves it."""

    def __init__(self, plan: Plan, agent: Agent = agents.DEFAULT) -> None:
        self.plan, self.agent, self.path = plan, agent, agent.settings_file
        self.record = plan.manifest

    def values(self, text: str | None) -> Table:
        return parse(text, self.path, self.agent)

    def _name(self, keys: Keys) -> str:
        """A container's name in the manifest."""
        file = "" if self.agent is agents.DEFAULT else self.path
        return f"{file}/" + "/".join(map(str, keys))

    def append(self, text: str, section: str, name: str, entry: object) -> str:
        """Add to the list `name` in that section, making either if need be."""
        found = self.values(text).get(section)
        keys: Keys = (section, name)
        value, key = entry, None
        if found is None:
            keys, value, key = (), {name: [entry]}, section
        elif name not in found:
            keys, value, key = (section,), [entry], name
        if (blank := json_splice.blank_inside(text, keys)) is not None:
            self.record.empty[self._name(keys)] = blank
        return json_splice.append(text, keys, value, key)

    def drop(self, text: str, keys: Keys) -> str:
        """Remove an entry, and each container that held nothing else and was not there before."""
        blank = self.record.empty.get(self._name(keys[:-1]))
        if blank and "\n" in text:  # A checkout may have changed the file's line ends since.
            blank = blank.replace("\r\n", "\n").replace("\n", newline_of(text))
        shorter = json_splice.remove(text, keys, blank or "")
        if json_splice.blank_inside(shorter, keys[:-1]) is None or len(keys) == 1:
            return shorter
        if blank is not None:
            return shorter
        # An entry without hooks is nothing, whatever its matcher.
        return self.drop(text, keys[:3] if len(keys) == 5 else keys[:-1])

    def _editable(self, original: str | None) -> str:
        """The text, with an object in it."""
        if self.values(original) or "{" in json_splice.without_comments(original or ""):
            return original or ""
        self.record.before[self.path] = ABSENT if original is None else BLANK
        if original is None:
            return "{}\n"
        return original + ("\n{}" if json_splice.ends_in_comment(original) else "{}")

    def sync(self, wanted: dict[str, Table]) -> None:
        """Register `wanted`, once each, and no other hook of gatework's."""
        plan, path, record = self.plan, self.path, self.record
        if not plan.is_ours_to_touch(path):
            if not wanted:
                return
            fix = (
                "Make it a file of this project, or use the plugin with `gatework init --no-hooks`."
            )
            raise GateworkError("outside-project", f"{path} is a link out of the project.", fix)
        found = registered(self.values(original := plan.read(path)))
        ours = record.commands_for(self.agent)
        record.commands = sorted({*record.commands} - {*ours} | {*map(_command, wanted.values())})
        if not found and not wanted:
            return
        text, stale, missing = self._editable(original), [], dict(wanted)
        for hook in found:
            entry = missing.get(hook.slot, {})
            # Clients offer to copy Claude Code's hooks, so its command may stand in any file.
            usual = (hook_commands.command(hook.slot, one) for one in (self.agent, agents.DEFAULT))
            if hook.command not in (*ours, *usual, *record.commands):
                plan.kept[f"{path}: {hook.event}"] = "its gatework hook was edited here"
                missing.pop(hook.slot, None)
            elif entry and (hook.matcher, hook.command) == (entry.get("matcher"), _command(entry)):
                del missing[hook.slot]
            else:
                stale.append(hook)
                if entry:
                    missing[hook.slot] = _in_place_of(hook, self.values(text), entry)
        for slot, entry in missing.items():  # Adding first keeps each event in its place.
            text = self.append(text, "hooks", hook_commands.event_of(slot), entry)
        for hook in reversed(stale):
            text = self.drop(text, hook.keys)
        self.save(text)

    def save(self, text: str) -> None:
        """Settings with nothing left in them go back to what `init` found."""
        before = self.record.before.get(self.path) if not self.values(text) else None
        has_comments = json_splice.without_comments(text) != text
        if before == ABSENT and not has_comments and not (self.plan.root / self.path).is_symlink():
            self.plan.put(self.path, None)
        else:
            self.plan.put(self.path, "".join(text.rsplit("{}", 1)) if before == BLANK else text)
