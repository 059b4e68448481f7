"""The checks that run on after a Stop: ending them for the agent, and telling what came of them."""

import time
from pathlib import Path

from gatework.agents.interface import HookEvent, Reply
from gatework.config.project import Project
from gatework.git import tree
from gatework.hooks import send_backs, shell_words, turn_checks
from gatework.hooks.call import Call
from gatework.hooks.judgement import Judgement
from gatework.service import background_check, person_line
from gatework.service.background_check import Progress
from gatework.support import layout, locks
from gatework.work import sessions

_TIME_TO_START = 5  # seconds, for the hook that answers the same Stop
_GATEWORKS_OWN = (["gatework"], ["just", "close-work"], ["sleep"], ["cd"], ["head"], ["tail"])


def _may_disturb(project: Project, event: HookEvent) -> bool:
    """gatework's own commands join a run, and the work items are no part of the code."""
    if event.command is None:
        return any(not Path(edit.path).is_relative_to(project.work) for edit in event.edits)
    commands = ([shell_words.program(w[0]), *w[1:]] for w in shell_words.commands(event.command))
    return not all(any(words[: len(own)] == own for own in _GATEWORKS_OWN) for words in commands)


def _judged(call: Call, progress: Progress) -> Judgement | None:
    """None if the code has changed since. The next Stop then begins the checks again."""
    project, unchecked = call.project, sessions.state_of(call.project, call.session).unchecked
    if unchecked is None or not progress.outcomes:
        return None
    if progress.is_complete and progress.code != background_check.digest_of(
        project, tree.read(project)
    ):
        return None
    return Judgement(call, turn_checks.facts_of(call, unchecked, progress))


def _told(call: Call, progress: Progress) -> Reply | None:
    """A failure stays due, so that the next Stop sends the agent back for it."""
    judged = _judged(call, progress) if progress.is_complete else None
    with sessions.editing(call.project, call.session) as state:
        if not (state.unchecked and state.unchecked.is_running):
            return None  # Another hook has told it meanwhile.
        is_due = judged is None or bool(send_backs.due(judged.facts, state.sent_for))
        was_left = state.unchecked.is_left
        state.unchecked.is_running = state.unchecked.is_left = False
        state.unchecked = state.unchecked if is_due or not was_left else None
    if judged is None or not was_left:  # The turn goes on, and its Stop will tell.
        return None
    context = "\n".join(judged.about_checks()) if is_due else ""
    return Reply(context=context, message=person_line.fitted(judged.of_checks()))


def attend(call: Call) -> Reply | None:
    """At a prompt or before a tool call, while the session has such checks."""
    project, session = call.project, call.session
    must_give_way = call.event.name == "PreToolUse" and _may_disturb(project, call.event)
    is_running = background_check.is_running(project, session)  # First: it reports before it ends.
    progress = background_check.progress(project, session)
    if is_running and not (must_give_way or progress.is_complete):
        return None
    reply = _told(call, progress)
    background_check.end(project, session)
    return reply


def _wait_for_stop(call: Call, started: float) -> None:
    """The client starts both Stop hooks at once. The other one decides whether the turn ends."""
    lock = Path(layout.stop_lock(str(call.project.root), call.session))
    while True:
        has_begun = sum(layout.signature(str(lock))[:1]) / 1e9 >= started
        if (has_begun or time.time() > started + _TIME_TO_START) and not locks.is_locked(lock):
            return
        time.sleep(0.05)


def reason_to_wake(call: Call, started: float) -> str:
    """Wait for the checks that this Stop leaves running. Empty if they give no cause."""
    project, session = call.project, call.session

    def is_left() -> bool:
        unchecked = sessions.state_of(project, session).unchecked
        return bool(unchecked and unchecked.is_running and unchecked.is_left)

    def is_enough(progress: Progress) -> bool:
        time.sleep(0.1)  # Nobody waits for this.
        return not is_left() or turn_checks.has_early_failure(call, progress)

    _wait_for_stop(call, started)
    while is_left():
        progress = background_check.follow(project, session, is_enough)
        judged = _judged(call, progress)
        with locks.locked(Path(layout.stop_lock(str(project.root), session)), timeout=600):
            if judged and is_left() and (reason := judged.send_back(call)):
                send_backs.is_allowed(call, counting=True)
                with sessions.editing(project, session) as state:
                    assert state.unchecked
                    state.unchecked.is_left = False
                return reason
        if progress.is_complete or not background_check.is_running(project, session):
            break
        time.sleep(1)
    return ""
