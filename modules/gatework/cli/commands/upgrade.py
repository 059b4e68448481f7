"""`gatework upgrade`."""

from __future__ import annotations

import click

import gatework
from gatework.cli import common
from gatework.cli.output import Output
from gatework.config import shipped


@common.command("upgrade")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
def main(dry_run: bool) -> Output:
    """Bring the project's files up to this version.

    Replaces the files that nobody edited, keeps the others and says which.
    """
    from gatework.install import lifecycle, report

    plan, version = lifecycle.upgrade(lifecycle.root_here()).plan, gatework.__version__
    if plan.kept:
        plan.notes.append(f"To compare, this version's files are in {shipped.ROOT}")
    done, nothing = f"Upgraded to gatework {version}:", f"Up to date with gatework {version}."
    values = report.values(plan, dry_run=dry_run)
    lines = report.lines(plan, done, nothing, dry_run=dry_run)
    if not dry_run:
        plan.apply()
    return Output(values, lines, None if dry_run else "gatework doctor")
