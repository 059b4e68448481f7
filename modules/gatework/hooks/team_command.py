"""A team's own handler: a command that reads the payload and answers as a Claude Code hook does."""

from __future__ import annotations

import json

from gatework import agents
from gatework.agents import protocol
from gatework.agents.interface import Reply
from gatework.config.model import Table
from gatework.hooks.call import Call
from gatework.support import shell


def _payload(call: Call) -> Table:
    """Another client's payload gets Claude Code's names, so that one handler serves them all."""
    event, payload = call.event, call.event.payload
    if call.agent is agents.DEFAULT:
        return payload
    usual: Table = {"agent": call.agent.name, "hook_event_name": event.name}
    usual |= {"session_id": event.session} | (
        {"tool_name": event.subject} if "ToolUse" in event.name else {}
    )
    if event.edits:
        given = payload.get("tool_input")
        given = given if isinstance(given, dict) else {"command": given}
        usual["tool_input"] = given | {"file_path": event.edits[0].path}
        usual["files"] = [edit.path for edit in event.edits]
    return payload | usual


def handle(call: Call, entry: Table) -> Reply | None:
    name, timeout = entry.get("name") or entry["command"], entry.get("timeout", 30)
    done = shell.run(
        entry["command"],
        call.project.root,
        timeout,
        stdin=json.dumps(_payload(call)),
        apart=True,
    )
    if done.code == 2:
        return Reply(refuse=done.err.strip() or f"{name} refused.")
    if done.code != 0:
        cause = f"timed out after {timeout} s" if done.code is None else f"exited with {done.code}"
        return Reply(message="\n".join([f"gatework warning: {name} {cause}.", *done.tail(5)]))
    try:
        said = json.loads(done.out)
    except ValueError:
        said = None
    if not isinstance(said, dict):
        return Reply(context=done.out.strip())
    return protocol.read_answer(said, name)
