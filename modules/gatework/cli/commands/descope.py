"""`gatework descope`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.engine import wording
from gatework.hooks import edits


@common.command("descope")
@common.item_id
@click.argument("number", metavar="N", type=int)
@common.reason
@click.option("--to-new", is_flag=True, help="Move it to a new item, and do not just drop it.")
def main(name: str, number: int, reason: str, to_new: bool) -> Output:
    """Take a deliverable out. The reviewer sees the reason."""
    item, caller = common.find(name)
    item, spawned = edits.descope(item, number, reason, caller, to_new=to_new)
    lines = [
        f"{item.id}: deliverable {number} is out, and later ones move up; {wording.progress(item)}."
    ]
    if spawned:
        lines.append(f"It is now {spawned.id}: {spawned.path}")
    values = {"id": item.id, "new": spawned and {"id": spawned.id, "path": spawned.path}}
    return Output(values, lines, f"gatework show {item.id}")
