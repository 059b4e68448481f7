"""`gatework abandon`."""

from __future__ import annotations

from gatework.cli import common
from gatework.cli.output import Output


@common.command("abandon")
@common.item_id
@common.reason
def main(name: str, reason: str) -> Output:
    """Close an item or a run as not done.

    Only a person may abandon an item that blocks another.
    """
    return common.step(name, "abandon", reason=reason)
