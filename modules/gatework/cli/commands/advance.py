"""`gatework advance`."""

from __future__ import annotations

from gatework.cli import common
from gatework.cli.output import Output


@common.command("advance")
@common.item_id
def main(name: str) -> Output:
    """Leave the current phase if its gates pass.

    An item moves one phase. A run goes as far as it can.
    """
    return common.step(name, "advance")
