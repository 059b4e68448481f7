"""`gatework pause`."""

from __future__ import annotations

from gatework.cli import common
from gatework.cli.output import Output


@common.command("pause")
@common.item_id
@common.reason
def main(name: str, reason: str) -> Output:
    """Let go of an item. `start` resumes it."""
    return common.step(name, "pause", reason=reason)
