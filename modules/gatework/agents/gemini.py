"""Gemini CLI: its payloads, replies, variables and files.

The hook imports this on every tool call: keep it to `json` and `os`.
"""

import json
import os

from gatework.agents import protocol
from gatework.agents.interface import (
    Agent,
    FileEdit,
    HookEvent,
    Reply,
    SessionReport,
    call_in_brief,
    text_at,
)
from gatework.support.layout import REVIEWER, ancestors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gatework.agents.interface import Payload

_TRUST, _TRUSTED_FOLDERS = "GEMINI_CLI_TRUST_WORKSPACE", ".gemini/trustedFolders.json"
_EVENTS = {
    "SessionStart": "SessionStart",
    "BeforeAgent": "UserPromptSubmit",
    "BeforeTool": "PreToolUse",
    "AfterTool": "PostToolUse",
    "AfterAgent": "Stop",
    "SessionEnd": "SessionEnd",
    "Notification": "Notification",
}
# PreCompress comes before every request, whether or not anything is compressed.
_UNUSED = ("PreCompress", "BeforeModel", "AfterModel", "BeforeToolSelection")
_TOOLS = {
    "run_shell_command": "Bash",
    "replace": "Edit",
    "write_file": "Write",
    "invoke_agent": "Agent",
}
_TAKES_CONTEXT = ("SessionStart", "BeforeAgent", "AfterTool")
# A project's own subagent is unknown until a person accepts it, which no headless session can.
# So the built-in one reviews, and a prompt that starts with the reviewer's name marks the call.
_SUBAGENT = "generalist"


def _replacement(event: HookEvent, path: str, original: str) -> FileEdit:
    given = event.payload["tool_input"]
    old, new = text_at(given, "old_string"), text_at(given, "new_string")
    exact = protocol.replacement(event, path, old, new, original, bool(given.get("allow_multiple")))

    def apply(before: str) -> str:
        """Failing an exact match, Gemini takes one that differs in white space."""
        import re

        if old in before.replace("\r\n", "\n") or not old.strip():
            return exact.apply(before)
        loosely = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", old)))
        return re.sub(loosely, lambda _: new.strip(), before, count=1)

    return FileEdit(exact.path, apply, exact.undo)


def _subagents_result(payload: "Payload") -> str:
    result = text_at(payload, "tool_response", "returnDisplay", "result")
    try:
        return text_at(json.loads(result), "response") or result
    except (ValueError, RecursionError):
        return result


def _read_tool_call(event: HookEvent) -> None:
    given = event.payload.get("tool_input")
    event.subject, path = _TOOLS.get(event.subject, event.subject), text_at(given, "file_path")
    original = text_at(event.payload, "tool_response", "returnDisplay", "originalContent")
    if event.subject == "Bash":
        event.command = text_at(given, "command")
        if folder := text_at(given, "dir_path"):
            event.cwd = os.path.normpath(os.path.join(event.cwd, folder))
    elif event.subject == "Write" and path:
        event.edits = [protocol.whole_file(event, path, text_at(given, "content"), original)]
    elif event.subject == "Edit" and path:
        event.edits = [_replacement(event, path, original)]
    elif event.subject == "Agent" and text_at(given, "prompt").lstrip().startswith(REVIEWER):
        if event.name == "PreToolUse":
            event.launches, event.launch_prompt = REVIEWER, text_at(given, "prompt")
        else:  # There are no events for subagents, but the call's end has the result.
            event.name, event.subagent = "SubagentStop", text_at(event.payload, "timestamp")
            event.subject = event.subagent_type = REVIEWER
            event.last_message = _subagents_result(event.payload)


