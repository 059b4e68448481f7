"""`gatework list`."""

from __future__ import annotations

import click

from gatework.cli import common, listing, output
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.work import index, views


@common.command("list")
@click.option("--all", "everything", is_flag=True, help="Closed items too.")
@click.option("--status", metavar="STATUS", help="Only this status, open or closed.")
@click.option("--node", metavar="NODE", help="Only this node.")
@click.option(
    "--label", "labels", multiple=True, metavar="LABEL", help="Only items with this label."
)
def main(everything: bool, status: str | None, node: str | None, labels: tuple[str, ...]) -> Output:
    """List the open items, and name any that cannot be read."""
    project = open_project()
    rows = index.items(project, output.progress)
    shown = views.select(rows, everything=everything, status=status, node=node, labels=labels)
    items, problems = list(views.summaries(project, shown, rows)), views.problems(rows)
    lines = listing.lines(items, problems, "No item matches." if rows else "No items yet.")
    first = None if rows else 'gatework new "TITLE" -d "DELIVERABLE"'
    return Output({"items": items, "problems": problems}, lines, first)
