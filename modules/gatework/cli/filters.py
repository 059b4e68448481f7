"""The options that choose items, for `list`, `ready` and `loop`. They are a `Query`'s fields."""

from collections.abc import Callable

import click

from gatework.cli import common
from gatework.cli.output import Output

_FILTERS = [
    click.option("--all", "everything", is_flag=True, help="Closed items too; none is ready."),
    click.option("--status", metavar="STATUS", help="Only this status, open or closed."),
    click.option("--node", metavar="NODE", help="Only this node."),
    click.option(
        "--label", "labels", multiple=True, metavar="LABEL", help="Only items with this label."
    ),
    click.option(
        "--priority",
        "priorities",
        multiple=True,
        metavar="PRIORITY",
        help="Only this priority. Repeat it for any of several.",
    ),
    click.option("--assignee", metavar="NAME", help="Only this person's: a name, me or none."),
    click.option(
        "--parent",
        metavar="ID",
        shell_complete=common.open_ids,
        help="Only what is below this item, at any depth; or none.",
    ),
    click.option("--milestone", metavar="NAME", help="Only this milestone, or none."),
    click.option("--type", metavar="TYPE", help="Only this type, such as bug."),
]


def with_filters(function: Callable[..., Output]) -> Callable[..., Output]:
    for option in reversed(_FILTERS):
        function = option(function)
    return function
