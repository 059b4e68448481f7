"""What a handler is given and returns, and how that is put to Claude Code."""

import json
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.hooks.concern import text_at
from gatework.work.sessions import Caller

MOST = 10_000  # Claude Code cuts anything longer, and does not say so
_CUT = "\n… [cut] …\n"
_TAKES_CONTEXT = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
)


class Call(NamedTuple):
    project: Project
    payload: dict[str, Any]

    def text(self, *keys: str) -> str:
        return text_at(self.payload, *keys)

    @property
    def event(self) -> str:
        return self.text("hook_event_name")

    @property
    def session(self) -> str:
        return self.text("session_id")

    @property
    def caller(self) -> Caller:
        return Caller(self.session)


class Reply(NamedTuple):
    context: str = ""  # for the model
    message: str = ""  # for the person
    refuse: str = ""  # denies a tool call, or sends back an agent that stops; the model is told
    ask: str = ""  # the person decides about the tool call
    input: dict[str, Any] | None = None  # replaces the tool call's


def _output(event: str, replies: list[Reply], room: int) -> dict[str, object]:
    def fitted(text: str) -> str:
        # The end stays, since the next command stands there.
        return text if len(text) <= room else text[: room * 3 // 4] + _CUT + text[-room // 4 :]

    def joined(field: str) -> str:
        return fitted("\n".join(filter(None, (getattr(reply, field) for reply in replies))))

    output: dict[str, object] = {}
    own: dict[str, object] = {}
    refusal, question = joined("refuse"), joined("ask")
    if event == "PreToolUse" and (refusal or question):
        own["permissionDecision"] = "deny" if refusal else "ask"
        own["permissionDecisionReason"] = refusal or question
    elif refusal:
        output |= {"decision": "block", "reason": refusal}
    for reply in replies:
        if reply.input and not refusal:
            own["updatedInput"] = {
                k: fitted(v) if k == "prompt" else v for k, v in reply.input.items()
            }
    if event in _TAKES_CONTEXT and joined("context"):
        own["additionalContext"] = joined("context")
    if joined("message"):
        output["systemMessage"] = joined("message")
    return output | ({"hookSpecificOutput": {"hookEventName": event} | own} if own else {})


def output(event: str, replies: list[Reply]) -> dict[str, object]:
    """All the handlers' replies as one answer, within Claude Code's limit."""
    room = MOST
    while True:
        found = _output(event, replies, room)
        if room < 500 or len(json.dumps(found, ensure_ascii=False)) <= MOST:
            return found
        room = room * 9 // 10
