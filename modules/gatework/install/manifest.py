"""The committed record of what `init` added, so that any clone can upgrade or remove it."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import gatework
from gatework import agents
from gatework.agents.interface import Agent
from gatework.install import cloud, hook_commands
from gatework.install.hook_commands import HOW_TO_REINSTALL
from gatework.install.json_splice import without_comments
from gatework.support.errors import BadFile, GateworkError
from gatework.support.files import BOM
from gatework.support.hashing import fingerprint

PATH = f"{agents.DEFAULT.folder}/gatework-install.json"

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
# Anyone can commit this file, so it may name only what `init` could have written.
AGENT_FOLDERS = (
    agents.DEFAULT.subagents_folder,
    *sorted({a.skills_folder for a in agents.every()}),
)
_FOLDERS = "|".join(map(re.escape, ("config", *AGENT_FOLDERS)))
_FILES = (cloud.SCRIPT, *(a.reviewer_file for a in agents.every() if a.reviewer_definition()))
_COPIED = rf"^(?!.*\.\.)(({_FOLDERS})/|({'|'.join(map(re.escape, _FILES))})$)"
_SHARED = r"(?i)^(\.?justfile|\.gitignore|\.gitattributes|AGENTS\.md)$"


def _table(values: dict[str, Any], names: str = "") -> dict[str, Any]:
    return {"type": "object", "additionalProperties": values, "propertyNames": {"pattern": names}}


_SCHEMA = {
    "type": "object",
    "required": ["version"],
    "properties": {
        "version": _TEXT,
        "agents": {"type": "array", "items": {"enum": list(agents.NAMES)}},
        "install_from": _TEXT,
        "files": _table(_TEXT, _COPIED),
        "lines": _table(_TEXTS, _SHARED),
        "checks": _TEXTS,
        "commands": _TEXTS,
        "permissions": _TEXTS,
        "before": _table(_TEXT),
        "empty": _table({"type": "string", "pattern": r"^[ \t\r\n]*$"}),
    },
}

ABSENT, PRESENT, UNTERMINATED, BLANK = "absent", "present", "no final newline", "blank"


@dataclass
class Manifest:
    version: str = gatework.__version__  # the latest that has written here
    agents: list[str] = field(default_factory=lambda: [agents.DEFAULT.name])  # that are set up
    install_from: str = ""  # what a cloud session installs
    files: dict[str, str] = field(default_factory=dict)  # each shipped file's hash, as installed
    lines: dict[str, list[str]] = field(default_factory=dict)  # appended to the user's files
    checks: list[str] = field(default_factory=list)  # the lines that `init` wrote into gates.yaml
    commands: list[str] = field(default_factory=list)  # the hook commands that were registered
    permissions: list[str] = field(default_factory=list)  # the rules that were added
    before: dict[str, str] = field(default_factory=dict)  # how `init` found a file
    empty: dict[str, str] = field(default_factory=dict)  # the settings' containers that were empty
    unknown: dict[str, Any] = field(default_factory=dict)  # other keys, kept as they are

    @property
    def clients(self) -> list[Agent]:
        return [agents.named(name) for name in self.agents]

    @property
    def setup(self) -> hook_commands.Setup:
        return hook_commands.Setup(install_from=self.install_from, others=self.clients)

    @property
    def lacks_permissions(self) -> bool:
        """Whether Claude Code has hooks here, but no rules that let it run gatework's commands."""
        return bool(self.commands_for(agents.DEFAULT)) and not self.permissions

    def commands_for(self, agent: Agent) -> list[str]:
        return [command for command in self.commands if hook_commands.is_for(agent, command)]

    def text(self) -> str:
        known = {key: getattr(self, key) for key in _SCHEMA["properties"]}
        return json.dumps(self.unknown | known, indent=2, sort_keys=True) + "\n"


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,9}", version)[:3]]


def content_hash(text: str) -> str:
    """The same in a clone that git checked out with other line ends."""
    return fingerprint(text.removeprefix(BOM).replace("\r\n", "\n"))[:16]


def parse_json(text: str, label: str, *, comments: bool = False) -> Any:
    try:
        return json.loads((without_comments(text) if comments else text).removeprefix(BOM))
    except json.JSONDecodeError as error:
        lacks = "trailing commas" if comments else "comments or trailing commas"
        cause = f"not valid JSON, which has no {lacks}: {error.msg}"
        raise BadFile(label, error.lineno, cause) from error
    except (RecursionError, ValueError) as error:
        raise BadFile(label, 1, "nested too deeply, or holds too long a number") from error


def require_shape(values: Any, schema: dict[str, Any], label: str) -> None:
    import jsonschema

    for error in jsonschema.Draft202012Validator(schema).iter_errors(values):
        raise BadFile(label, 1, f"{error.json_path}: {error.message[-200:]}")


def parse(text: str) -> Manifest:
    try:
        values = parse_json(text, PATH)
        _require_not_newer(str(values.get("version")) if isinstance(values, dict) else "")
        require_shape(values, _SCHEMA, PATH)
    except BadFile as error:
        fix = "Restore it from git, or delete it and run `gatework init`."
        raise GateworkError(error.code, error.message, fix, error.problems) from error
    known = {key: values.pop(key) for key in _SCHEMA["properties"] if key in values}
    return Manifest(**known, unknown=values)


def _require_not_newer(version: str) -> None:
    """An older gatework would put older files and hooks in place of the project's."""
    if _numbers(version) > _numbers(gatework.__version__):
        message = f"The project uses gatework {version[:40]}; this is {gatework.__version__}."
        raise GateworkError("newer-install", message, HOW_TO_REINSTALL)
