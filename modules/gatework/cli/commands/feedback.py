"""`gatework feedback`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.product import feedback


@common.command("feedback")
@common.item_id
@click.argument("text")
def main(name: str, text: str) -> Output:
    """File feedback on a story or a record, for the architect.

    It is an item with the label feedback:ID, and stays open until an architect run answers it.
    """
    item = feedback.file(open_project(), name, text)
    lines = [f"Filed {item.id}. The next architect run receives it."]
    return Output({"id": item.id, "path": item.path}, lines, "gatework run architect")
