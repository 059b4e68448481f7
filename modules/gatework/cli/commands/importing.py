"""`gatework import`: bringing in work from other tools."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.service.opening import open_project
from gatework.support import prose
from gatework.work.item import CLOSED

_MOST_LINES = 20  # of warnings, and of what was left out
_folder = click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
_dry_run = click.option("--dry-run", is_flag=True, help="Say what would come in; change nothing.")
_progress = partial(output.progress, description="Importing")


def _first(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    return lines if more <= 0 else [*lines[:_MOST_LINES], f"… and {more} more; --json gives all."]


def _remarks(warnings: list[str], left_out: list[str]) -> list[str]:
    said = _first([f"! {warning}" for warning in warnings])
    return said + _first([f"Left out: {what}." for what in left_out])


def _import(tool: str, source: Path | None, dry_run: bool) -> Output:
    from gatework.features.imports import importer

    project = open_project(or_new=True)
    source = source or project.root
    report = importer.run(project, tool, source, dry_run=dry_run, progress=_progress)
    verb = "Would import" if dry_run else "Imported"
    said = f"{verb} {prose.count(len(report.items), 'item')} from {importer.TOOLS[tool].name}"
    if closed := sum(item.status in CLOSED for item in report.items):
        said += f", {closed} of them closed"
    if report.skipped:
        said += f"; {len(report.skipped)} here already"
    lines = [f"{said}."]
    if dry_run:
        rows = ((item.status, item.title) for item in report.items)
        lines += output.table(("STATUS", "TITLE"), rows)
    lines += _remarks(report.warnings, report.left_out)
    return Output(report.to_json(), lines, None if dry_run else "gatework list")


def _of_project(tool: str, summary: str) -> click.Command:
    """The command for a tool that keeps its files in a project."""
    more = "DIR is that tool's project; by default, this one. Importing again adds what is new."

    @common.command(tool, help=f"{summary}\n\n{more}")
    @_folder
    @_dry_run
    def command(folder: Path | None, dry_run: bool) -> Output:
        return _import(tool, folder, dry_run)

    return command


@common.command("github")
@click.argument("file", metavar="FILE", type=click.Path(path_type=Path))
@_dry_run
def from_github(file: Path, dry_run: bool) -> Output:
    """Turn GitHub issues into work items.

    FILE holds the output of `gh issue list --json`. Importing again adds what is new.
    """
    return _import("github", file, dry_run)


@common.command("backlog")
@_folder
@_dry_run
def from_backlog(folder: Path | None, dry_run: bool) -> Output:
    """Turn Backlog.md's tasks into work items.

    DIR is its folder, or the project that holds it; by default, paths.backlog. Tasks that were
    imported before are left alone.
    """
    from gatework.features.backlog_md import backlog, backlog_import

    project = open_project(or_new=True)
    folder = backlog_import.folder_in(folder.resolve() if folder else backlog.folder_of(project))
    report = backlog_import.run(project, folder, _progress, dry_run=dry_run)
    verb = "Would import" if dry_run else "Imported"
    said = [f"{verb} {prose.count(len(report.imported), 'task')}"]
    if report.skipped:
        said.append(f"{len(report.skipped)} here already")
    if report.problems:
        said.append(f"{len(report.problems)} not imported")
    lines = ["; ".join(said) + ".", *(f"! {problem}" for problem in report.problems)]
    lines += _remarks(report.warnings, report.left_out)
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


import_group = click.Group(
    "import",
    [
        from_backlog,
        _of_project("beads", "Turn the issues of beads into work items."),
        from_github,
        _of_project("openspec", "Turn OpenSpec's task lists into work items."),
        _of_project("speckit", "Turn Spec Kit's task lists into work items."),
        _of_project("taskmaster", "Turn Task Master's tasks, in every tag, into work items."),
    ],
    help="Bring in work from another tool.",
)
