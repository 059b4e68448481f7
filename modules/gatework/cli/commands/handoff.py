"""`gatework handoff`."""

from __future__ import annotations

from gatework.cli import common
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.product import handoff


@common.command("handoff")
@common.item_id
def main(name: str) -> Output:
    """Print a story as one prompt for any coding agent."""
    values = handoff.gather(open_project(), name)
    text = handoff.prompt(values)
    return Output(values | {"prompt": text}, [text])
