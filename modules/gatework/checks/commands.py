"""Checks that run a command. gatework runs it itself, and takes nobody's word for the result."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from gatework.checks import Context, Mode, Result
from gatework.checks.result import FAIL, PASS
from gatework.config.project import Project
from gatework.git import tree
from gatework.git.command import Git
from gatework.running import result_store, runner
from gatework.running.result_store import Job
from gatework.running.results import RunResult
from gatework.support import files, layout, prose
from gatework.support.errors import BadFile, GateworkError, did_you_mean
from gatework.support.hashing import fingerprint
from gatework.support.layout import signature
from gatework.work import sessions
from gatework.work.checklist import proof_of
from gatework.work.item import Item
from gatework.work.sessions import Caller

# The local log of what a gate's command printed. A committed reason points to it.


def write_log(file: Path, lines: Iterable[str]) -> None:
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


# The argument reaches the script as a parameter, never as text. This form is right both inside
# and outside double quotes, and vanishes when there is no argument.
_ARGUMENT = '${1+"$1"}'
COMMAND_CHECKS = ("command", "tests")
BY_COMMAND = "command: "  # in the closing record, before the command that passed a gate
NO_TEST_COMMAND = "no test_command is set in gatework.yaml"


def run_for(
    project: Project, job: Job, caller: Caller, code: tree.Tree, started: float
) -> RunResult | None:
    """None: the caller, whose call began at `started`, can wait no longer, and the job runs on."""
    runner.stop_if_outdated(project, job, code)
    if not caller.has_call_timeout:
        return runner.run(project, job)
    deadline = sessions.call_deadline(project, caller, started)
    return runner.run_detached(project, job, deadline, can_detach=not sessions.in_sandbox(project))


def failure(job: Job, result: RunResult, shown: str) -> Result:
    """It is an error, unless the command ran to its end and said no."""
    make, summary = (
        Result.fail if result.said_no else Result.error,
        f"`{shown}` {result.cause(job.timeout)}",
    )
    if result.exit_code == 0 and result.unsettled:
        why = "A pass is about code that stands still. Git should ignore what a run rewrites."
        return make(summary, [why])
    return make(summary, output=result.output)._replace(could_not_start=result.could_not_start)


def still_running(shown: str) -> Result:
    said = f"`{shown}` is still running; the same call again collects it"
    return Result.pending(said)._replace(running=True)


def short(command: str) -> str:
    return prose.clip(prose.one_line(command), 120)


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
    shown = short(shown)
    waits = Result.pending(f"`{shown}` runs on `advance`, `check` or `close-work`")
    if ctx.mode is Mode.HOOK:
        return waits
    job = _job(ctx, run, timeout, paths or [], cache)
    ctx.prepare()
    if paths and (unmatched := tree.unmatched(ctx.tree(), paths)):
        message = f"`paths` has {prose.some(unmatched)}, which matches no file that git would keep"
        raise GateworkError("bad-config", message, "Correct the gate.")
    project, passed = ctx.project, Result.ok(by=BY_COMMAND + shown)
    if result_store.has_ever_passed(project, job) and result_store.find_pass(
        project, job, job.digest(project, ctx.tree())
    ):
        return passed._replace(summary="passed earlier on the same code")
    if ctx.mode is Mode.LOOK:
        return still_running(shown) if runner.is_running(project, job) else waits
    with ctx.busy(shown):
        result = run_for(project, job, ctx.caller, ctx.tree(), ctx.started)
    ctx.code_changed()
    if result is None:
        return still_running(shown)
    if not result.passed:
        return failure(job, result, shown)
    if not (job.args or job.paths):  # Stop then knows that the code was sound here.
        result_store.add(project, job._replace(about=""), result)
    return passed


def _may_read_the_item(ctx: Context, command: str) -> bool:
    """Whether the command, or a script that it could call, names the item's variables."""
    import shutil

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
    return Job(script, args, timeout, paths, env, about, reusable, is_proof, ctx.runs_since)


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


def last_test_result(ctx: Context) -> Result:
    """How `test_command` last ended on the code as it stands. In LOOK mode it runs nothing.

    It is for a screen: the output is among its details.
    """
    found, run = tests(ctx), ctx.config.settings.test_command
    if not run:
        return Result.pending(found.summary)
    job = _job(ctx, run, 1800, [], True)
    last = result_store.find(ctx.project, job, job.digest(ctx.project, ctx.tree()))
    if last and not last.passed and not found.running:
        found = failure(job, last, run)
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
        return Result.pending("a deliverable's proof has not passed yet", details)
    return Result.ok(by="; ".join(passed))
