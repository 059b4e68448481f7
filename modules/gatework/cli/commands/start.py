"""`gatework start`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output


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
def main(name: str, cycle: str | None, take: bool) -> Output:
    """Claim an item and enter its cycle, or resume its phase."""
    return common.step(name, "start", cycle=cycle, take=take)
