"""A team's own handler: a command that reads the payload and answers as a Claude Code hook does."""

from __future__ import annotations

import json

from gatework.config.model import Table
from gatework.hooks.concern import text_at
from gatework.hooks.protocol import Call, Reply
from gatework.support import shell


def handle(call: Call, entry: Table) -> Reply | None:
    name, timeout = entry.get("name") or entry["command"], entry.get("timeout", 30)
    done = shell.run(
        entry["command"], call.project.root, timeout, stdin=json.dumps(call.payload), apart=True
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
    own = said.get("hookSpecificOutput")
    own = own if isinstance(own, dict) else {}
    decision = own.get("permissionDecision") or said.get("decision")
    reason = (
        text_at(own, "permissionDecisionReason") or text_at(said, "reason") or f"{name} says so."
    )
    return Reply(
        text_at(own, "additionalContext"),
        text_at(said, "systemMessage"),
        reason if decision in ("deny", "block") else "",
        reason if decision == "ask" else "",
        own["updatedInput"] if isinstance(own.get("updatedInput"), dict) else None,
    )
