"""`gatework reopen`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output


@common.command("reopen")
@click.argument("name", metavar="ID")
def main(name: str) -> Output:
    """Bring a closed item back from the archive."""
    return common.step(name, "reopen")
