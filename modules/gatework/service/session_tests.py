"""The tests of a session that holds no item: what Stop runs, and `gatework check` with no ID."""

from __future__ import annotations

import time
from contextlib import nullcontext

from gatework.checks import Result, job
from gatework.checks.commands import NO_TEST_COMMAND
from gatework.checks.context import Busy
from gatework.checks.job import Job
from gatework.config.project import Project
from gatework.engine.gates import Line, Report
from gatework.git import tree
from gatework.service import afresh
from gatework.support import prose
from gatework.work import sessions
from gatework.work.sessions import Caller

_TIMEOUT = 1800  # seconds


def command_for(project: Project, session: str | None) -> str:
    """As it stood when the session began, so that an agent gains nothing by changing it."""
    fixed = sessions.state_of(project, session).stop_command if session else ""
    return fixed or project.config.settings.command_at_stop


def job_for(command: str, timeout: float = _TIMEOUT) -> Job:
    return Job(command, [], timeout, [], {})


def shown(command: str) -> str:
    return f"`{prose.clip(prose.one_line(command), 120)}`"


def check(project: Project, caller: Caller, busy: Busy = nullcontext) -> Report:
    def evaluate(since: float) -> Report:
        found = _run(project, caller, busy, since)
        return Report(found.result, [Line("tests", found)])

    return afresh.checked(project, caller, "tests", evaluate)


def _run(project: Project, caller: Caller, busy: Busy, since: float) -> Result:
    command, started = command_for(project, caller.session), time.monotonic()
    if not command:
        return Result.ok(NO_TEST_COMMAND)._replace(warns=True)
    tests = job_for(command)._replace(since=since)
    with busy(command):
        job.stop_if_outdated(project, tests, tree.read(project))
        if caller.is_agent:
            outcome = job.run_for_agent(project, tests, job.agent_deadline(project.config, started))
        else:
            outcome = job.run(project, tests)
    if outcome is None:
        said = f"{shown(command)} is still running; the same call again collects it"
        return Result.pending(said)._replace(running=True)
    if outcome.passed:
        return Result.ok(shown(command))
    found = outcome.failure(tests, shown(command))
    if outcome.could_not_start:
        advice = "Install what it needs, or name another command: gatework init --test-command CMD"
        return found._replace(details=[advice])
    return found
