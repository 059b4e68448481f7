"""UserPromptSubmit: the reminders of thresholds.yaml, each once in a session."""

from __future__ import annotations

from gatework.hooks.protocol import Call, Reply
from gatework.work import claims, index, links, sessions


def handle(call: Call) -> Reply:
    due = {
        f"stale {item.id}": f"gatework: {item.id} has not moved for {days} days."
        for item in claims.held(call.project, call.session)
        if (days := links.stale_days(call.project, index.summarise(item)))
    }
    with sessions.editing(call.project, call.session) as state:
        fresh = [key for key in due if key not in state.get("reminded", [])]
        if fresh:
            state["reminded"] = [*state.get("reminded", []), *fresh]
    return Reply("\n".join(due[key] for key in fresh))
