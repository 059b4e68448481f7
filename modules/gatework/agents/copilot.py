"""GitHub Copilot CLI: its payloads, replies, variables and files.

The hook imports this on every tool call: keep it to `json` and `os`.
"""

import os

from gatework.agents import protocol
from gatework.agents.interface import (
    ANY_SUBAGENT,
    EVENTS,
    Agent,
    HookEvent,
    Reply,
    SessionReport,
    call_in_brief,
    text_at,
)
from gatework.support.layout import REVIEWER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gatework.agents.interface import Payload

_TOOLS = {name: name for name in ("Bash", "Edit", "Write", "Agent")} | {
    "write_agent": "SendMessage"
}


def _read_edit(event: HookEvent, given: object) -> None:
    patch = given if isinstance(given, str) else text_at(given, "input") or text_at(given, "patch")
    if patch:  # With an OpenAI model, the editing tool takes a patch.
        from gatework.agents import patches

        event.edits = patches.edits_in(patch, event.cwd)
    elif (path := text_at(given, "path")) and event.subject == "Write":
        event.edits = [protocol.whole_file(event, path, text_at(given, "file_text"))]
    elif path:
        old, new = text_at(given, "old_str"), text_at(given, "new_str")
        event.edits = [protocol.replacement(event, path, old, new)]


def _read_tool_call(event: HookEvent) -> None:
    given = event.payload.get("tool_input")
    event.subject = _TOOLS.get(event.subject, event.subject)
    if event.subject == "Bash":
        event.command = text_at(given, "command")
    elif event.subject in ("Edit", "Write"):
        _read_edit(event, given)
    elif event.subject == "Agent":
        event.launches, event.launch_prompt = text_at(given, "agent_type"), text_at(given, "prompt")
    elif event.subject == "SendMessage":
        event.schedules, event.kind_of_tool = text_at(given, "message"), "Bash"
        event.message_to = text_at(given, "agent_id") or ANY_SUBAGENT


class Copilot(Agent):
    name, title, program = "copilot", "Copilot CLI", "copilot"
    # A subagent's shell has an ID that no hook is given.
    session_variables = shell_signs = ("COPILOT_AGENT_SESSION_ID",)
    folder, settings_file = ".github/hooks", ".github/hooks/gatework.json"
    more_hook_files = ".github/hooks/*.json"
    guest_variable = "COPILOT_PROJECT_DIR"
    # It reads Claude Code's skills and subagents, unless a subagent of its own has the name.
    skills_folder, reads_reviewer_role = ".claude/skills", True
    reviewer_file = f".github/agents/{REVIEWER}.agent.md"
    hook_limit = 600  # seconds
    denies_if_a_hook_fails = repeats_refusals = True
    first_step = "Copilot CLI runs a project's hooks only in a folder that a person has trusted."
    one_shot_words, serving_words = ("-p", "--prompt"), ("--acp", "--server", "--headless")
    headless_arguments = ("--output-format", "json")
    reviewer_command = "copilot --silent --available-tools view grep rg glob"

    def read_event(self, payload: "Payload") -> HookEvent | None:
        name = "SubagentStart" if "agentName" in payload else ""  # This one does not name itself.
        name = text_at(payload, "hook_event_name") or name
        if name not in EVENTS:
            return None
        event = protocol.read(payload, name)
        # A subagent's events come under a session ID of its own.
        event.session = text_at(payload, "parent_agent_id") or event.session
        if name == "Stop" and event.subagent:  # SubagentStop follows.
            event.name = ""
        if event.prompt.lstrip().startswith("<system_notification>"):
            event.is_typed = False
        if "ToolUse" in name:
            _read_tool_call(event)
        return event

    def answer(self, event: HookEvent, replies: "Sequence[Reply]") -> "list[Payload]":
        reply = protocol.merged(replies)
        # It shows no `systemMessage`, and no reason for refusing a prompt, but a line of progress.
        told = [reply.message, reply.halt, reply.refuse if event.name == "UserPromptSubmit" else ""]
        lines = [{"type": "progress", "message": text} for text in told if text]
        if event.name == "PreToolUse":  # It knows no `continue: false`.
            reply.refuse = reply.refuse or reply.halt
        context = {"additionalContext": reply.context} if reply.context else {}
        reply.context = reply.message = reply.halt = ""
        return [*lines, protocol.answer(event.name, [reply]) | context]

    def relaunch(self, event: HookEvent, title: str, prompt: str, kind: str) -> "Payload":
        # While it waits, the author can neither stop nor change the code under review.
        given = {"agent_type": kind, "name": "reviewer", "mode": "sync"}
        return given | {"description": title, "prompt": prompt}

    def project_folder(self) -> str | None:
        return os.environ.get(self.guest_variable)

    def registrations(self, event: str, matcher: str, *, built_in: bool) -> list[tuple[str, str]]:
        if event == "PostCompact" or event not in EVENTS:
            return []
        # Its other events take no matcher, or try it on something else.
        own = protocol.own_matcher(matcher, _TOOLS) if "ToolUse" in event else ""
        return [] if own is None else [(event, own)]

    def sample(self, event: str, session: str, cwd: str) -> "Payload":
        return protocol.sample(event, session, cwd) | {"timestamp": ""}

    def hook_environment(self, root: str) -> dict[str, str]:
        return {self.guest_variable: root}

    def read_headless(self, line: "Payload", report: SessionReport) -> None:
        kind, data = line.get("type"), line.get("data")
        if not isinstance(data, dict):
            return
        if kind == "assistant.message" and not line.get("agentId"):
            report.last_message = text_at(data, "content")
        elif kind == "tool.execution_start":
            report.doing = call_in_brief(text_at(data, "toolName"), data.get("arguments"))
        elif kind == "tool.execution_complete" and text_at(data, "error", "code") == "denied":
            if text_at(data, "error", "message").startswith("Permission denied"):  # Not by a hook.
                report.denied.append(report.doing)
        elif kind == "session.error":
            report.error = text_at(data, "message")
            report.not_logged_in = data.get("errorType") in ("authentication", "authorization")
            report.over_usage_limit = data.get("errorType") in ("quota", "rate_limit")


AGENT = Copilot()
