"""What the clients' hooks have in common. Claude Code began the protocol, and the others vary it.

The hook imports this on every tool call: keep it to `json` and `os`.
"""

import json
import os

from gatework.agents.interface import FileEdit, HookEvent, Reply, text_at
from gatework.support.layout import REVIEWER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from gatework.agents.interface import Payload

MOST = 10_000  # characters in an answer; Claude Code cuts anything longer, and does not say so
_CUT = "\n… [cut] …\n"
_TAKES_CONTEXT = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
)
_SUBJECTS = (
    "tool_name",
    "source",
    "trigger",
    "reason",
    "notification_type",
    "error",
    "error_type",
    "load_reason",
    "mcp_server_name",
    "command_name",
)
_TAIL_BYTES = 512 * 1024


def read(payload: "Payload", name: str) -> HookEvent:
    """The event of that name, with all but what its tool call does."""
    event = HookEvent(payload)
    event.name = name
    event.session, event.cwd = text_at(payload, "session_id"), text_at(payload, "cwd")
    event.transcript = text_at(payload, "transcript_path")
    event.subagent = text_at(payload, "agent_id")
    event.subagent_type = text_at(payload, "agent_type")
    if name.startswith("Subagent"):
        event.subject = event.subagent_type
    else:
        event.subject = next(filter(None, (text_at(payload, key) for key in _SUBJECTS)), "")
    window = payload.get("context_window")
    size = window.get("context_window_size") if isinstance(window, dict) else None
    event.context_window = size if isinstance(size, int) and size > 1 else 0
    event.after_clear = payload.get("source") == "clear"
    event.after_compaction = payload.get("source") == "compact"
    event.plan_mode = payload.get("permission_mode") == "plan"
    event.prompt = text_at(payload, "prompt")
    event.is_typed = name == "UserPromptSubmit" and not event.subagent
    event.last_message = text_at(payload, "last_assistant_message")
    event.worker = event.subagent or text_at(payload, "teammate_name")
    event.was_sent_back = bool(payload.get("stop_hook_active"))
    return event


def whole_file(event: HookEvent, path: str, text: str, original: str = "") -> FileEdit:
    """`original` is the file's text before the edit, if the payload has it."""
    return FileEdit(os.path.join(event.cwd, path), lambda _: text, lambda _: original)


def replacement(
    event: HookEvent, path: str, old: str, new: str, original: str = "", everywhere: bool = False
) -> FileEdit:
    def apply(before: str) -> str:
        before, sought, put = (text.replace("\r\n", "\n") for text in (before, old, new))
        return before.replace(sought, put, -1 if everywhere else 1)

    def undo(after: str) -> str:
        return original or (after.replace(new, old, 1) if new else "")

    return FileEdit(os.path.join(event.cwd, path), apply, undo)


