"""Stop: after a turn that did some work, have it judged; then tell the person the truth."""

import time
from collections.abc import Sequence

from gatework.agents.interface import Reply
from gatework.evidence import ledgers, session_change, session_rules
from gatework.hooks import turns
from gatework.hooks.call import Call
from gatework.work import claims, sessions, store
from gatework.work.session_state import SessionState

_NO_GIT = "not checked: without git, gatework cannot tell what a session changed"


def _mark_as_agent_work(call: Call, state: SessionState) -> None:
    """Boxes that a script ticked during the turn are the agent's word, and need a review."""
    for row in turns.ticked_unseen(call, state):
        with call.project.lock():
            item = store.load(call.project, row)
            if not (ledger := ledgers.read(item)).agent:
                ledgers.add_agent(item, ledger, call.caller)
                ledgers.save(item, ledger)
                said = f"{item.id} gained ticks in this turn, so it needs a review to close"
                sessions.tell_person(
                    call.project, call.session, [said, f"{item.id} needs a review"]
                )


def _in_checkout(call: Call, main: Call, began: float) -> str | list[Sequence[str]]:
    """A refusal, or the parts of the person's line that are about this checkout."""
    project, state = call.project, sessions.state_of(call.project, call.session)
    turn, items = (
        session_change.current_turn(project, call.session),
        claims.held(project, call.session),
    )
    is_governed = bool(items) or project.config.settings.govern == "all"
    # After a send-back, even a turn whose changes were all taken back has news.
    has_news = turn and (turn.changed or (state.turn and state.turn.checked))
    is_left_over = state.unchecked and project.config.thresholds.stop.background
    is_due = is_governed and (has_news or is_left_over)
    checks: list[Sequence[str]] = []
    standing: list[Sequence[str]] = []
    if items or is_due:
        from gatework.hooks import turn_checks
        from gatework.hooks.judgement import Judgement

        facts = turn_checks.made(call, turn, began) if is_due else None
        # Outside git, to have used a tool is all that is known.
        judged = Judgement(call, facts, items, changed=bool(turn.changed if turn else state.turn))
        if refusal := judged.send_back(main):
            return refusal
        if facts:
            turn_checks.let_turn_end(call, facts)
        checks, standing = judged.of_checks(), judged.of_items()
    _mark_as_agent_work(call, state)
    turns.end(call, turn)
    with sessions.editing(project, call.session) as now:
        if is_governed and state.turn and turn is None and not now.told_of_no_git:
            checks, now.told_of_no_git = [[_NO_GIT]], True
        news, now.to_tell = now.to_tell, []
    return [*checks, *news, *standing]


def handle(call: Call) -> Reply | None:
    if call.event.plan_mode or call.event.has_helpers_at_work:
        return None  # The turn stays open, and is judged when the work has come to rest.
    calls, parts, began = [call], list[Sequence[str]](), time.monotonic()
    if sessions.state_of(call.project, call.session).worktrees:
        from gatework.service import checkouts

        others = (p for p in checkouts.others(call.project) if sessions.is_known(p, call.session))
        calls += (call._replace(project=session_rules.applied(p, call.session)) for p in others)
    reply = Reply()
    for one in calls:
        if isinstance(found := _in_checkout(one, call, began), str):
            reply.refuse = found
            break
        parts += found
    if parts:
        from gatework.service import person_line

        reply.message = person_line.fitted(parts)
    return reply
