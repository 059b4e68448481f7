"""Running the handlers that hook-handlers.yaml gives for an event, in order of priority."""

from __future__ import annotations

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from gatework.config.model import Table
from gatework.config.project import Project
from gatework.engine.opening import open_at
from gatework.hooks import concern
from gatework.hooks.protocol import Call, Reply, output
from gatework.support import cache
from gatework.support.errors import GateworkError
from gatework.work import sessions

# Each module has `handle(call) -> Reply | None`.
HANDLERS = {
    "recovery": "session_start",
    "session_log": "session_log",
    "person_commands": "user_prompt_submit",
    "reminders": "reminders",
    "guard": "pre_tool_use",
    "shell_watch": "shell_watch",
    "reviewer": "reviewer",
    "writer": "post_tool_use",
    "stop": "stop",
}


def enabled(project: Project, event: str) -> list[Table]:
    entries = (e for e in project.config.events.get(event, []) if e.get("enabled", True))
    return sorted(entries, key=lambda entry: entry.get("priority", 50))


def _save_summary(project: Project, config_bytes: list[bytes]) -> None:
    """What the fast path needs of the config."""
    commands = [
        (event, entry.get("matcher", ""))
        for event in project.config.events
        for entry in enabled(project, event)
        if "command" in entry
    ]
    reminds = any(e.get("handler") == "reminders" for e in enabled(project, "UserPromptSubmit"))
    limits = {key: project.config.thresholds[key] for key in ("context_percent", "context_window")}
    summary = (config_bytes, project.relative(project.work), commands, limits if reminds else {})
    if cache.load(str(project.root), "hooks") != summary:
        cache.save(str(project.root), "hooks", summary)


def _greet(call: Call) -> list[Reply]:
    """Know the session from now on, and rebuild its state from WORK.md if that was lost."""
    project, replies = call.project, []
    try:
        state = sessions.read(project, call.session)
    except sessions.Unreadable as error:
        if call.event == "Stop":  # Its count of blocks is lost too, and it must not block blind.
            raise
        sessions.forget(project, call.session)
        state, replies = None, [Reply(message=f"gatework warning: {error} It is rebuilt.")]
    if not state or state.get("ended") or not state.get("process") or call.event == "SessionStart":
        pid = os.environ.get("CLAUDE_PID", "")
        sessions.register(project, call.session, int(pid) if pid.isdecimal() else os.getppid())
    if state is None and call.event != "SessionStart":
        from gatework.work import claims, index

        claims.recall(project, call.session, index.items(project))
    return replies


def _run(call: Call, entry: Table) -> Reply | None:
    name = entry.get("handler") or entry.get("name") or entry["command"]
    module = HANDLERS[entry["handler"]] if "handler" in entry else "team_command"
    try:
        handle = import_module(f"gatework.hooks.{module}").handle
        reply: Reply | None = handle(call) if "handler" in entry else handle(call, entry)
    except GateworkError as error:
        warning = f"gatework warning ({name}): {error.message}\n{error.fix}"
        return Reply(context=warning if name == "writer" else "", message=warning)
    except Exception as error:  # One handler's fault must stop neither the others nor the session.
        return Reply(message=f"gatework warning ({name}): {type(error).__name__}: {error}")
    return reply


def answer(root: str, payload: dict[str, Any]) -> dict[str, object]:
    config_bytes = concern.config_bytes(root)
    call = Call(open_at(Path(root)), payload)
    _save_summary(call.project, config_bytes)
    if not call.session:
        return {"systemMessage": "gatework warning: a hook's payload has no session_id."}
    replies = _greet(call)
    for entry in enabled(call.project, call.event):
        if concern.fits(entry.get("matcher", ""), concern.subject(payload)):
            replies += filter(None, [_run(call, entry)])
            if replies and replies[-1].refuse:
                break
    return output(call.event, replies)
