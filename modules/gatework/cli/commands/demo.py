"""`gatework demo`."""

from __future__ import annotations

from pathlib import Path

import click

from gatework.cli import common, output
from gatework.cli.output import Output


@common.command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
def main(folder: Path | None) -> Output:
    """Show a refusal, the fix and the close.

    Runs real commands in a new git project: in DIR, which must be empty, or in a temporary folder.
    """
    from gatework.install.demo import Demo, scratch_folder

    demo = Demo(scratch_folder(folder))
    with output.busy("the demo"):
        demo.play()
    return Output({"path": str(demo.root), "steps": demo.steps}, demo.lines, "gatework init")
