"""Stop: send back an agent that leaves its work unfinished; then tell the person the truth."""

from __future__ import annotations

from gatework.agents.interface import Reply
from gatework.hooks import turns
from gatework.hooks.call import Call
from gatework.support import layout
from gatework.work import claims, sessions


def _mark_as_agent_work(call: Call, state: sessions.State) -> list[str]:
    """Boxes that a script ticked during the turn are the agent's word, and need a review."""
    lines = []
    for row in turns.ticked_unseen(call, state):
        from gatework.evidence import ledgers
        from gatework.work import store

        with call.project.lock():
            item = store.load(call.project, row)
            if not (ledger := ledgers.read(item)).get("agent"):
                ledgers.save(item, ledgers.with_agent(item, ledger, call.caller))
                lines.append(f"{item.id} gained ticks in this turn, so it needs a review to close.")
    return lines


def _in_checkout(call: Call) -> Reply:
    """A refusal, or what to tell the person about this checkout."""
    state = sessions.read(call.project, call.session) or {}
    turn, items = turns.current(call, state), claims.held(call.project, call.session)
    changed = bool(turn and turn.changed)
    reply = Reply()
    if items:
        from gatework.hooks import stop_with_item

        # Outside git, to have used a tool is all that is known.
        worked = changed or bool(state.get("ticked") or ("turn" in state and turn is None))
        reply = stop_with_item.judge(call, items, worked=worked)
    elif state.get("govern") == "all" and "turn" in state and (changed or turn is None):
        from gatework.hooks import stop_without_item

        reply = stop_without_item.judge(call, turn)
    if reply.refuse:
        return reply
    lines = _mark_as_agent_work(call, state)
    turns.end(call, changed=changed)
    with sessions.editing(call.project, call.session) as state:
        lines = [*state.pop("for_person", []), *lines, reply.message]
    return Reply(message=" ".join(filter(None, lines)))


def handle(call: Call) -> Reply | None:
    state = sessions.read(call.project, call.session) or {}
    running = call.event.running_subagents
    is_reviewing = any(kind.endswith(layout.REVIEWER) for kind in running)
    if call.event.plan_mode or is_reviewing or (running and not state.get("items")):
        return None  # The turn stays open, and is judged when the work has come to rest.
    calls, messages = [call], list[str]()
    if state.get("worktrees"):
        from gatework.service import checkouts

        others = checkouts.others(call.project)
        calls += (call._replace(project=p) for p in others if sessions.read(p, call.session))
    for reply in map(_in_checkout, calls):
        if reply.refuse:
            reply.message = " ".join(messages)
            return reply
        messages += filter(None, [reply.message])
    return Reply(message=f"gatework: {' '.join(messages)}") if messages else None