class Gemini(Agent):
    name, title, program = "gemini", "Gemini CLI", "gemini"
    shell_signs = ("GEMINI_CLI",)
    folder, settings_file, settings_take_comments = ".gemini", ".gemini/settings.json", True
    skills_folder = ".agents/skills"
    hook_limit = 600_000  # milliseconds
    denies_if_a_hook_fails = repeats_refusals = True
    first_step = "Gemini CLI runs a project's hooks only in a folder that a person has trusted."
    one_shot_words, serving_words = ("-p", "--prompt"), ("--acp", "--experimental-acp")
    headless_arguments = ("--output-format", "stream-json")
    reviewer_command = "gemini --approval-mode default"  # Headless, that leaves tools that read.

    def read_event(self, payload: "Payload") -> HookEvent | None:
        own_name = text_at(payload, "hook_event_name")
        if (name := _EVENTS.get(own_name)) is None:
            return HookEvent(payload) if own_name in _UNUSED else None
        event = protocol.read(payload, name)
        if event.prompt.startswith("<hook_context>"):  # Headless, SessionStart's answer is there.
            event.prompt = event.prompt.partition("</hook_context>")[2].lstrip()
        if "ToolUse" in name:
            _read_tool_call(event)
        return event

    def answer(self, event: HookEvent, replies: "Sequence[Reply]") -> "list[Payload]":
        reply = protocol.merged(replies, can_ask=False)  # Headless, `ask` hangs the client.
        name, output = text_at(event.payload, "hook_event_name"), protocol.general_keys(reply)
        own: Payload = {"tool_input": reply.input} if reply.input else {}
        if reply.refuse:
            output |= {"decision": "deny", "reason": reply.refuse}
        elif reply.allow:
            output["decision"] = "allow"
        if reply.context and name in _TAKES_CONTEXT:
            own["additionalContext"] = reply.context
        return [output | ({"hookSpecificOutput": {"hookEventName": name} | own} if own else {})]

    def how_to_review(self, request: str) -> str:
        return f'Invoke the {_SUBAGENT} subagent with the prompt "{REVIEWER} {request}".'

    def relaunch(self, event: HookEvent, title: str, prompt: str, kind: str) -> "Payload":
        return {"agent_name": _SUBAGENT, "prompt": f"{REVIEWER}\n\n{prompt}"}

    def project_folder(self) -> str | None:
        return os.environ.get("GEMINI_PROJECT_DIR")

    def registrations(self, event: str, matcher: str, *, built_in: bool) -> list[tuple[str, str]]:
        if event == "SubagentStop" and built_in:
            return [("AfterTool", "invoke_agent")]
        own = protocol.own_matcher(matcher, _TOOLS) if "ToolUse" in event else ""
        return [(name, own) for name in _EVENTS if _EVENTS[name] == event and own is not None]

    def switches_hooks_off(self, settings: "Payload") -> str | None:
        config = settings.get("hooksConfig")
        is_off = isinstance(config, dict) and config.get("enabled") is False
        return "hooksConfig.enabled" if is_off else None

    def sample(self, event: str, session: str, cwd: str) -> "Payload":
        payload = protocol.sample(_EVENTS.get(event, event), session, cwd)
        tool = {"tool_name": "run_shell_command"} if "tool_name" in payload else {}
        return payload | tool | {"hook_event_name": event}

    def hook_environment(self, root: str) -> dict[str, str]:
        return {"GEMINI_PROJECT_DIR": root}

    def trust_for_worktrees(self, root: str) -> dict[str, str]:
        """It trusts by path alone, and the longest rule that covers a folder decides."""
        home = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
        file = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or f"{home}/{_TRUSTED_FOLDERS}"
        try:
            rules = dict(json.loads(protocol.text_of(file)))
        except (ValueError, TypeError):
            return {}
        for path in sorted(rules, key=len, reverse=True):
            folder = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
            if os.path.realpath(folder) in ancestors(root):
                is_trusted = rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
                return {_TRUST: os.environ.get(_TRUST, "true")} if is_trusted else {}
        return {}

    def read_headless(self, line: "Payload", report: SessionReport) -> None:
        kind = line.get("type")
        if kind == "message" and line.get("role") == "assistant":
            report.last_message = (report.last_message + text_at(line, "content"))[-10_000:]
        elif kind == "tool_use":
            report.last_message = ""
            report.doing = call_in_brief(text_at(line, "tool_name"), line.get("parameters"))
        elif text_at(line, "error", "type") in ("tool_not_registered", "policy_violation"):
            report.denied.append(report.doing)  # Headless, a tool that would ask is not there.
        elif kind == "result" and line.get("status") == "error":  # The cause is in words only.
            report.error = text_at(line, "error", "message")
            said = report.error.lower()
            report.not_logged_in = any(word in said for word in ("unauthenticated", "api key"))
            report.over_usage_limit = any(word in said for word in ("quota", "resource_exhausted"))


AGENT = Gemini()
