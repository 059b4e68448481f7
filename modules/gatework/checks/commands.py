"""Checks that run a command. gatework runs it itself, and takes nobody's word for the result."""

import contextlib
import copy
import math
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from gatework.checks import Context, Mode, Result, command_results, jobs
from gatework.checks.result import FAIL, PASS
from gatework.config.registry import Folder
from gatework.running import result_store, runner
from gatework.running.result_store import Job, Suite
from gatework.support import files, layout, prose
from gatework.support.errors import did_you_mean
from gatework.work import sessions
from gatework.work.checklist import proof_of
from gatework.work.item import Item

COMMAND_CHECKS = ("command", "tests")
NO_TEST_COMMAND = "no test_command is set in gatework.yaml"
_TIMEOUT = 1800


def write_log(file: Path, lines: Iterable[str]) -> None:
    """A local log of what a command printed. A committed reason points to it."""
    files.write(file, "".join(f"{prose.printable(line)}\n" for line in lines), sync=False)


def keep_in_log(item: Item, gate: str, lines: Sequence[str]) -> list[str]:
    """Write the lines where git never sees them. Returns what may be committed in their place."""
    if not lines:
        return []
    place = ("logs", item.id, re.sub(r"[^\w.-]", "-", gate[:100]) + ".log")
    with contextlib.suppress(OSError):  # The screen has the lines too.
        write_log(item.project.state_path(*place), lines)
        return [f"The rest is in {layout.STATE}/{'/'.join(place)}, which is not committed."]
    return []


def _run(ctx: Context, job: Job) -> runner.Ran:
    """It has no result if the caller can wait no longer."""
    project, code = ctx.project, ctx.tree()
    runner.stop_if_outdated(project, job, code)
    if ctx.only_nearest:
        return runner.run_nearest(project, job, code, ctx.stop)
    if ctx.schedule:
        return runner.run(project, job, code=code, stop=ctx.stop)
    if ctx.at_stop and sessions.in_sandbox(project):  # There the agent's `check` does Stop's work.
        early, _ = runner.run_nearest(project, job, code, bool)
        if early and early.kinds:
            result_store.add(project, job, early := early._replace(stopped_early=True))
            return runner.Ran(early)
    if not ctx.caller.has_call_timeout:
        return runner.run(project, job)
    deadline = sessions.call_deadline(project, ctx.caller, ctx.started)
    can_detach, stop = not sessions.in_sandbox(project), sessions.end_of(project, ctx.caller)
    return runner.Ran(runner.run_detached(project, job, deadline, can_detach=can_detach, stop=stop))


def short(command: str) -> str:
    return prose.clip(prose.one_line(command), 120)


def _without_a_run(ctx: Context, job: Job, shown: str) -> Result | None:
    project = ctx.project
    if runner.is_running(project, job):
        return command_results.still_running(shown)
    if ctx.shows_failures:
        last = result_store.find(project, job, job.digest(project, ctx.tree()))
        return command_results.of(ctx, job, last, shown) if last and not last.passed else None
    return None


def _result(ctx: Context, run: str, make_job: Callable[[], Job]) -> Result:
    shown = short(
        (run if "{arg}" in run else f"{run} {{arg}}").replace("{arg}", ctx.argument or "")
    )
    waits = Result.unrun(f"`{shown}` runs on `advance`, `check` or `close-work`")
    if ctx.mode is Mode.HOOK:
        return waits
    ctx.prepare()
    project, job = ctx.project, make_job()
    if jobs.FILES in run and not job.files:
        return Result.does_not_apply()
    if result_store.has_ever_passed(project, job) and (
        earlier := result_store.find_pass(project, job, job.digest(project, ctx.tree()))
    ):
        return command_results.passed(ctx, job, earlier, shown, "passed earlier on the same code")
    if ctx.any_run_since < math.inf:
        digest = job.digest(project, ctx.tree())
        if recent := result_store.find(project, job._replace(since=ctx.any_run_since), digest):
            return command_results.of(ctx, jobs.ready_to_run(ctx, job), recent, shown)
    if ctx.mode is Mode.LOOK:
        return _without_a_run(ctx, job, shown) or waits
    job = jobs.ready_to_run(ctx, job)
    with ctx.busy(shown):
        result, code = _run(ctx, job)
    ctx.code_changed(code)
    if ctx.only_nearest:
        return command_results.of_nearest(ctx, job, result, shown)
    if result is None:
        return command_results.still_running(shown)
    if job.about and not job.args:  # Other work may begin on this code, and ask how it went.
        result_store.add(project, job._replace(about=""), result)
    return command_results.of(ctx, job, result, shown)


