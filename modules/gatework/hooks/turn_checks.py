"""Having `checks_pass` evaluated at Stop, and waiting for it no longer than a person should."""

import time

from gatework.checks import Context, Mode, Result
from gatework.checks.result import PENDING
from gatework.config.model import CHECKS_PASS
from gatework.config.project import Project
from gatework.engine import gates
from gatework.engine.gates import Line
from gatework.evidence.session_change import Turn
from gatework.git import file_kinds
from gatework.git.change import Change
from gatework.git.versions import NEW, OLD, Versions, may_touch_inline_tests
from gatework.hooks import send_backs
from gatework.hooks.call import Call
from gatework.hooks.send_backs import Facts
from gatework.running import activity
from gatework.service import background_check, change_checks, outcomes
from gatework.service.background_check import Progress
from gatework.support import layout
from gatework.work import scoreboard, sessions
from gatework.work.session_state import Unchecked

_LONGEST_WAIT = 540  # seconds; a client gives up on a hook soon after
_TIME_TO_ANSWER = 0.5  # seconds; the hook's own start and end are a part of the wait
_MOST_FILES = 10
_BROKE_OFF = "it broke off, or the code changed under it"


def facts_of(call: Call, unchecked: Unchecked, progress: Progress) -> Facts:
    """Also of checks that have not got far, or have broken off."""
    found = list(progress.outcomes)
    runs_on = not progress.is_complete and background_check.is_running(call.project, call.session)
    if not progress.is_complete and not any(one.line.found.running for one in found):
        cause = progress.fault or _BROKE_OFF
        result = Result.pending(cause)._replace(running=runs_on)
        found.append(outcomes.of(Line("the checks", result)))
    return Facts(
        found,
        changed_only_tests=unchecked.only_tests,
        shares_the_checkout=bool(sessions.others_live(call.project, call.session)),
        runs_on=runs_on,
    )


def has_early_failure(call: Call, progress: Progress) -> bool:
    """Whether the nearest tests have shown one that the agent has not been sent back for."""
    early = [one for one in progress.outcomes if one.line.found.running and one.marks()]
    sent_for = sessions.state_of(call.project, call.session).sent_for if early else {}
    return bool(send_backs.due(Facts(early), sent_for))


def _changed_only_tests(project: Project, turn: Turn) -> bool:
    paths = list(filter(file_kinds.of(project).is_code, turn.changed))
    before = {path: turn.before.files.get(path) for path in paths}
    change = Change(turn.moment.commit, paths, [], [], before=before)
    if not (all(before.values()) and may_touch_inline_tests(project, change)):
        return not paths
    both = map(Versions(project, turn.now, change).sources, paths)
    return all(one and one[OLD].code == one[NEW].code for one in both)


def _note_change(call: Call, turn: Turn | None) -> Unchecked:
    changed = turn.changed if turn else []
    only_tests = turn is None or _changed_only_tests(call.project, turn)
    with sessions.editing(call.project, call.session) as state:
        since = state.turn.since / 1e9 if state.turn else time.time()
        found = state.unchecked or Unchecked(since=since, only_tests=True, files=[])
        found.only_tests = found.only_tests and only_tests
        found.files = list(dict.fromkeys([*changed, *found.files]))[:_MOST_FILES]
        found.began = time.time() if changed else found.began
        found.is_left, state.unchecked = False, found
    return found


def _context(call: Call, turn: Turn | None, mode: Mode) -> Context:
    ctx = change_checks.of_session(call.project, call.caller, mode, turn)
    ctx.code_changed(turn.now if turn else None)
    return ctx


def _in_sandbox(call: Call, turn: Turn | None, unchecked: Unchecked) -> Facts:
    """This hook runs outside the sandbox, so it must run none of the project's code."""
    ctx = _context(call, turn, Mode.LOOK)
    ctx.any_run_since = unchecked.since
    report = gates.evaluate(ctx, [CHECKS_PASS], asking=False)
    code = background_check.digest_of(call.project, ctx.tree())
    is_unrun = any(line.found.result == PENDING for line in report.lines)
    facts = facts_of(call, unchecked, Progress(change_checks.outcomes_of(ctx, report), code))
    return facts._replace(unrun_code=code if is_unrun else "")


def _in_background(call: Call, turn: Turn | None, unchecked: Unchecked, began: float) -> Facts:
    project, session, rules = call.project, call.session, call.project.config.thresholds.stop
    is_joined = background_check.is_running(project, session)
    if not is_joined or background_check.progress(project, session).is_complete:
        ctx = _context(call, turn, Mode.CHECK)
        if not (project.root / layout.EDITED).exists():  # Nothing was done since the last run.
            ctx.any_run_since = unchecked.since
        background_check.begin(ctx)
    is_one_shot = call.is_one_shot
    deadline = began + (_LONGEST_WAIT if is_one_shot else rules.wait - _TIME_TO_ANSWER)

    def is_enough(progress: Progress) -> bool:
        own = (one for one in activity.under_way(project) if one.process == progress.process)
        needs = 0 if is_one_shot else max((one.seconds_left for one in own), default=0)
        return time.monotonic() + max(0, needs) > deadline or has_early_failure(call, progress)

    facts = facts_of(call, unchecked, background_check.follow(project, session, is_enough))
    if rules.background:
        return facts
    background_check.end(project, session)
    return facts._replace(runs_on=False)


def made(call: Call, turn: Turn | None, began: float) -> Facts:
    """What the checks show of the session's change. `began` is when the person began to wait."""
    unchecked = _note_change(call, turn)
    if call.is_sandboxed:
        facts = _in_sandbox(call, turn, unchecked)
    else:
        facts = _in_background(call, turn, unchecked, began)
    with sessions.editing(call.project, call.session) as state:
        unchecked.is_running, state.unchecked = facts.runs_on, unchecked
        is_first = bool(state.turn and not state.turn.checked)
        if state.turn:
            state.turn.checked = True
    scoreboard.note_check(call.project, time.monotonic() - began, is_first_of_its_turn=is_first)
    return facts


def let_turn_end(call: Call, facts: Facts) -> None:
    """What has not run to its end stays due."""
    is_unended = any(one.line.found.result == PENDING for one in facts.outcomes)
    with sessions.editing(call.project, call.session) as state:
        if state.unchecked and is_unended and not facts.unrun_code:
            state.unchecked.is_left = True
        else:
            state.unchecked = None
