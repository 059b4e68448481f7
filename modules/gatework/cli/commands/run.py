"""`gatework run`."""

from __future__ import annotations

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.hooks import steps
from gatework.work import sessions


@common.command("run")
@click.argument("cycle", shell_complete=common.cycle_names)
@click.option("--input", "pairs", multiple=True, metavar="KEY=VALUE", help="An input. Repeatable.")
@click.option("--trigger", default="", metavar="TEXT", help="What prompted the run, for its trail.")
def main(cycle: str, pairs: tuple[str, ...], trigger: str) -> Output:
    """Begin a run of a cycle that is not about one item.

    It goes as far as it can, saves and exits. `advance RUN_ID` goes on.
    """
    if wrong := [pair for pair in pairs if "=" not in pair or not pair.partition("=")[0].strip()]:
        raise click.BadParameter(f"'{wrong[0]}' is not KEY=VALUE.", param_hint="--input")
    inputs = {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}
    project = open_project()
    caller = sessions.caller(project)
    step = steps.start_run(project, cycle, inputs, caller, trigger)
    return output.of_step(step, agent=caller.is_agent)
