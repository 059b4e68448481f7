"""Checks that run a command. gatework runs it itself, and takes nobody's word for the result."""

from __future__ import annotations

import contextlib
import re
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from gatework.checks import Context, Mode, Result, passes
from gatework.checks.result import FAIL, PASS
from gatework.support import files, prose
from gatework.support.errors import BadFile, GateworkError, did_you_mean

if TYPE_CHECKING:
    from gatework.checks.job import Job, Outcome

# The argument reaches the script as a parameter, never as text. This form is right both inside
# and outside double quotes, and vanishes when there is no argument.
_ARGUMENT = '${1+"$1"}'
COMMAND_CHECKS = ("command", "tests")
BY_COMMAND = "command: "  # in the closing record, before the command that passed a gate
NO_TEST_COMMAND = "no test_command is set in gatework.yaml"


class FreshContext(Context):
    """For `check`: no run that ended before `since` answers for a command."""

    since = 0.0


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
    from gatework.git import tree

    job = _job(ctx, run, timeout, paths or [], cache)
    ctx.prepare()
    if paths and (unmatched := tree.unmatched(ctx.tree(), paths)):
        message = f"`paths` has {prose.some(unmatched)}, which matches no file that git would keep"
        raise GateworkError("bad-config", message, "Correct the gate.")
    has_passed = job.reusable and passes.of_job(ctx.project, job.key)  # Reading the code is slow.
    if has_passed and jobs.stored_pass(ctx.project, job, job.digest(ctx.project, ctx.tree())):
        return Result.ok("passed earlier on the same code", by=BY_COMMAND + shown)
    running = Result.pending(f"`{shown}` is still running; the same call again collects it")
    running = running._replace(running=True)
    if ctx.mode is Mode.LOOK:
        return running if jobs.is_running(ctx.project, job) else waits
    with ctx.busy(shown):
        jobs.stop_if_outdated(ctx.project, job, ctx.tree())
        if ctx.caller.is_in_a_hurry:
            deadline = jobs.agent_deadline(ctx.config, ctx.started)
            outcome = jobs.run_for_agent(ctx.project, job, deadline)
        else:
            outcome = jobs.run(ctx.project, job)
    ctx.code_changed()
    if outcome is None:
        return running
    if not outcome.passed:
        return outcome.failure(job, f"`{shown}`")
    if not (job.args or job.paths):  # Stop then knows that the code was sound here.
        jobs.record(ctx.project, job._replace(about=""), outcome)
    return Result.ok(by=BY_COMMAND + shown)


def _may_read_the_item(ctx: Context, command: str) -> bool:
    """Whether the command, or a script that it could call, names the item's variables."""
    import shutil

    from gatework.git import tree
    from gatework.git.command import Git

    project = ctx.project
    signs = ["GATEWORK_ID", "GATEWORK_FOLDER", project.relative(project.active)]
    texts = [command]
    for word in command.split():
        with contextlib.suppress(BadFile, ValueError):
            texts.append(files.read_text(project.root / (shutil.which(word) or word), word))
    if project.relative(project.work) in command or any(s in text for s in signs for text in texts):
        return True
    search = ("grep", "--quiet", "--untracked", "-I", "-E", "GATEWORK_(ID|FOLDER)")
    not_scripts = (":(exclude)*.md", f":(exclude){project.config_folder or 'config'}")
    return Git(project.root).ask(*search, *tree.outside_work(project), *not_scripts) is not None


def _job(ctx: Context, run: str, timeout: float, paths: list[str], reusable: bool) -> Job:
    """A pass is one item's, since the command is told which item it runs for."""
    from gatework.checks.job import Job
    from gatework.support.hashing import fingerprint
    from gatework.support.layout import signature

    script, found = re.subn(r"""(["']?)\{arg\}\1""", _ARGUMENT, run.strip())
    if ctx.argument and not found:
        script += f" {_ARGUMENT}"
    args, folder = [ctx.argument] if ctx.argument else [], ctx.item.folder
    env = {"GATEWORK_ID": ctx.item.id, "GATEWORK_FOLDER": ctx.project.relative(folder)}
    about = ctx.item.id
    if _may_read_the_item(ctx, " ".join([run, *args])):  # The digest leaves its folder out.
        own = (p for p in sorted(folder.rglob("*")) if p.relative_to(folder).parts[0] != "evidence")
        about = fingerprint([ctx.item.id, *(signature(str(path)) for path in own)])
    is_proof = bool(args) and not ctx.item.is_run
    since = ctx.since if isinstance(ctx, FreshContext) else 0
    return Job(script, args, timeout, paths, env, about, reusable, is_proof, since)


def tests(
    ctx: Context,
    *,
    timeout: float = 1800,
    paths: list[str] | None = None,
    skip_unchanged: str = "",
) -> Result:
    """`test_command` passes. An item whose ID matches `skip_unchanged` may have changed no code."""
    run = ctx.config.settings.test_command
    if not run:
        if ctx.argument is None:
            return Result.ok(NO_TEST_COMMAND)._replace(warns=True)
        return Result.error(NO_TEST_COMMAND)
    may_skip = ctx.argument is None and fnmatchcase(ctx.item.id, skip_unchanged.upper())
    if may_skip and ctx.changes and not ctx.changes.every_path:
        return Result.ok("not run: no code changed")
    return command(ctx, run=run, timeout=timeout, paths=paths)


def last_test_run(ctx: Context) -> tuple[Job, Outcome | None]:
    """The item's run of `test_command`, and how it last ended on the code as it stands."""
    from gatework.checks import job as jobs

    job = _job(ctx, ctx.config.settings.test_command, 1800, [], True)
    return job, jobs.known_outcome(ctx.project, job, job.digest(ctx.project, ctx.tree()))


def last_test_result(ctx: Context) -> Result:
    """How `test_command` last ended on the code as it stands. In LOOK mode it runs nothing.

    It is for a screen: the output is among its details.
    """
    found, run = tests(ctx), ctx.config.settings.test_command
    if not run:
        return Result.pending(found.summary)
    job, outcome = last_test_run(ctx)
    if outcome and not outcome.passed and not found.running:
        found = outcome.failure(job, f"`{run}`")
    return found._replace(details=found.shown, output=())


def proofs(ctx: Context) -> Result:
    """Each deliverable's `proof: GATE ARG` passes."""
    from gatework.work.checklist import proof_of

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
        return Result.pending("a deliverable's proof has not passed yet", details)
    return Result.ok(by="; ".join(passed))
