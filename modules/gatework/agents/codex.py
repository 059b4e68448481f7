"""Codex CLI: its payloads, replies, variables and files.

The hook imports this on every tool call: keep it to `json` and `os`.
"""

import json

from gatework.agents import protocol
from gatework.agents.interface import (
    EVENTS,
    Agent,
    HookEvent,
    Reply,
    SessionReport,
    call_in_brief,
    objects_at,
    text_at,
)
from gatework.support.layout import REVIEWER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gatework.agents.interface import Payload

_LACKS = ("PostToolUseFailure", "Notification")
# With this feature, what an agent writes to a subagent is encrypted: a hook cannot replace it.
_SPAWN_V2 = "collaborationspawn_agent"
_TOOLS = {
    "Bash": "Bash",
    "apply_patch": "Edit",
    "spawn_agent": "Agent",
    _SPAWN_V2: "Agent",
    "multi_agent_v1send_input": "SendMessage",
}
_MOST_OF_A_TRANSCRIPT = 8 << 20  # bytes, in which to look for the turn's settings


def _read_tool_call(event: HookEvent) -> None:
    given = event.payload.get("tool_input")
    event.subject = _TOOLS.get(event.subject, event.subject)
    if event.subject == "Bash":
        event.command = text_at(given, "command")
    elif event.subject == "Edit":
        from gatework.agents import patches

        folder = text_at(event.payload, "workspace_cwd") or event.cwd
        event.edits = patches.edits_in(text_at(given, "command"), folder)
    elif event.subject == "Agent":
        event.launches, event.launch_prompt = (
            text_at(given, "agent_type"),
            text_at(given, "message"),
        )
    elif event.subject == "SendMessage":
        # A subagent may write to its parent, which takes that for a prompt.
        texts = [text_at(part, "text") for part in objects_at(given, "items")]
        event.schedules, event.kind_of_tool = text_at(given, "message") or "".join(texts), "Bash"
        event.message_to = text_at(given, "target")


def _as_subagent_start(event: HookEvent) -> HookEvent:
    """SubagentStart may come late. The call's result names the subagent before its parent can."""
    try:
        subagent = text_at(json.loads(text_at(event.payload, "tool_response")), "agent_id")
    except ValueError:
        subagent = ""
    if subagent:
        event.name, event.subagent = "SubagentStart", subagent
        event.subject = event.subagent_type = event.launches
    event.launches = ""
    return event


class Codex(Agent):
    name, title, program = "codex", "Codex", "codex"
    session_variables = ("CODEX_SESSION_ID", "CODEX_THREAD_ID")
    folder, settings_file = ".codex", ".codex/hooks.json"
    more_hook_files = ".codex/config.toml"
    skills_folder, reviewer_file = ".agents/skills", f".codex/agents/{REVIEWER}.toml"
    first_step = (
        "Codex skips hooks, and does not say so, until a person trusts them: each person starts "
        "Codex here and trusts them under /hooks, and does so again after they change."
    )
    one_shot_words, serving_words = ("exec", "e"), ("app-server", "mcp-server")
    headless_arguments = ("exec", "--json")
    reviewer_command = "codex exec --sandbox read-only --disable hooks"

    def read_event(self, payload: "Payload") -> HookEvent | None:
        name = text_at(payload, "hook_event_name")
        if name not in EVENTS:
            return None
        event = protocol.read(payload, name)
        if "ToolUse" in name:
            _read_tool_call(event)
        starts_reviewer = name == "PostToolUse" and event.launches == REVIEWER
        return _as_subagent_start(event) if starts_reviewer else event

    def answer(self, event: HookEvent, replies: "Sequence[Reply]") -> "list[Payload]":
        # Codex runs the tool on `ask`, and drops an answer that holds a key it does not support.
        reply = protocol.merged(replies, can_ask=False)
        if event.name == "PreToolUse" and reply.halt:
            reply.refuse, reply.halt = reply.refuse or reply.halt, ""
        reply.allow = "gatework" if reply.input else ""  # It takes a new input only with `allow`.
        return [protocol.answer(text_at(event.payload, "hook_event_name"), [reply])]

    def how_to_review(self, request: str) -> str:
        return f"Spawn a subagent with agent_type {REVIEWER} and the message {request}, and wait."

    def relaunch(self, event: HookEvent, title: str, prompt: str, kind: str) -> "Payload | None":
        if event.payload["tool_name"] == _SPAWN_V2:
            return None
        return {"agent_type": kind, "message": prompt, "fork_context": False}

    def is_sandboxed(self, root: str, event: HookEvent) -> bool:
        """Only the transcript tells. In doubt, yes: that is Codex's default."""
        for entry in protocol.last_entries(
            event.transcript, b"turn_context", _MOST_OF_A_TRANSCRIPT
        ):
            if entry.get("type") == "turn_context":
                return text_at(entry, "payload", "permission_profile", "type") != "disabled"
        return True

    def registrations(self, event: str, matcher: str, *, built_in: bool) -> list[tuple[str, str]]:
        if "ToolUse" in event:
            own = protocol.own_matcher(matcher.replace("Write", "Edit"), _TOOLS)
            return [] if own is None or event in _LACKS else [(event, own)]
        found = [] if event in _LACKS or event not in EVENTS else [(event, matcher)]
        is_reviewers = built_in and event == "SubagentStart"
        return [*found, ("PostToolUse", "spawn_agent")] if is_reviewers else found

    def reviewer_definition(self) -> str:
        return (
            f'name = "{REVIEWER}"\n'
            'description = "Independent reviewer of a gatework item. '
            'Use it whenever gatework asks for a review, and only then."\n'
            'sandbox_mode = "read-only"\n'
            'developer_instructions = "You are the reviewer that your prompt describes. '
            'Use your shell only to read files, and change nothing."\n'
        )

    def sample(self, event: str, session: str, cwd: str) -> "Payload":
        return protocol.sample(event, session, cwd)

    def read_headless(self, line: "Payload", report: SessionReport) -> None:
        item, kind = line.get("item"), text_at(line, "item", "type")
        if kind == "agent_message":
            report.last_message = text_at(item, "text")
        elif kind in ("command_execution", "file_change") and isinstance(item, dict):
            is_command = kind == "command_execution"
            given = item if is_command else next(iter(objects_at(item, "changes")), {})
            report.doing = call_in_brief("Bash" if is_command else "Edit", given)
            never_ran = is_command and item["status"] == "failed" and item.get("exit_code") is None
            if never_ran or item.get("status") == "declined":
                report.denied.append(report.doing)
        elif line.get("type") == "turn.failed":  # It gives the cause in words only.
            report.error = text_at(line, "error", "message")
            said = report.error.lower()
            report.not_logged_in = any(w in said for w in ("401 unauthorized", "sign in again"))
            report.over_usage_limit = any(w in said for w in ("429 too", "usage limit", "quota"))


AGENT = Codex()