def command(
    ctx: Context,
    *,
    run: str,
    timeout: float = _TIMEOUT,
    paths: list[str] | None = None,
    cache: bool = True,
    cwd: Folder = ".",
) -> Result:
    """A bash command exits 0. A pass holds until the code, or the part in `paths`, changes."""

    def job() -> Job:
        return jobs.of_gate(ctx, run, timeout, paths or [], cwd)._replace(reusable=cache)

    return _result(ctx, run, job)


def _with_names(ctx: Context, job: Job, report: str) -> Job:
    """A deliverable's own proof is taken as it ends, with no test excused."""
    return job if job.args else job._replace(suite=Suite(report, ctx.config.settings.quarantine))


def tests(
    ctx: Context,
    *,
    run: str = "",
    timeout: float = _TIMEOUT,
    paths: list[str] | None = None,
    skip_unchanged: str = "",
    cwd: Folder = ".",
    report: str = "",
) -> Result:
    """`run`, or else `test_command`, passes. Each test that fails is new, known or flaky.

    An item whose ID matches `skip_unchanged` may have changed no code.
    """
    settings = ctx.config.settings
    if not run:
        run = settings.command_at_stop if ctx.at_stop else settings.test_command
        report = report or settings.test_report
    if not run:
        if ctx.argument is not None:
            return Result.error(NO_TEST_COMMAND)
        if ctx.config.has_tests:
            return Result.ok("each package has a gate of its own")
        return Result.ok(NO_TEST_COMMAND)._replace(warns=True)
    is_named = ctx.has_item and fnmatchcase(ctx.item.id, skip_unchanged.upper())
    if is_named and ctx.argument is None and ctx.changes and not ctx.changes.every_path:
        return Result.ok("not run: no code changed")

    def job() -> Job:
        return _with_names(ctx, jobs.of_gate(ctx, run, timeout, paths or [], cwd), report)

    return _result(ctx, run, job)


def last_test_result(ctx: Context) -> Result:
    """How `test_command` last ended on the code as it stands. In LOOK mode it runs nothing.

    It is for a screen: the output is among its details.
    """
    ctx = copy.copy(ctx)
    ctx.within = ["tests_pass"]  # Its runs are stored as that gate's.
    if not ctx.config.settings.test_command:
        return Result.pending(NO_TEST_COMMAND)
    found = tests(ctx)
    return found._replace(details=found.shown, output=())


def proofs(ctx: Context) -> Result:
    """Each deliverable's `proof: GATE ARG` passes."""
    runnable = [n for n, gate in ctx.config.gates.items() if gate.get("check") in COMMAND_CHECKS]
    unmet: dict[int, Result] = {}
    details, passed = [], []
    for number, box in enumerate(ctx.item.deliverables, 1):
        readings = (box._replace(text=text) for text in ctx.item.outline.readings(box))
        if (proof := next(filter(None, map(proof_of, readings)), None)) is None:
            continue
        gate, argument = proof
        if gate in runnable:
            ctx.argument = argument
            found = ctx.evaluate(gate)
            ctx.argument = None
        else:
            found = Result.error(f"'{gate}' is no command gate{did_you_mean(gate, runnable)}")
        if found.result == PASS:
            passed.append(f"{number}. {found.by}")
        else:
            unmet[number] = found
            details += [f"{ctx.item.place(box.line)}  {number}. {found.summary}", *found.details]
    if any(found.result == FAIL for found in unmet.values()):
        output = [
            f"{number}. {text}" if len(unmet) > 1 else text
            for number, found in unmet.items()
            for text in found.output
        ]
        say = Result.error if any(found.crashed for found in unmet.values()) else Result.fail
        return say("a deliverable's proof fails", details, output)
    if details:
        return Result.unrun("a deliverable's proof has not passed yet")._replace(details=details)
    return Result.ok(by="; ".join(passed))
