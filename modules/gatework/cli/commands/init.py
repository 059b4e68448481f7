"""`gatework init`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.support import prose


@common.command("init")
@click.option("--test-command", metavar="CMD", help="What must pass for an item to close.")
@click.option("--no-hooks", is_flag=True, help="Leave .claude/settings.json as it is.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
def main(test_command: str | None, no_hooks: bool, dry_run: bool) -> Output:
    """Set gatework up in this project.

    Adds the config, skills, hooks, a just recipe and a merge driver, and keeps what is yours.
    Run it again in a new clone, or after a change to hook-handlers.yaml.
    """
    from gatework.install import lifecycle, report

    if test_command is not None and not test_command.strip():
        raise click.BadParameter("it is empty.", param_hint="--test-command")
    root = lifecycle.root_here()
    plan, project, outdated = lifecycle.init(root, hooks=not no_hooks, test_command=test_command)
    plan.notes += report.advice(project, hooks=not no_hooks)
    then = 'gatework new "TITLE" -d "DELIVERABLE"'
    if outdated:
        plan.notes.append(f"Another version of gatework installed {prose.some(outdated)}.")
        then = "gatework upgrade"
    done, nothing = f"gatework is set up in {root}:", f"gatework is already set up in {root}."
    values = report.values(plan, dry_run=dry_run) | {"config": project.config_folder}
    lines = report.lines(plan, done, nothing, dry_run=dry_run)
    if not dry_run:
        plan.apply()
    return Output(values, lines, None if dry_run else then)
