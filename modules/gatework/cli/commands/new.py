"""`gatework new`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.work import create


@common.command("new")
@click.argument("title")
@click.option(
    "-d",
    "--deliverable",
    "deliverables",
    multiple=True,
    metavar="TEXT",
    help="A result that must be ticked to close. Repeatable.",
)
@click.option("--context", default="", metavar="TEXT", help="Why the item is needed.")
@click.option(
    "--type",
    "kind",
    type=click.Choice(list(create.TYPES), case_sensitive=False),
    default="work",
    help="An investigation gets an INV- ID.",
)
@click.option("--blocked-by", multiple=True, metavar="ID", help="An item that must close first.")
@click.option("--spawned-by", metavar="ID", help="The item that this one came out of.")
@click.option("--label", "labels", multiple=True, metavar="LABEL", help="A label. Repeatable.")
@click.option(
    "--quick",
    is_flag=True,
    help="Start it in the quick cycle; the title is the deliverable if none is given.",
)
def main(
    title: str,
    deliverables: tuple[str, ...],
    context: str,
    kind: str,
    blocked_by: tuple[str, ...],
    spawned_by: str | None,
    labels: tuple[str, ...],
    quick: bool,
) -> Output:
    """Create a work item.

    \b
    gatework new "Accept a byte-order mark" -d "The parser skips it" -d "A test covers it"
    """
    project = open_project(or_new=True)
    boxes = deliverables or [title] * quick
    draft = create.Draft(title, boxes, context, kind, blocked_by, spawned_by, labels)
    item = create.create(project, draft)
    values, said = {"id": item.id, "path": item.path}, f"Created {item.id}: {item.path}"
    if not quick:
        return Output(values, [said], f"gatework start {item.id}")
    started = common.step(item.id, "start", cycle=project.config.routing["quick"])
    return started._replace(json=started.json | values, lines=[said, *started.lines])
