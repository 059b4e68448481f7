"""The tests of a session that holds no item: what Stop runs, and `gatework check` with no ID."""

from __future__ import annotations

import time
from contextlib import nullcontext

from gatework.checks import Result, commands
from gatework.checks.commands import NO_TEST_COMMAND
from gatework.checks.context import Busy
from gatework.config.project import Project
from gatework.engine.gates import Line, Report
from gatework.git import tree
from gatework.running.result_store import Job
from gatework.service import afresh
from gatework.work import sessions
from gatework.work.sessions import Caller


def command_for(project: Project, session: str | None) -> str:
    """As it stood when the session began, so that an agent gains nothing by changing it."""
    fixed = sessions.state_of(project, session).stop_command if session else ""
    return fixed or project.config.settings.command_at_stop


def check(project: Project, caller: Caller, busy: Busy = nullcontext) -> Report:
    def evaluate(since: float) -> Report:
        found = _run(project, caller, busy, since)
        return Report(found.result, [Line("tests", found)])

    return afresh.checked(project, caller, "tests", evaluate)


def _run(project: Project, caller: Caller, busy: Busy, since: float) -> Result:
    command, started = command_for(project, caller.session), time.monotonic()
    if not command:
        return Result.ok(NO_TEST_COMMAND)._replace(warns=True)
    tests, shown = Job(command, since=since), commands.short(command)
    with busy(command):
        outcome = commands.run_for(project, tests, caller, tree.read(project), started)
    if outcome is None:
        return commands.still_running(shown)
    if outcome.passed:
        return Result.ok(f"`{shown}`")
    found = commands.failure(tests, outcome, shown)
    if outcome.could_not_start:
        advice = "Install what it needs, or name another command: gatework init --test-command CMD"
        return found._replace(details=[advice])
    return found
