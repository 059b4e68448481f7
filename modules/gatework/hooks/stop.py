"""Stop: send back an agent that leaves its work unfinished; then tell the person the truth."""

from gatework.agents.interface import Reply
from gatework.evidence import ledgers
from gatework.hooks import turns
from gatework.hooks.call import Call
from gatework.support import layout
from gatework.work import claims, sessions, store
from gatework.work.session_state import SessionState


def _mark_as_agent_work(call: Call, state: SessionState) -> list[str]:
    """Boxes that a script ticked during the turn are the agent's word, and need a review."""
    lines = []
    for row in turns.ticked_unseen(call, state):
        with call.project.lock():
            item = store.load(call.project, row)
            if not (ledger := ledgers.read(item)).agent:
                ledgers.add_agent(item, ledger, call.caller)
                ledgers.save(item, ledger)
                lines.append(f"{item.id} gained ticks in this turn, so it needs a review to close.")
    return lines


def _in_checkout(call: Call) -> Reply:
    """A refusal, or what to tell the person about this checkout."""
    state = sessions.state_of(call.project, call.session)
    turn, items = turns.current(call, state), claims.held(call.project, call.session)
    changed = bool(turn and turn.changed)
    reply = Reply()
    if items:
        from gatework.hooks import stop_with_item

        # Outside git, to have used a tool is all that is known.
        worked = changed or bool(state.ticked or (state.turn and turn is None))
        reply = stop_with_item.judge(call, items, worked=worked)
    elif state.govern == "all" and state.turn and (changed or turn is None):
        from gatework.hooks import stop_without_item

        reply = stop_without_item.judge(call, turn)
    if reply.refuse:
        return reply
    lines = _mark_as_agent_work(call, state)
    turns.end(call, changed=changed)
    with sessions.editing(call.project, call.session) as state:
        lines, state.for_person = [*state.for_person, *lines, reply.message], []
    return Reply(message=" ".join(filter(None, lines)))


def handle(call: Call) -> Reply | None:
    state = sessions.state_of(call.project, call.session)
    running = call.event.running_subagents
    is_reviewing = any(kind.endswith(layout.REVIEWER) for kind in running)
    if call.event.plan_mode or is_reviewing or (running and not state.held):
        return None  # The turn stays open, and is judged when the work has come to rest.
    calls, messages = [call], list[str]()
    if state.worktrees:
        from gatework.service import checkouts

        others = checkouts.others(call.project)
        calls += (call._replace(project=p) for p in others if sessions.is_known(p, call.session))
    for reply in map(_in_checkout, calls):
        if reply.refuse:
            reply.message = " ".join(messages)
            return reply
        messages += filter(None, [reply.message])
    return Reply(message=f"gatework: {' '.join(messages)}") if messages else None
