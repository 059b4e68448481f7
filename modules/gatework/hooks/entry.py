"""`gatework-hook`: read one payload, answer it, and exit 0. Only `--wake` may exit with 2.

This runs on every tool call. Until `relevance` says that a handler is needed, import nothing slow.
"""

import gc
import json
import os
import sys
import time

from gatework import agents
from gatework.agents.interface import Agent, HookEvent, Reply
from gatework.hooks import relevance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gatework.agents.interface import Payload


def _warning(agent: Agent, text: str) -> "Sequence[Payload | str]":
    return agent.answer(HookEvent({}), [Reply(message=text)])


def _payload() -> "Payload":
    try:
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8", "replace").lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return payload if isinstance(payload, dict) else {}


def _answer(agent: Agent, payload: "Payload", from_plugin: bool) -> "Sequence[Payload | str]":
    event = agent.read_event(payload)
    if event is None:
        return _warning(agent, "gatework: a hook's payload was empty, cut off or unknown.")
    root = relevance.root_of(agent, event)
    if root is None or not event.name:
        return []
    if event.is_typed and agent.repeats_refusals and relevance.repeats_refusal(root, event):
        event.is_typed = False
    output: Sequence[Payload | str] = []
    if relevance.needs_handlers(root, agent, event):
        gc.disable()  # The process is over before a collection could pay for itself.
        from gatework.hooks import dispatch

        output = agent.answer(event, dispatch.replies_to(root, agent, event, from_plugin))
    if event.is_typed and event.session:
        relevance.keep_prompt(root, event)
    return output


def _wake_if_need_be(agent: Agent, payload: "Payload") -> None:
    """The client does not wait for this hook, and wakes the agent if it exits with 2."""
    started, event = time.time(), agent.read_event(payload) if agent.can_be_woken else None
    root = relevance.root_of(agent, event) if event else None
    if event and root and relevance.may_leave_checks(root, event):
        from gatework.hooks import dispatch

        if reason := dispatch.reason_to_wake(root, agent, event, started):
            sys.stderr.buffer.write(reason.encode("utf-8", "replace"))
            sys.stderr.flush()
            os._exit(2)


def main() -> None:
    if sys.stdin is None or sys.stdin.isatty() or {"-h", "--help"} & set(sys.argv):
        print("gatework-hook reads one hook payload on stdin. See `gatework init`.")
        return
    named = sys.argv[sys.argv.index("--agent") + 1 :][:1] if "--agent" in sys.argv else []
    agent: Agent = agents.DEFAULT
    try:
        host = agent = agents.named(named[0]) if named else agent
        payload, from_plugin = _payload(), "--plugin" in sys.argv
        if guest := host.guest(payload):
            agent = agents.named(guest)
        # Where a client runs two copies of the hook, the one that `init` gave it answers.
        is_second_copy = (from_plugin and relevance.project_has_hooks(host)) or (
            agent is not host and relevance.project_has_hooks(agent)
        )
        only_wakes = "--wake" in sys.argv
        if only_wakes and not is_second_copy:
            _wake_if_need_be(agent, payload)
        output = [] if is_second_copy or only_wakes else _answer(agent, payload, from_plugin)
    except Exception as error:  # A fault here must never lock the session.
        cause = getattr(error, "message", None) or f"{type(error).__name__}: {error}"
        fix = getattr(error, "fix", "Run `gatework doctor`.")
        output = _warning(agent, f"gatework warning: {cause[:1500]}\n{fix[:300]}")
    lines = (
        ln if isinstance(ln, str) else json.dumps(ln, ensure_ascii=False) for ln in output if ln
    )
    text = "\n".join(lines)
    sys.stdout.buffer.write(text.encode("utf-8", "replace"))
    sys.stdout.flush()
    os._exit(0)  # On every tool call, tidying the interpreter away would cost a tenth more.
