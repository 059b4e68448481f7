"""`gatework sign-off`."""

from __future__ import annotations

from gatework.cli import common
from gatework.cli.output import Output
from gatework.engine import answers


@common.command("sign-off")
@common.item_id
def main(name: str) -> Output:
    """Vouch for an item's work as it stands, and leave it open.

    For people only. It takes the place of a review, and lapses when the work changes.
    """
    item, caller = common.find(name)
    request = answers.sign_off(item, caller)
    values = {"id": item.id, "request": request.summary(item.project)}
    return Output(values, [f"Signed off {item.id}."], f"gatework close-work {item.id}")
