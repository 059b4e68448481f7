"""Checks that run a command. gatework runs it itself, and takes nobody's word for the result."""

from __future__ import annotations

import os
import re
import time
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from gatework.checks import Context, Mode, Result, check
from gatework.checks.result import FAIL, PASS
from gatework.support import prose
from gatework.support.errors import did_you_mean

if TYPE_CHECKING:
    from gatework.checks.job import Job, Outcome

# The argument reaches the script as a parameter, never as text. This form is right both inside
# and outside double quotes, and vanishes when there is no argument.
_ARGUMENT = '${1+"$1"}'
RUNNING = "is still running"
_COMMAND_CHECKS = ("command", "tests")


@check
def command(
    ctx: Context,
    *,
    run: str,
    timeout: float = 1800,
    paths: list[str] | None = None,
    cache: bool = True,
) -> Result:
    """A bash command exits 0. A pass holds until the code, or the part in `paths`, changes."""
    shown = (run if "{arg}" in run else f"{run} {{arg}}").replace("{arg}", ctx.argument or "")
    shown = prose.clip(prose.one_line(shown), 120)
    waits = Result.pending(f"`{shown}` runs on `advance`, `check` or `close-work`")
    if ctx.mode is Mode.HOOK:
        return waits
    from gatework.checks import job as jobs

    job = _job(ctx, run, timeout, paths or [], cache)
    ctx.prepare()
    passes = jobs.passes(ctx.project, job)
    if passes and job.digest(ctx.project, ctx.tree()) in passes:
        return Result.ok("passed earlier on the same code", by=f"command: {shown}")
    running = Result.pending(f"`{shown}` {RUNNING}; the same call again collects it")
    if ctx.mode is Mode.LOOK:
        return running if jobs.is_running(ctx.project, job) else waits
    with ctx.busy(shown):
        outcome = _await(ctx, job) if ctx.caller.is_agent else jobs.run(ctx.project, job)
    ctx.code_changed()
    if outcome is None:
        return running
    if outcome.code is None:
        return Result.fail(f"`{shown}` timed out after {timeout:g} s", outcome.tail)
    if outcome.code:
        return Result.fail(f"`{shown}` exited with {outcome.code}", outcome.tail)
    if outcome.unsettled:
        return Result.fail(
            f"`{shown}` passed twice, but each time these changed: {prose.some(outcome.unsettled)}",
            ["A pass is about code that stands still. Git should ignore what a run rewrites."],
        )
    return Result.ok(by=f"command: {shown}")


def _job(ctx: Context, run: str, timeout: float, paths: list[str], reusable: bool) -> Job:
    from gatework.checks.job import Job
    from gatework.support.hashing import fingerprint
    from gatework.support.layout import signature

    script, found = re.subn(r"""(["']?)\{arg\}\1""", _ARGUMENT, run.strip())
    if ctx.argument and not found:
        script += f" {_ARGUMENT}"
    args, folder = [ctx.argument] if ctx.argument else [], ctx.item.folder
    env = {"GATEWORK_ID": ctx.item.id, "GATEWORK_FOLDER": ctx.project.relative(folder)}
    about, words = "", " ".join([run, *args])
    if "GATEWORK_" in words or ctx.project.relative(ctx.project.work) in words:
        # The digest leaves the work folder out, and this command looks there.
        own = (p for p in sorted(folder.rglob("*")) if p.relative_to(folder).parts[0] != "evidence")
        about = fingerprint([ctx.item.id, *(signature(str(path)) for path in own)])
    return Job(script, args, timeout, paths, env, about, reusable)


def _await(ctx: Context, job: Job) -> Outcome | None:
    """Wait for a detached run as long as an agent's shell call safely can."""
    from gatework.checks import job as jobs

    wait = ctx.config.thresholds["agent_wait"]
    if (limit := os.environ.get("BASH_DEFAULT_TIMEOUT_MS", "")).isdecimal():
        wait = min(wait, int(limit) / 1000 * 0.6)
    process = None
    while True:
        while jobs.is_running(ctx.project, job):
            if time.monotonic() > ctx.started + wait:
                return None
            time.sleep(0.05)
        ctx.code_changed()
        outcome = jobs.collect(ctx.project, job)
        if process:
            process.wait()
            return outcome or jobs.run(ctx.project, job)  # No outcome: the cache is unwritable.
        if outcome and outcome.digest == job.digest(ctx.project, ctx.tree()):
            return outcome
        process = jobs.detach(ctx.project, job)


@check
def tests(
    ctx: Context,
    *,
    timeout: float = 1800,
    paths: list[str] | None = None,
    skip_unchanged: str = "",
) -> Result:
    """`test_command` passes. An item whose ID matches `skip_unchanged` may have changed no code."""
    run = ctx.config.settings.get("test_command", "").strip()
    if not run:
        say = Result.ok if ctx.argument is None else Result.fail
        return say("no test_command is set in gatework.yaml")
    may_skip = ctx.argument is None and fnmatchcase(ctx.item.id, skip_unchanged.upper())
    if may_skip and ctx.changes and not ctx.changes.own:
        return Result.ok("not run: no code changed")
    return command(ctx, run=run, timeout=timeout, paths=paths)


@check
def proofs(ctx: Context) -> Result:
    """Each deliverable's `proof: GATE ARG` passes."""
    from gatework.work.checklist import proof_of

    runnable = [n for n, gate in ctx.config.gates.items() if gate.get("check") in _COMMAND_CHECKS]
    results, details, passed = set(), [], []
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
            found = Result.fail(f"'{gate}' is no command gate{did_you_mean(gate, runnable)}")
        results.add(found.result)
        if found.result == PASS:
            passed.append(f"{number}. {found.by}")
        else:
            details += [f"{ctx.item.place(box.line)}  {number}. {found.summary}", *found.details]
    if FAIL in results:
        return Result.fail("a deliverable's proof fails", details)
    if details:
        return Result.pending("a deliverable's proof has not passed yet", details)
    return Result.ok(by="; ".join(passed))
