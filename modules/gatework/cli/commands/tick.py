"""`gatework tick`."""

from __future__ import annotations

import click

from gatework.checks import Mode
from gatework.cli import common
from gatework.cli.output import Output
from gatework.engine import gates, wording
from gatework.engine.step import next_command
from gatework.hooks import edits


@common.command("tick")
@common.item_id
@click.argument("numbers", metavar="N...", nargs=-1, required=True, type=int)
def main(name: str, numbers: tuple[int, ...]) -> Output:
    """Tick deliverables, by the numbers that `show` gives."""
    item, caller = common.find(name)
    item = edits.tick(item, numbers, caller)
    left = [n for n, box in enumerate(item.deliverables, 1) if not box.ticked]
    counts = {"done": len(item.deliverables) - len(left), "total": len(item.deliverables)}
    ctx = gates.context(item, caller, Mode.HOOK)
    return Output(
        {"id": item.id, "deliverables": counts},
        [f"{item.id}: {wording.progress(item)}."],
        f"gatework tick {item.id} {left[0]}" if left else next_command(ctx),
    )
