"""The reminders of thresholds.yaml. Each comes once, and again after it cleared or a compaction."""

from gatework.agents.interface import Reply
from gatework.config import registry
from gatework.hooks import relevance
from gatework.hooks.call import Call
from gatework.hooks.relevance import CONTEXT
from gatework.work import claims, index, links, sessions
from gatework.work.session_state import SessionState


def _context(call: Call, state: SessionState) -> dict[str, str]:
    limits = call.project.config.thresholds
    used = relevance.context_used(state, call.agent, call.event, limits.context_window)
    if used is None:  # Not knowing clears nothing.
        return {CONTEXT: ""} if CONTEXT in state.reminded else {}
    if not 0 < limits.context_percent <= used:
        return {}
    said = f"{min(used, 100):.0f}% of the context is used. To save what a later session needs:"
    return {CONTEXT: f"{said} gatework run checkpoint"}


def _work(call: Call) -> dict[str, str]:
    due = {
        f"stale {item.id}": f"{item.id} has not moved for {days} days."
        for item in claims.held(call.project, call.session)
        if (days := links.stale_days(call.project, index.summarise(item)))
    }
    reminders = registry.every(call.project.config, "reminder")
    return due | {name: line for name, find in reminders.items() if (line := find(call.project))}


def _reset_at_start(call: Call) -> None:
    """The status line's figure is from before this start, and compaction drops what we said."""
    with sessions.editing(call.project, call.session) as state:
        state.context = None
        if call.event.after_compaction:
            state.reminded = []


def handle(call: Call) -> Reply | None:
    if call.event.name == "SessionStart":
        _reset_at_start(call)
        return None
    known = sessions.state_of(call.project, call.session)
    governed = bool(known.held or known.worked)
    at_prompt = call.event.name == "UserPromptSubmit"
    if call.event.subagent or not (governed or at_prompt):
        return None
    # Between prompts only the context is looked at: it alone cannot wait.
    due = _context(call, known) | (_work(call) if governed and at_prompt else {})
    with sessions.editing(call.project, call.session) as state:
        if call.event.context_window:
            state.context_window = call.event.context_window
        given = state.reminded
        unexamined = [] if at_prompt else [key for key in given if key != CONTEXT]
        state.reminded = sorted([*unexamined, *due])
    text = "\n".join(f"gatework: {line}" for key, line in due.items() if line and key not in given)
    # An agent that never took up an item is left alone; its user may still want to know.
    return Reply(context=text) if governed else Reply(message=text)
