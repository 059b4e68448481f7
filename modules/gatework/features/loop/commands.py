"""`loop`: leaving the ready items to agents, and showing how they get on."""

from __future__ import annotations

import contextlib
import itertools
import shlex
import signal
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TextIO

import click

from gatework import agents
from gatework.cli import common, output
from gatework.cli.filters import with_filters
from gatework.cli.output import Output
from gatework.features.loop import branches, loop_state
from gatework.git.remote import Unreachable
from gatework.service.opening import open_project
from gatework.service.queries import Query
from gatework.support import prose
from gatework.work import sessions

if TYPE_CHECKING:
    from rich.table import Table

    from gatework.features.loop.job import ItemJob
    from gatework.features.loop.loop_state import LoopState
    from gatework.features.loop.scheduler import Scheduler, Summary, Watcher


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"


def dollars(cost: float | None) -> str:
    return "" if cost is None else f"${cost:.2f}"


def _stamped(line: str) -> str:
    return f"{time.strftime('%H:%M:%S')}  {prose.one_line(line)}"


def _table(jobs: list[ItemJob]) -> Table:
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, expand=True, show_header=bool(jobs))
    for title in ("ITEM", "ATTEMPT", "TIME", "COST"):
        table.add_column(title, no_wrap=True)
    table.add_column("TITLE", no_wrap=True, ratio=2)
    table.add_column("NOW", no_wrap=True, ratio=3)
    for job in jobs:
        known, report = job.place.record, job.attempts.report
        cells = (
            job.row.id,
            str(len(known.attempts) or ""),
            duration(time.monotonic() - job.began),
            dollars(known.cost),
            job.row.title,
            (report and report.doing) or job.place.doing,
        )
        table.add_row(*(Text(prose.one_line(cell)) for cell in cells))
    return table


@contextlib.contextmanager
def watching(stream: TextIO) -> Iterator[Watcher]:
    """A reader that goes away, as `head` does, must not end the work."""

    def plainly(line: str, jobs: list[ItemJob]) -> None:
        with contextlib.suppress(OSError):
            if line:
                print(_stamped(line), file=stream, flush=True)

    if not stream.isatty():
        yield plainly
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=stream is sys.stderr)
    with Live(console=console, auto_refresh=False, transient=True) as live:

        def redraw(line: str, jobs: list[ItemJob]) -> None:
            with contextlib.suppress(OSError):
                if line:
                    console.print(Text(_stamped(line)), soft_wrap=True)
                live.update(_table(jobs), refresh=True)

        yield redraw


