"""Deciding, with a few small reads and no slow import, whether a payload concerns gatework."""

import json
import os

from gatework.support import cache, layout

TYPE_CHECKING = False  # Importing `typing` would cost a fifth of the budget.
if TYPE_CHECKING:
    from typing import Any

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "PreCompact",
    "PostCompact",
    "SessionEnd",
    "Notification",
)
PERSON_COMMANDS = ("/approve", "/reject", "/sign-off")
_SHELL_WORDS = ("gatework", "close-work", "sign-off", "/approve", "WORK.md", "evidence", "archive")
_WATCHED = ("WORK.md", "evidence", "evidence/work.json", "evidence/requests")


def text_at(payload: "dict[str, Any]", *keys: str) -> str:
    """The text under those keys; empty if anything else is there."""
    value: object = payload
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def edited_file(payload: "dict[str, Any]") -> str:
    path = text_at(payload, "tool_input", "file_path")
    if not path or payload.get("tool_name") not in ("Edit", "Write"):
        return ""
    return os.path.realpath(os.path.join(text_at(payload, "cwd"), path))


def root_of(payload: "dict[str, Any]") -> str | None:
    """The project of the edited file, or else of the working directory."""
    starts = (
        os.path.dirname(edited_file(payload)),
        text_at(payload, "cwd") or os.getcwd(),
        os.environ.get("CLAUDE_PROJECT_DIR"),
    )
    return next(filter(None, (layout.find_root(start) for start in starts if start)), None)


def _bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(1 << 24)
    except OSError:
        return b""


def project_has_hooks() -> bool:
    """Whether `init` registered the hooks here, so that the plugin's copies must stand down."""
    folder = os.environ.get("CLAUDE_PROJECT_DIR")
    return bool(folder) and b"gatework-hook" in _bytes(f"{folder}/.claude/settings.json")


def config_bytes(root: str) -> list[bytes]:
    folder = layout.config_folder(root)
    return (
        [_bytes(f"{root}/{folder}/{name}.yaml") for name in layout.CONFIG_FILES] if folder else []
    )


def watch(root: str, folders: list[str]) -> list[list[int]]:
    """Changes when the state of one of those items does."""
    return [layout.signature(f"{root}/{folder}/{name}") for folder in folders for name in _WATCHED]


def subject(payload: "dict[str, Any]") -> str:
    """What a handler's matcher is tried on."""
    if payload["hook_event_name"].startswith("Subagent"):
        return text_at(payload, "agent_type")
    keys = ("tool_name", "source", "trigger", "reason", "notification_type")
    return next(filter(None, (text_at(payload, key) for key in keys)), "")


def fits(matcher: str, text: str) -> bool:
    if matcher in ("", "*"):
        return True
    import re

    return re.fullmatch(matcher, text) is not None


def matters(root: str, payload: "dict[str, Any]") -> bool:
    """In doubt, yes: the full path then decides, and rebuilds what this one lacked."""
    event, summary = payload["hook_event_name"], cache.load(root, "hooks")
    if not isinstance(summary, tuple) or summary[0] != config_bytes(root):
        return True
    _, work, commands, limits = summary
    if any(name == event and fits(matcher, subject(payload)) for name, matcher in commands):
        return True
    try:
        state = json.loads(_bytes(layout.session_file(root, text_at(payload, "session_id"))))
    except ValueError:
        return True
    if not isinstance(state, dict) or not isinstance(state.get("items"), list):
        return True
    if state.get("ended") or _event_matters(root, work, payload, state):
        return True
    if limits and (event == "UserPromptSubmit" or (event == "PostToolUse" and state.get("worked"))):
        from gatework.hooks import context_use

        return context_use.turned(state, payload, limits)
    return False


def _event_matters(
    root: str, work: str, payload: "dict[str, Any]", state: "dict[str, Any]"
) -> bool:
    event, governed = payload["hook_event_name"], bool(state["items"])
    if event == "Stop":
        return governed or bool(state.get("let_go"))
    if event == "UserPromptSubmit":
        prompt = text_at(payload, "prompt").lstrip().replace("/gatework:", "/", 1)
        return governed or bool(state.get("worked")) or prompt.startswith(PERSON_COMMANDS)
    if event.startswith("Subagent"):
        return subject(payload).endswith(layout.REVIEWER)
    if "ToolUse" not in event:
        return True
    if path := edited_file(payload):
        return _file_matters(root, work, path, event, governed)
    if payload.get("tool_name") == "Bash":
        command, here = text_at(payload, "tool_input", "command"), text_at(payload, "cwd")
        return (
            any(word in command.replace(root, "") for word in (work, *_SHELL_WORDS))
            or f"/{work}/" in f"{here}/".replace(os.sep, "/")
            or (governed and state.get("watch") != watch(root, state["items"]))
        )
    kinds = (text_at(payload, "tool_input", "subagent_type"), text_at(payload, "agent_type"))
    if payload.get("tool_name") == "SendMessage":
        return bool(state.get("reviewers"))
    return any(kind.endswith(layout.REVIEWER) for kind in kinds)


def _file_matters(root: str, work: str, path: str, event: str, governed: bool) -> bool:
    name = path.removeprefix(f"{root}{os.sep}").replace(os.sep, "/")
    if name.lower().startswith((f"{work.lower()}/", f"{layout.STATE}/")):
        return True
    if event == "PreToolUse":
        return governed and name.startswith(("config/", ".claude/"))
    if governed:
        with open(f"{root}/{layout.EDITED}", "a", encoding="utf-8", errors="replace") as log:
            log.write(f"{name}\n")
    return False
