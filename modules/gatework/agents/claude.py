"""Claude Code: its payloads, replies, variables and files.

The hook imports this on every tool call: keep it to `json` and `os`.
"""

import json
import os

from gatework.agents import protocol
from gatework.agents.interface import (
    EVENTS,
    Agent,
    FileEdit,
    HookEvent,
    Reply,
    SessionReport,
    call_in_brief,
    objects_at,
    process_in,
    text_at,
)
from gatework.support.layout import REVIEWER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gatework.agents.interface import Payload

_SHELLS = ("Bash", "PowerShell", "Monitor")
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")
_TYPED_SOURCES = ("", "user", "sdk")  # Of a prompt; a headless client may give none.
# Its other events. Only a team's own handlers run on these, and their answers are passed on.
OTHER_EVENTS = """
    PostToolBatch UserPromptExpansion StopFailure Interrupt PreModelSwitch PostModelSwitch
    PermissionRequest PermissionDenied Setup TeammateIdle TaskCreated TaskCompleted Elicitation
    ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged
    FileChanged DirectoryAdded MessageDisplay PreSkillShellCommand
""".split()  # noqa: SIM905
_HELPERS = ("subagent", "teammate", "workflow")  # of its background tasks, those that are agents
_LONGEST_CALL = 600_000  # milliseconds
_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def _file_edit(event: HookEvent, path: str) -> FileEdit:
    given = event.payload["tool_input"]
    original = text_at(event.payload, "tool_response", "originalFile")
    if event.subject == "Write":
        return protocol.whole_file(event, path, text_at(given, "content"), original)
    old, new = text_at(given, "old_string"), text_at(given, "new_string")
    return protocol.replacement(event, path, old, new, original, bool(given.get("replace_all")))


def _read_tool_call(event: HookEvent) -> None:
    tool, given = event.payload.get("tool_name"), event.payload.get("tool_input")
    if tool in ("Edit", "Write") and (path := text_at(given, "file_path")):
        event.edits = [_file_edit(event, path)]
    elif tool == "NotebookEdit" and (path := text_at(given, "notebook_path")):
        event.edits, event.kind_of_tool = [_file_edit(event, path)], "Edit"
    elif tool in _SHELLS:
        event.command, event.kind_of_tool = text_at(given, "command"), "Bash"
        if tool == "PowerShell":  # There a backslash separates folders, and escapes nothing.
            event.command = event.command.replace("\\", "/")
    elif tool in _SCHEDULERS:
        event.schedules, event.kind_of_tool = text_at(given, "prompt"), "Bash"
    elif tool == "Agent":
        event.launches = text_at(given, "subagent_type")
        event.launch_prompt = text_at(given, "prompt")
    elif tool == "SendMessage":
        event.message_to = text_at(given, "to")
    elif tool == "SubagentHandback":
        event.hands_back = text_at(given, "message")


def _passed_on(event: str, replies: "Sequence[Reply]") -> "Payload | str":
    """The answer to an event that means nothing to gatework itself."""
    reply, output = protocol.merged(replies), protocol.answer(event, replies)
    specific = {key: value for one in replies for key, value in (one.specific or {}).items()}
    if event == "PermissionRequest" and reply.refuse:
        specific["decision"] = {"behavior": "deny", "message": reply.refuse}
    if specific:
        return output | {"hookSpecificOutput": specific | {"hookEventName": event}}
    return output or reply.context  # Such as the path that WorktreeCreate must print.


def _user_folder() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def read_status_line(payload: "Payload") -> tuple[str, str, int | None]:
    """The folder, the session, and the percentage of its context that is used."""
    window = payload.get("context_window")
    used = window.get("used_percentage") if isinstance(window, dict) else None
    return (
        text_at(payload, "workspace", "current_dir") or text_at(payload, "cwd") or ".",
        text_at(payload, "session_id"),
        int(used) if isinstance(used, int | float) and 0 <= used <= 100 else None,
    )


