"""`gatework close-work`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output


@common.command("close-work")
@common.item_id
@click.option(
    "--observe",
    multiple=True,
    metavar="TEXT",
    help="What you noticed that is not part of the item, or `none`. Repeatable.",
)
@click.option(
    "--sign-off", is_flag=True, help="Vouch for the work in place of a review. For people only."
)
def main(name: str, observe: tuple[str, ...], sign_off: bool) -> Output:
    """Close an item, if every gate passes on today's code.

    A refusal lists all that is missing and leaves WORK.md as it was.
    """
    return common.step(name, "close", observe=observe, sign_off=sign_off)
