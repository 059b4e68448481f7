"""Following a session's turns: when each begins and ends, and who changed the config meanwhile.

A turn with no edit and no shell call costs nothing.
"""

import os
import time
from functools import partial

from gatework.evidence import session_change, session_rules
from gatework.evidence.session_change import Turn
from gatework.git import change, history, tree, uncommitted
from gatework.git.command import Git
from gatework.hooks import relevance
from gatework.hooks.call import Call
from gatework.support import layout, stamps
from gatework.work import index, sessions
from gatework.work.index import Row
from gatework.work.item import FILE
from gatework.work.session_state import SessionState, TurnStart


def fix_rules(call: Call) -> None:
    """At a session's start. What it is held to stays, also when it is compacted or resumed."""
    session_rules.fix(call.project, call.session, is_new_here=call.event.name != "SessionStart")
    with sessions.editing(call.project, call.session) as state:
        state.has_rules = True
    sessions.remove_old_files(call.project, uncommitted.FOLDER, layout.REPORTS)


def begin(call: Call, *, state_was_lost: bool) -> None:
    project, event, git = call.project, call.event, Git(call.project.root)
    since = time.time_ns() - 20_000_000  # The clock that stamps files lags a little.
    turn = TurnStart(since=since)
    if tree.in_git(project):
        turn.moment, turn.moves = history.now(git), history.count_moves(git)
        edited: list[str] | None = []
        if event.name != "PreToolUse":  # We come late: the edit has been made.
            edited = [project.relative(edit.path) for edit in event.edits]
            edited = [path for path in edited if not os.path.isabs(path)]
            if state_was_lost and event.command:  # As by `git clean`.
                edited = None
        session_change.begin_turn(project, call.session, edited)
    turn.ticks = {row.path: row.done for row in index.items(project) if row.done}
    with sessions.editing(project, call.session) as state:
        state.turn = turn
        if turn.moment and not state.held:
            state.began = state.began or turn.moment


def ticked_unseen(call: Call, state: SessionState) -> list[Row]:
    """Open items that gained ticks in this turn, in some way that no hook could follow."""
    project, turn = call.project, state.turn
    taken = stamps.take(project.active, FILE) if turn else {}
    if not turn or all(stamp[0] < turn.since for stamp in taken.values()):
        return []
    found = [
        row
        for row in index.items(project)
        if not row.is_closed
        and row.done > turn.ticks.get(row.path, 0)
        and not sessions.ticked_by_person_since(project, row.id, turn.since)
    ]
    if found and turn.moment:
        own = change.touched_here(Git(project.root), turn.moment, turn.moves)
        return [row for row in found if row.path in own]
    return found


def end(call: Call, turn: Turn | None) -> None:
    session_change.end_turn(call.project, call.session, turn)
    with sessions.editing(call.project, call.session) as state:
        if not (turn and turn.changed) and state.turn and state.began == state.turn.moment:
            state.began = None  # It has changed nothing yet.
        state.turn, state.worked_on = None, []


def _is_own_edit(call: Call, turn: TurnStart | None, path: str) -> bool:
    """Whether that file changed while the agent was at work, and not by a pull or a checkout."""
    event, git = call.event, Git(call.project.root)
    if turn is None:
        is_edited = any(call.project.relative(edit.path) == path for edit in event.edits)
        return event.name.startswith("PostToolUse") and (is_edited or event.command is not None)
    if event.is_typed or event.name == "SessionStart":  # The person broke the turn off.
        return False
    if turn.moment is None or git.head() == turn.moment.commit:
        return True
    return path in change.touched_here(git, turn.moment, turn.moves)


def watch_config(call: Call, paths: list[str]) -> None:
    project, state = call.project, sessions.state_of(call.project, call.session)
    if (marks := relevance.signatures(str(project.root), paths)) != state.config_marks:
        session_rules.follow(project, call.session, partial(_is_own_edit, call, state.turn))
        with sessions.editing(project, call.session) as state:
            state.config_marks = marks