class Claude(Agent):
    name, title, program = "claude", "Claude Code", "claude"
    session_variables = ("CLAUDE_CODE_SESSION_ID",)
    folder = ".claude"
    settings_file = ".claude/settings.json"
    local_settings_file = ".claude/settings.local.json"
    skills_folder, subagents_folder = ".claude/skills", ".claude/agents"
    reviewer_file, reads_reviewer_role = f".claude/agents/{REVIEWER}.md", True
    worktrees_folder = ".claude/worktrees"  # where it may work in another checkout without asking
    headless_arguments = ("--print", "--verbose", "--output-format", "stream-json")
    reviewer_command = "claude --print --tools Read,Grep,Glob"
    reports_cost = can_be_woken = True
    one_shot_words, serving_words = ("-p", "--print"), ("--input-format", "--sdk-url")

    def skill_file(self, name: str) -> str:
        return f"{self.skills_folder}/{name}/SKILL.md"

    def read_event(self, payload: "Payload") -> HookEvent | None:
        name = text_at(payload, "hook_event_name")
        if name not in EVENTS and name not in OTHER_EVENTS:
            return None
        event = protocol.read(payload, name)
        event.is_typed = (
            event.is_typed
            and text_at(payload, "source") in _TYPED_SOURCES
            and not event.prompt.lstrip().startswith("<task-notification>")
        )
        event.has_helpers_at_work = any(
            text_at(task, "status") in ("running", "pending")
            and (text_at(task, "type") in _HELPERS or text_at(task, "agent_type"))
            for task in objects_at(payload, "background_tasks")
        )
        if name == "FileChanged":
            event.subject = os.path.basename(text_at(payload, "file_path"))
        if name in EVENTS:
            _read_tool_call(event)
        return event

    def answer(self, event: HookEvent, replies: "Sequence[Reply]") -> "Sequence[Payload | str]":
        if event.name in OTHER_EVENTS:
            return [_passed_on(event.name, replies)]
        return [protocol.answer(event.name, replies)]

    def guest(self, payload: "Payload") -> str | None:
        # Copilot CLI loads Claude Code's settings. It sets this for hooks only, not in its shell.
        return "copilot" if "COPILOT_PROJECT_DIR" in os.environ and "timestamp" in payload else None

    def relaunch(self, event: HookEvent, title: str, prompt: str, kind: str) -> "Payload":
        given = event.payload["tool_input"]
        kept = {key: given[key] for key in ("run_in_background",) if key in given}
        return kept | {"subagent_type": kind, "description": title, "prompt": prompt}

    def with_more_time(self, event: HookEvent) -> "Payload | None":
        given = event.payload["tool_input"]
        if event.subject != "Bash" or given.get("timeout") or given.get("run_in_background"):
            return None
        return {**given, "timeout": _LONGEST_CALL}

    def registrations(self, event: str, matcher: str, *, built_in: bool) -> list[tuple[str, str]]:
        names = matcher.split("|")
        built_in = built_in and all(name.isidentifier() for name in names)
        if built_in and "Bash" in names:
            names += (*_SHELLS, *_SCHEDULERS) if event == "PreToolUse" else _SHELLS
        if built_in and "Edit" in names:
            names.append("NotebookEdit")
        return [(event, "|".join(names))]

    def sample(self, event: str, session: str, cwd: str) -> "Payload":
        return protocol.sample(event, session, cwd)

    def permission_rule(self, command: str) -> str | None:
        return f"Bash({command} *)"

    def is_sandboxed(self, root: str, event: HookEvent) -> bool:
        from gatework.agents import claude_sandbox

        # The client's project folder stays behind when the agent enters a worktree.
        return claude_sandbox.is_in_transcript(event.transcript) or any(
            claude_sandbox.is_in_settings(self, folder, _user_folder())
            for folder in {self.project_folder() or root, root}
        )

    def has_own_command(self, root: str, name: str) -> bool:
        texts = (
            protocol.text_of(f"{folder}/{file}")
            for folder in (f"{root}/{self.folder}", _user_folder())
            for file in (f"skills/{name}/SKILL.md", f"commands/{name}.md")
        )
        return any(text and "gatework" not in text for text in texts)

    def client_process(self) -> int:
        return process_in("CLAUDE_PID")

    def project_folder(self) -> str | None:
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def context_tokens(self, transcript: str) -> int | None:
        # The format is the client's own: skip what does not fit.
        for line in protocol.last_lines(transcript):
            if b'"usage"' not in line and b'"compact_boundary"' not in line:
                continue
            try:
                entry = json.loads(line)
                if entry.get("subtype") == "compact_boundary":
                    return 0
                tokens = sum(int(entry["message"]["usage"].get(key) or 0) for key in _TOKENS)
            except (ValueError, TypeError, KeyError, AttributeError):
                continue
            if tokens and not entry.get("isSidechain"):  # An API error is logged with no tokens.
                return tokens
        return None

    def read_headless(self, line: "Payload", report: SessionReport) -> None:
        for part in objects_at(line, "message", "content"):
            if part.get("type") == "tool_use":
                report.doing = call_in_brief(text_at(part, "name"), part.get("input"))
        if text_at(line, "rate_limit_info", "status") == "rejected":
            ends = line["rate_limit_info"].get("resetsAt")
            report.limit_ends = ends if isinstance(ends, int | float) else None
        if line.get("type") == "assistant":  # An API error comes as a message with its kind.
            report.not_logged_in = line.get("error") == "authentication_failed"
            report.over_usage_limit = line.get("error") in ("rate_limit", "billing_error")
        elif line.get("type") == "result":
            cost = line.get("total_cost_usd")
            report.cost = cost if isinstance(cost, int | float) else None
            report.last_message = text_at(line, "result")
            report.error = report.last_message if line.get("is_error") else ""
            report.denied += (
                call_in_brief(text_at(denial, "tool_name"), denial.get("tool_input"))
                for denial in objects_at(line, "permission_denials")
            )

    def hook_environment(self, root: str) -> dict[str, str]:
        return {"CLAUDE_PROJECT_DIR": root}


AGENT = Claude()
