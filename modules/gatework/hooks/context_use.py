"""How much of a session's context is used. The hook imports this on every call: keep it light."""

from gatework.agents.interface import Agent, HookEvent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KEY = "context"  # in a session's state: the status line's figure, and the reminder's name
WINDOW = "context_window"  # there too: the size that a payload last gave, since few give it


def percent(state: "dict[str, Any]", agent: Agent, event: HookEvent, window: int) -> float | None:
    """The status line's figure, or else the transcript's. None if neither tells."""
    if isinstance(saved := state.get(KEY), int | float):
        return saved
    tokens = agent.context_tokens(event.transcript)
    return (
        None
        if tokens is None
        else 100 * tokens / (event.context_window or state.get(WINDOW) or window)
    )


def crossed_threshold(
    state: "dict[str, Any]", agent: Agent, event: HookEvent, limits: "dict[str, Any]"
) -> bool:
    """Whether the use has crossed the threshold, either way, since the hooks last took note."""
    if not limits["context_percent"] or event.subagent:  # A subagent has its own context.
        return False
    if event.context_window and event.context_window != state.get(WINDOW):
        return True  # It must be noted.
    used = percent(state, agent, event, limits["context_window"])
    reminded = KEY in state.get("reminded", [])
    return used is not None and (used >= limits["context_percent"]) != reminded
