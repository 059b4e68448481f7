"""`gatework uninstall`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.support import layout


@common.command("uninstall")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
def main(dry_run: bool) -> Output:
    """Remove what `init` added. Work items stay.

    So does every file that someone edited, and it says which.
    """
    import shutil

    from gatework.install import lifecycle, report

    plan = lifecycle.uninstall(lifecycle.root_here())
    done, nothing = "gatework is removed; work items stay:", "There is nothing to remove."
    values = report.values(plan, dry_run=dry_run)
    lines = report.lines(plan, done, nothing, dry_run=dry_run)
    if not dry_run:
        plan.apply()
        shutil.rmtree(plan.root / layout.STATE, ignore_errors=True)  # Caches and session state.
    return Output(values, lines)
