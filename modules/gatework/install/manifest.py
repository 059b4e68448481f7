"""The committed record of what `init` added, so that any clone can upgrade or remove it."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Any

import gatework
from gatework.support.errors import BadFile, GateworkError
from gatework.support.files import BOM
from gatework.support.hashing import fingerprint

PATH = ".claude/gatework-install.json"

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
# Anyone can commit this file, so it may name only what `init` could have written.
_COPIED = r"^(?!.*\.\.)(config|\.claude/skills|\.claude/agents)/"
_SHARED = r"(?i)^(\.?justfile|\.gitignore|\.gitattributes)$"


def _table(values: dict[str, Any], names: str = "") -> dict[str, Any]:
    return {"type": "object", "additionalProperties": values, "propertyNames": {"pattern": names}}


_SCHEMA = {
    "type": "object",
    "required": ["version"],
    "properties": {
        "version": _TEXT,
        "files": _table(_TEXT, _COPIED),
        "lines": _table(_TEXTS, _SHARED),
        "commands": _TEXTS,
        "before": _table(_TEXT),
        "empty": _table({"type": "string", "pattern": r"^[ \t\r\n]*$"}),
    },
}

ABSENT, PRESENT, UNTERMINATED, BLANK = "absent", "present", "no final newline", "blank"


@dataclass
class Manifest:
    version: str = gatework.__version__
    files: dict[str, str] = field(default_factory=dict)  # each shipped file's hash, as installed
    lines: dict[str, list[str]] = field(default_factory=dict)  # appended to the user's files
    commands: list[str] = field(default_factory=list)  # the hook commands that were registered
    before: dict[str, str] = field(default_factory=dict)  # how `init` found a file
    empty: dict[str, str] = field(default_factory=dict)  # the settings' containers that were empty

    def text(self) -> str:
        return json.dumps(asdict(self), indent=2, sort_keys=True) + "\n"

    @property
    def is_newer(self) -> bool:
        """Whether a later gatework than this one wrote it."""
        return _numbers(self.version) > _numbers(gatework.__version__)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,9}", version)[:3]]


def content_hash(text: str) -> str:
    """The same in a clone that git checked out with other line ends."""
    return fingerprint(text.removeprefix(BOM).replace("\r\n", "\n"))[:16]


def parse_json(text: str, label: str) -> Any:
    try:
        return json.loads(text.removeprefix(BOM))
    except json.JSONDecodeError as error:
        cause = f"not valid JSON, which has no comments or trailing commas: {error.msg}"
        raise BadFile(label, error.lineno, cause) from error
    except (RecursionError, ValueError) as error:
        raise BadFile(label, 1, "nested too deeply, or holds too long a number") from error


def require_shape(values: Any, schema: dict[str, Any], label: str) -> None:
    import jsonschema

    for error in jsonschema.Draft202012Validator(schema).iter_errors(values):
        raise BadFile(label, 1, f"{error.json_path}: {error.message[-200:]}")


def parse(text: str) -> Manifest:
    try:
        require_shape(values := parse_json(text, PATH), _SCHEMA, PATH)
    except BadFile as error:
        fix = "Restore it from git, or delete it and run `gatework init`."
        raise GateworkError(error.code, error.message, fix, error.problems) from error
    return Manifest(**{key: values[key] for key in _SCHEMA["properties"] if key in values})