_MOST_DETAILS = 24  # enough for a gate's line, and the end of its output
_COUNT = click.IntRange(min=1)
_AMOUNT = click.FloatRange(min=0, min_open=True)
_ENDING_SIGNALS = [name for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def _interruptible(loop: LoopState) -> Iterator[None]:
    """A signal only sets a flag, so that each job can save its work. `nohup` is respected."""
    times: list[float] = []

    def interrupt(number: int, _: object) -> None:
        loop.interrupted = True
        times.append(time.monotonic())
        if number == signal.SIGINT and times[-1] > times[0] + 1:  # A second Ctrl-C does not wait.
            raise KeyboardInterrupt

    numbers = [getattr(signal, name) for name in _ENDING_SIGNALS]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        numbers.remove(signal.SIGHUP)
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _left_out(run: Scheduler) -> dict[str, Any]:
    merged = run.loop.proposals.merged if run.loop.proposals else {}
    return {
        "into": run.loop.target.name,
        "uncommitted": [row.id for row in run.chooser.uncommitted if not row.is_closed],
        "left": [{"id": name, "reason": why} for name, why in run.chooser.left.items()],
        "merged": [{"id": name, "has_late_note": late} for name, late in merged.items()],
    }


def _left_lines(run: Scheduler) -> list[str]:
    lines = list(run.loop.proposals.news()) if run.loop.proposals else []
    lines += (f"Not taken: {name}, {why}" for name, why in run.chooser.left.items())
    if run.chooser.leaves_parked:
        lines.append(
            "A parked item is taken again once it is answered or changed, or with --retry."
        )
    return lines


def _dry_run(run: Scheduler) -> Output:
    try:
        order = list(itertools.islice(run.chooser.order(), run.loop.options.most_items))
    except Unreachable as cause:
        raise cause.as_refusal("So it is not known what is ready") from cause
    rows = ([str(n), row.id, prose.clip(row.title, 100)] for n, row in enumerate(order, 1))
    lines = list(output.table(["#", "ID", "TITLE"], rows)) or ["Nothing is ready."]
    place, parts = str(branches.place(run.loop.home)), run.set_up()
    values = {"dry_run": True, "order": [row.id for row in order], "results": []}
    values |= {"worktrees": place, "set_up": parts}
    lines.append(f"Each item gets a worktree in {place}{', with:' if parts else '.'}")
    lines += (f"  {prose.one_line(part)}" for part in parts)
    return Output(values | _left_out(run), [*lines, *_left_lines(run), *run.warnings()])


def _excerpt(details: list[str]) -> list[str]:
    """The first line names the gate, and a command says what is wrong at its end."""
    lines = list(filter(str.strip, details))
    return lines if len(lines) <= _MOST_DETAILS else [lines[0], *lines[1 - _MOST_DETAILS :]]


def _summary_lines(run: Scheduler, summary: Summary) -> Iterator[str]:
    loop, found = run.loop, summary.outcomes
    landed = sum(one.has_passed for one in found)
    cost = f" The agents cost {dollars(loop.cost)}." if loop.cost is not None else ""
    if summary.report:  # First, so that what needs the person is what stays on the screen.
        yield f"\n{summary.report}\n"
    if found:
        how = "proposed for" if loop.proposals else "landed on"
        yield f"{landed} {how} {loop.target.name}, {len(found) - landed} parked.{cost}"
    elif not (loop.interrupted or loop.stopped):
        yield "Nothing is ready."
    if loop.interrupted:
        yield "Interrupted. The work is kept, and the same command goes on."
    elif loop.stopped:
        yield f"The loop stopped: {loop.stopped}"
    header = ["ID", "OUTCOME", "ATTEMPTS", "AGENT TIME", "COST", "TITLE"]
    rows = [
        [
            one.id,
            one.outcome,
            str(one.attempts),
            duration(one.seconds),
            dollars(one.cost),
            prose.clip(one.title, 80),
        ]
        for one in found
    ]
    if not any(row[4] for row in rows):
        for cells in (header, *rows):
            del cells[4]
    yield from output.table(header, rows)
    yield from (f"{one.id}: {one.url}" for one in found if one.url)
    for one in (one for one in found if not one.has_passed):
        yield f"{one.id} is parked: {one.reason}"
        yield from (prose.clip(line, 200) for line in _excerpt(one.details))
        yield f"  Its work is in {one.worktree}, on the branch {one.branch}."
    for one in found:
        for files in one.set_aside:
            yield f"{one.id}: {files}"
    yield from (f"Warning: {line}" for line in loop.warnings)
    yield from _left_lines(run)
    for name, waiters in summary.held_up.items():
        yield f"{name} holds up {prose.some(waiters, 10)}."
    if summary.lock_files:
        changed = prose.some(summary.lock_files)
        yield f"The work changes {changed}, so install your packages again after the merge."
    if summary.filed:
        yield f"Filed during the run, and left for the next: {prose.some(summary.filed, 10)}."
    if loop.shared.pushes_target and landed and not loop.failed:
        yield f"{loop.target.name} is pushed to {loop.shared.name}, ready for a pull request."


def _result(run: Scheduler, summary: Summary) -> Output:
    loop = run.loop
    values = {
        "results": [one.to_json() for one in summary.outcomes],
        "warnings": loop.warnings,
        "cost": loop.cost,
        "stopped": "interrupted" if loop.interrupted else loop.stopped,
        "filed": summary.filed,
        "held_up": summary.held_up,
        "report": summary.report,
    }
    all_landed = all(one.has_passed for one in summary.outcomes)
    code = 130 if loop.interrupted else int(loop.failed or not all_landed)
    following = f"git merge {shlex.quote(loop.target.name)}" if summary.unmerged else None
    if loop.interrupted or (following is None and not all_landed):
        following = "gatework status"
    elif following is None and run.chooser.uncommitted and not summary.outcomes:
        following = f"git add {shlex.quote(loop.home.relative(loop.home.work))} && git commit"
    lines = list(_summary_lines(run, summary))
    return Output(values | _left_out(run), lines, following, code, "not-landed")


@common.command("loop")
@click.option("--jobs", type=_COUNT, default=1, metavar="N", help="Work on N items at once.")
@click.option("--max", "most_items", type=_COUNT, metavar="N", help="Take at most N items.")
@click.option(
    "--into",
    metavar="BRANCH",
    help=f"The branch that the work lands on. The default is {loop_state.DEFAULT_TARGET}, or with "
    "--pr the remote's own.",
)
@click.option("--pr", is_flag=True, help="Open a pull request for each item, through `gh`.")
@click.option("--push", is_flag=True, help="Push that branch, and those of parked items.")
@click.option(
    "--agent", metavar="NAME", help=f"{', '.join(agents.NAMES)}. The first is the default."
)
@click.option(
    "--agent-command",
    metavar="CMD",
    help="Any other agent: a bash command that reads its prompt from standard input.",
)
@click.option(
    "--dry-run", is_flag=True, help="Only say which items it would take, and what it would set up."
)
@click.option(
    "--attempts", type=_COUNT, metavar="N", help="For each item, in place of circuit_breaker."
)
@click.option(
    "--timeout", type=_AMOUNT, metavar="SECONDS", help="For each attempt, in place of loop.timeout."
)
@click.option(
    "--max-cost", type=_AMOUNT, metavar="DOLLARS", help="For the run, in place of loop.max_cost."
)
@click.option("--retry", is_flag=True, help="Also take parked items that nobody has changed.")
@click.option("--take-new", is_flag=True, help="Also take the items that agents file in this run.")
@with_filters
def loop(
    jobs: int,
    most_items: int | None,
    into: str | None,
    pr: bool,
    push: bool,
    agent: str | None,
    agent_command: str | None,
    dry_run: bool,
    attempts: int | None,
    timeout: float | None,
    max_cost: float | None,
    retry: bool,
    take_new: bool,
    **filters: Any,
) -> Output:
    """Leave the ready items to agents, and land what passes.

    Each item gets a worktree and a fresh agent. What closes is committed on top of the target
    branch, and lands if a clean checkout of that passes. The rest is parked, with the reason.
    With --pr, each item begins from the remote's branch, and is proposed for it. For people only.
    """
    from gatework.features.loop import scheduler
    from gatework.features.loop.loop_state import LoopState

    if agent is not None and agent_command is not None:
        raise click.UsageError("Give --agent or --agent-command, not both.")
    if agent_command is not None and not agent_command.strip():
        raise click.BadParameter("It is empty.", param_hint="--agent-command")
    home = open_project()
    if not dry_run:
        scheduler.require_person(sessions.caller(home))
    scheduler.require_fit(home)
    settings = home.config.settings.loop
    wanted = loop_state.Options(
        query=Query(ready=True, **filters),
        target=into,
        jobs=jobs,
        most_items=most_items,
        push=push,
        pr=pr,
        dry_run=dry_run,
        retry=retry,
        take_new=take_new,
        agent=None if agent_command else loop_state.named_agent(agent or agents.DEFAULT.name),
        agent_command=agent_command,
        attempts=attempts or max(1, home.config.thresholds.circuit_breaker),
        timeout=timeout or settings.timeout,
        max_cost=max_cost or settings.max_cost,
    )
    loop = LoopState(home, wanted)
    run = scheduler.Scheduler(loop)
    if dry_run:
        return _dry_run(run)
    with (
        _interruptible(loop),
        watching(sys.stderr if common.wants_json() else sys.stdout) as watch,
    ):
        summary = run.go(watch)
    return _result(run, summary)
