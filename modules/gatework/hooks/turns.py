"""Following a session's turns: where each began, what it changed, and who changed the gates.

A turn begins with its first edit or shell call, and lasts until the agent is let stop. One with
neither costs nothing.
"""

import time
from typing import NamedTuple

from gatework.evidence import gate_config
from gatework.git import change, history, tree
from gatework.git.command import Git
from gatework.hooks import relevance, shell_words
from gatework.hooks.call import Call
from gatework.support import cache, files, stamps
from gatework.support.hashing import fingerprint
from gatework.work import index, sessions
from gatework.work.index import Row
from gatework.work.item import FILE
from gatework.work.session_state import SessionState, TurnStart


class Turn(NamedTuple):
    changed: list[str]  # the files that this session changed in it
    base: str | None  # the commit that it began on
    before: tree.Tree  # the code as it was then
    now: tree.Tree


def _snapshot_name(call: Call) -> str:
    return f"turns/{fingerprint(call.session)}"


def fix_rules(call: Call) -> None:
    """At a session's start. What it is held to stays, whatever it then does to the config."""
    config = call.project.config
    with sessions.editing(call.project, call.session) as state:
        if not call.event.after_compaction or state.govern is None:
            state.govern = config.settings.govern
            state.stop_command = config.settings.command_at_stop


def begin(call: Call, *, state_was_lost: bool) -> None:
    project, git = call.project, Git(call.project.root)
    since = time.time_ns() - 20_000_000  # The clock that stamps files lags a little.
    turn = TurnStart(since=since)
    if tree.in_git(project):
        turn.moment, code = history.now(git), tree.read(project)
        turn.moves, known = history.count_moves(git), dict(code.files)
        if call.event.name != "PreToolUse":  # We come late: the edit has been made.
            if state_was_lost and call.event.command:  # As by `git clean`: any file may be new.
                known.clear()
            for edit in call.event.edits:
                known.pop(project.relative(edit.path), None)
        cache.save(str(project.root), _snapshot_name(call), known)
    turn.ticks = {row.path: row.done for row in index.items(project) if row.done}
    with sessions.editing(project, call.session) as state:
        state.turn = turn
        if turn.moment and not state.held:
            state.began = state.began or turn.moment


def current(call: Call, state: SessionState) -> Turn | None:
    """None if the session has used no edit or shell tool since it last stopped, and outside git."""
    project, start = call.project, state.turn
    if start is None or start.moment is None:
        return None
    saved = cache.load(str(project.root), _snapshot_name(call))
    before, now = (
        tree.Tree(saved if isinstance(saved, dict) else {}, frozenset()),
        tree.read(project),
    )
    found = change.of_turn(project, start.moment, start.moves, before, now)
    return Turn(found.own, found.base, before, now)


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


def end(call: Call, *, changed: bool) -> None:
    with sessions.editing(call.project, call.session) as state:
        if not changed and state.turn and state.began == state.turn.moment:
            state.began = None  # It has changed nothing yet.
        state.turn, state.ticked = None, False
    files.remove(call.project.state / "cache" / _snapshot_name(call))


def _is_own_edit(call: Call, path: str) -> bool:
    """Whether the change to that file is the doing of the tool call that has just ended."""
    event = call.event
    if not event.name.startswith("PostToolUse"):
        return False
    if event.command is None:
        return any(call.project.relative(edit.path) == path for edit in event.edits)
    return any(words[0] != "git" for words in shell_words.commands(event.command))


def watch_gate_config(call: Call, paths: list[str]) -> None:
    """Keep what each file was before this session changed it, for the item that it takes later."""
    project = call.project
    marks = relevance.signatures(str(project.root), paths)
    with sessions.editing(project, call.session) as state:
        if state.config_marks == marks:
            return
        now, was = gate_config.fingerprints(project), state.config
        state.config_marks, state.config = marks, now
        state.config_before = before = dict(state.config_before)
        for path in {path for path, _ in now.items() ^ was.items()} if was is not None else ():
            if _is_own_edit(call, path):
                before.setdefault(path, was.get(path) if was else None)
            else:
                before.pop(path, None)
