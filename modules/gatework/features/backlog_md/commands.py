"""`gatework backlog` and `gatework import backlog`."""

from pathlib import Path

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.features.imports import commands as import_commands
from gatework.service.opening import open_project
from gatework.support import prose


@common.command("relink")
def relink() -> Output:
    """Point dependencies on promoted drafts at their tasks."""
    from gatework.features.backlog_md import backlog
    from gatework.work import journal

    project = open_project()
    with project.lock():
        if changed := backlog.relinked(project):
            journal.commit(project, journal.Batch(dict(changed), {}, {}))
    said = f"Relinked the dependencies of {prose.count(len(changed), 'task')}."
    return Output({"changed": sorted(changed)}, [said])


backlog_group = click.Group(
    "backlog", [relink], help="Mend the stories that are kept in Backlog.md."
)


@common.command("backlog")
@import_commands.folder_argument
@import_commands.dry_run_option
def from_backlog(folder: Path | None, dry_run: bool) -> Output:
    """Turn Backlog.md's tasks into work items.

    DIR is its folder, or the project that holds it; by default, paths.backlog. Tasks that were
    imported before are left alone.
    """
    from gatework.features.backlog_md import backlog, backlog_import

    project = open_project(or_new=True)
    folder = backlog_import.folder_in(folder.resolve() if folder else backlog.folder_of(project))
    report = backlog_import.run(project, folder, import_commands.show_progress, dry_run=dry_run)
    verb = "Would import" if dry_run else "Imported"
    said = [f"{verb} {prose.count(len(report.imported), 'task')}"]
    if report.skipped:
        said.append(f"{len(report.skipped)} here already")
    if report.problems:
        said.append(f"{len(report.problems)} not imported")
    lines = ["; ".join(said) + ".", *(f"! {problem}" for problem in report.problems)]
    lines += import_commands.remarks(report.warnings, report.left_out)
    for old, new in report.renamed.items():
        outcome = f"is {new}" if new else "would get a new ID"
        lines.append(f"{old} {outcome} here: another item has its ID.")
    if report.imported and not dry_run and project.config.settings.stories == "backlog-md":
        lines.append(
            "The items now count in place of their tasks. New stories are still drafts, until you "
            "remove `stories: backlog-md` from gatework.yaml."
        )
    if report.missing:
        lines.append(
            f"Some depend on tasks that are not here: {prose.some(report.missing)}. "
            "`gatework audit` names them."
        )
    values = report._asdict() | {"problems": [problem._asdict() for problem in report.problems]}
    code = 1 if report.problems else 0
    return Output(values, lines, None if dry_run else "gatework list", code, "not-imported")
