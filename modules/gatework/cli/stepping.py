"""Moving items and runs through their cycles."""

import os
import re
import shlex

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.service import steps
from gatework.service.opening import open_project
from gatework.work import sessions, store

_through = click.option(
    "--through", is_flag=True, help="Also pass each phase that has nothing left to do."
)


@common.command("start")
@common.item_id
@click.option(
    "--cycle",
    metavar="NAME",
    shell_complete=common.cycle_names,
    help="This cycle, and not the one that the routes pick.",
)
@click.option(
    "--take", is_flag=True, help="Take it from a live session or another clone. For people only."
)
@_through
@click.option("--plan", metavar="FILE", help="Take a plan that exists, and go on to the work.")
@click.option("--worktree", is_flag=True, help="Work on it in a git worktree of its own.")
def start(
    name: str, cycle: str | None, take: bool, through: bool, plan: str | None, worktree: bool
) -> Output:
    """Claim an item and enter its cycle, or resume its phase."""
    from gatework.service import checkouts, edits

    project = open_project()
    caller = common.caller_of(project, warn=True)
    plan_text = None if plan is None else common.read_input(os.path.expanduser(plan))
    if plan_text is not None and not plan_text.strip():
        raise click.BadParameter(f"{plan} is empty.", param_hint="--plan")
    item = checkouts.find_or_bring(project, name, caller, worktree=worktree)
    if worktree:
        item = checkouts.in_new_worktree(item, caller)
    if plan_text is not None:
        edits.adopt_plan(item, plan_text, caller)
    started = common.step_on(
        item, caller, "start", cycle=cycle, take=take, through=through or plan is not None
    )
    if not worktree:
        return started
    root = str(item.project.root)
    said = f"Its worktree is {root}. Merge the branch {item.id.lower()} once the item has closed."
    lines = [said, *started.lines, f"Then, from there: {started.next}"]
    values = started.json | {"worktree": root}
    return started._replace(json=values, lines=lines, next=f"cd {shlex.quote(root)}")


@common.command("advance")
@common.item_id
@_through
def advance(name: str, through: bool) -> Output:
    """Leave the current phase if its gates pass.

    An item moves one phase. A run goes as far as it can.
    """
    return common.step(name, "advance", through=through)


@common.command("back")
@common.item_id
@click.option("--to", "phase", required=True, metavar="PHASE", help="An earlier phase.")
@common.reason
def back(name: str, phase: str, reason: str) -> Output:
    """Return an item to an earlier phase."""
    return common.step(name, "back", phase=phase, reason=reason)


@common.command("pause")
@common.item_id
@common.reason
def pause(name: str, reason: str) -> Output:
    """Let go of an item. `start` resumes it."""
    return common.step(name, "pause", reason=reason)


def _numbers(ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[int]:
    words = [word for text in given for word in text.replace(",", " ").split() or [""]]
    if wrong := [word for word in words if not re.fullmatch("[0-9]{1,9}", word)]:
        raise click.BadParameter(f"'{wrong[0][:40]}' is no deliverable's number.", ctx, parameter)
    return list(map(int, words))


@common.command("close-work")
@common.item_id
@click.option(
    "--observe",
    multiple=True,
    metavar="TEXT",
    help="What you noticed that is not part of the item, if anything. Repeatable.",
)
@click.option(
    "--sign-off", is_flag=True, help="Vouch for the work in place of a review. For people only."
)
@click.option(
    "--tick", multiple=True, metavar="N[,N…]", callback=_numbers, help="Tick these first."
)
@click.option("--since", metavar="REF", help="Where the work began. For people only.")
def close_work(
    name: str, observe: tuple[str, ...], sign_off: bool, tick: list[int], since: str | None
) -> Output:
    """Close an item, if every gate passes on today's code.

    A refusal lists all that is missing, and leaves WORK.md as it was but for the ticks. `close`
    is another name for this command.
    """
    project = open_project()
    item, caller = store.find(project, name), common.caller_of(project, warn=True)
    if (since is not None or tick) and not item.is_closed:
        from gatework.service import edits

        if since is not None:
            edits.set_beginning(item, since, caller)
        if tick and not (sign_off and caller.is_agent):
            item = edits.tick(item, tick, caller).item
    return common.step_on(item, caller, "close", observe=observe, sign_off=sign_off)


@common.command("abandon")
@common.item_id
@common.reason
def abandon(name: str, reason: str) -> Output:
    """Close an item or a run as not done.

    Only a person may abandon an item that blocks another.
    """
    return common.step(name, "abandon", reason=reason)


@common.command("reopen")
@click.argument("name", metavar="ID")
def reopen(name: str) -> Output:
    """Bring a closed item back from the archive."""
    return common.step(name, "reopen")


@common.command("run")
@click.argument("cycle", shell_complete=common.cycle_names)
@click.option("--input", "pairs", multiple=True, metavar="KEY=VALUE", help="An input. Repeatable.")
@click.option("--trigger", default="", metavar="TEXT", help="What prompted the run, for its trail.")
def run(cycle: str, pairs: tuple[str, ...], trigger: str) -> Output:
    """Begin a run of a cycle that is not about one item.

    It goes as far as it can, saves and exits. `advance RUN_ID` goes on.
    """
    if wrong := [pair for pair in pairs if "=" not in pair or not pair.partition("=")[0].strip()]:
        raise click.BadParameter(f"'{wrong[0]}' is not KEY=VALUE.", param_hint="--input")
    inputs = {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}
    project = open_project()
    caller = sessions.caller(project)
    step = steps.start_run(project, cycle, inputs, caller, trigger)
    return output.of_step(step, caller)
