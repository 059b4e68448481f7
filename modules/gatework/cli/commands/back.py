"""`gatework back`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output


@common.command("back")
@common.item_id
@click.option("--to", "phase", required=True, metavar="PHASE", help="An earlier phase.")
@common.reason
def main(name: str, phase: str, reason: str) -> Output:
    """Return an item to an earlier phase."""
    return common.step(name, "back", phase=phase, reason=reason)
