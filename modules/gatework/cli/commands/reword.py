"""`gatework reword`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.hooks import edits


@common.command("reword")
@common.item_id
@click.argument("number", metavar="N", type=int)
@click.argument("text")
@common.reason
def main(name: str, number: int, text: str, reason: str) -> Output:
    """Change a deliverable's words. The reviewer sees the reason."""
    item, caller = common.find(name)
    item = edits.reword(item, number, text, reason, caller)
    now = item.deliverables[number - 1].text
    return Output(
        {"id": item.id, "n": number, "text": now},
        [f"{item.id}: {number}. {now}"],
        f"gatework show {item.id}",
    )
