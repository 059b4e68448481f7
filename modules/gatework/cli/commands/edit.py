"""`gatework edit`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.hooks import edits
from gatework.support.errors import GateworkError


@common.command("edit")
@common.item_id
@click.option("--title", metavar="TEXT", help="A new title.")
@click.option("--context", metavar="TEXT", help="Add to why the item is needed.")
@click.option(
    "-d", "--deliverable", "deliverables", multiple=True, metavar="TEXT", help="Add a deliverable."
)
@click.option("--blocked-by", multiple=True, metavar="ID", help="Add a blocker.")
@click.option(
    "--unblock",
    multiple=True,
    metavar="ID",
    help="Drop a blocker. If it is open, only a person may.",
)
@click.option("--label", "labels", multiple=True, metavar="LABEL", help="Add a label.")
@click.option("--unlabel", multiple=True, metavar="LABEL", help="Remove a label.")
def main(name: str, title: str | None, context: str | None, **lists: tuple[str, ...]) -> Output:
    """Change a title, links or labels, or add to the text."""
    wanted = edits.Edit(title, context, **lists)
    if wanted == edits.Edit():
        raise GateworkError("usage", "Nothing to change was given.", "gatework edit --help")
    item, caller = common.find(name)
    item = edits.edit(item, wanted, caller)
    return Output(
        {"id": item.id, "path": item.path}, [f"Edited {item.path}"], f"gatework show {item.id}"
    )