def merged(replies: "Sequence[Reply]", room: int = MOST, *, can_ask: bool = True) -> Reply:
    """Several replies as one, with each text cut to `room`. The strictest decision wins.

    Where the client cannot ask a person, a question is a refusal.
    """

    def joined(field: str) -> str:
        text = "\n".join(filter(None, (getattr(reply, field) for reply in replies)))
        # The end stays, since the next command stands there.
        return text if len(text) <= room else text[: room * 3 // 4] + _CUT + text[-room // 4 :]

    one = Reply(context=joined("context"), message=joined("message"), halt=joined("halt"))
    one.refuse = joined("refuse") or ("" if can_ask else joined("ask"))
    if not one.refuse:
        one.ask = joined("ask")
        one.allow = "" if one.ask else joined("allow")
        one.input = next((reply.input for reply in reversed(replies) if reply.input), None)
    return one


def general_keys(reply: Reply) -> "Payload":
    """The part of an answer that is the same for every event."""
    output: Payload = {"systemMessage": reply.message} if reply.message else {}
    return output | ({"continue": False, "stopReason": reply.halt} if reply.halt else {})


def _without_input(event: str, reply: Reply) -> "Payload":
    output, own = general_keys(reply), {}
    decisions = {"deny": reply.refuse, "ask": reply.ask, "allow": reply.allow}
    decision = next((name for name, reason in decisions.items() if reason), None)
    if event == "PreToolUse" and decision:
        own = {"permissionDecision": decision, "permissionDecisionReason": decisions[decision]}
    elif reply.refuse:
        output |= {"decision": "block", "reason": reply.refuse}
    if event in _TAKES_CONTEXT and reply.context:
        own["additionalContext"] = reply.context
    if own:
        output["hookSpecificOutput"] = {"hookEventName": event} | own
    return output


def answer(event: str, replies: "Sequence[Reply]") -> "Payload":
    """In Claude Code's shape, and within its limit."""
    room = MOST
    found = _without_input(event, reply := merged(replies))
    while room >= 500 and len(json.dumps(found, ensure_ascii=False)) > MOST:
        room = room * 9 // 10
        found = _without_input(event, merged(replies, room))
    if reply.input:  # The limit does not cover it.
        own = found.setdefault("hookSpecificOutput", {"hookEventName": event})
        own["updatedInput"] = reply.input
    return found


def read_answer(said: "Payload", name: str) -> Reply:
    """The reverse, for what a team's own handler with that name printed."""
    own = said.get("hookSpecificOutput")
    own = own if isinstance(own, dict) else {}
    decision = own.get("permissionDecision") or said.get("decision")
    reason = text_at(own, "permissionDecisionReason") or text_at(said, "reason")
    reason = reason or f"{name} says so."
    halts = said.get("continue") is False
    return Reply(
        context=text_at(own, "additionalContext"),
        message=text_at(said, "systemMessage"),
        refuse=reason if decision in ("deny", "block") else "",
        ask=reason if decision == "ask" else "",
        allow=reason if decision in ("allow", "approve") else "",
        halt=(text_at(said, "stopReason") or f"{name} stopped the agent.") if halts else "",
        specific=own,
        input=own["updatedInput"] if isinstance(own.get("updatedInput"), dict) else None,
    )


def own_matcher(matcher: str, tools: "Mapping[str, str]") -> str | None:
    """A matcher of Claude Code's tool names, in those of a client whose `tools` map to them.

    Empty for every tool. None if it names only tools that the client lacks.
    """
    names = matcher.split("|")
    if not all(name.isidentifier() for name in names):
        return ""  # An expression is tried in the hook, on the names that it was written for.
    known = {*tools.values(), "Write", "SendMessage", "SubagentHandback"}
    found = [own for own, usual in tools.items() if usual in names]
    return "|".join([*found, *(name for name in names if name not in known)]) or None


def sample(event: str, session: str, cwd: str) -> "Payload":
    payload: Payload = {"session_id": session, "cwd": cwd, "hook_event_name": event}
    if "ToolUse" in event:
        payload |= {"tool_name": "Bash", "tool_input": {"command": "gatework status"}}
    elif event.startswith("Subagent"):
        payload |= {"agent_id": "doctor", "agent_type": REVIEWER}
    elif event == "SessionStart":
        payload["source"] = "startup"
    elif event == "UserPromptSubmit":
        payload["prompt"] = "Hello"
    return payload


def text_of(path: str) -> str:
    """Empty if the file cannot be read."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(1 << 20)
    except (OSError, ValueError):
        return ""


def last_lines(path: str, most: int = _TAIL_BYTES) -> "Iterator[bytes]":
    """The lines in the file's last `most` bytes, the last first."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - most))
        tail = file.read()
    end = len(tail)
    while end > 0:
        start = tail.rfind(b"\n", 0, end)
        yield tail[start + 1 : end]
        end = start


def last_entries(path: str, word: bytes, most: int = _TAIL_BYTES) -> "Iterator[Payload]":
    """The objects of a transcript in JSON lines that hold `word`, the last first."""
    for line in last_lines(path, most):
        try:
            entry = json.loads(line) if word in line else None
        except (ValueError, RecursionError):
            continue  # The format is the client's own: skip what does not fit.
        if isinstance(entry, dict):
            yield entry
