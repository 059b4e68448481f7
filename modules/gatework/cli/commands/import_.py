"""`gatework import`."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.support import prose


@common.command("backlog")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
def from_backlog(folder: Path | None) -> Output:
    """Turn Backlog.md's tasks into work items.

    DIR is its folder, or the project that holds it; by default, paths.backlog. Tasks that were
    imported before are left alone.
    """
    from gatework.product import backlog, backlog_import, stories

    project = open_project(or_new=True)
    folder = backlog_import.folder_in(folder.resolve() if folder else backlog.folder_of(project))
    report = backlog_import.run(project, folder, partial(output.progress, description="Importing"))
    said = [f"Imported {prose.count(len(report.imported), 'task')}"]
    said += [f"{len(report.skipped)} here already"] * bool(report.skipped)
    said += [f"{len(report.problems)} not imported"] * bool(report.problems)
    lines = ["; ".join(said) + ".", *(f"! {problem}" for problem in report.problems)]
    lines += (
        f"{old} is {new} here: another item has its ID." for old, new in report.renamed.items()
    )
    if report.imported and stories.in_backlog(project):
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
    return Output(values, lines, "gatework list", code, "not-imported")


main = click.Group("import", [from_backlog], help="Bring in work from another tool.")
