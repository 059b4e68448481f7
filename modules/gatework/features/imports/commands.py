"""`gatework import`: bringing in work from other tools."""

from functools import partial
from pathlib import Path

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.config.project import Project
from gatework.mcp import reading
from gatework.service.opening import open_project
from gatework.support import prose
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work.item import CLOSED

_MOST_LINES = 20  # of warnings, and of what was left out
folder_argument = click.argument(
    "folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path)
)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Say what would come in; change nothing."
)
show_progress = partial(output.progress, description="Importing")


def _first(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    return lines if more <= 0 else [*lines[:_MOST_LINES], f"… and {more} more; --json gives all."]


def remarks(warnings: list[str], left_out: list[str]) -> list[str]:
    said = _first([f"! {warning}" for warning in warnings])
    return said + _first([f"Left out: {what}." for what in left_out])


def _import(tool: str, source: Path | None, dry_run: bool) -> Output:
    from gatework.features.imports import importer

    project = open_project(or_new=True)
    source = source or project.root
    report = importer.run(project, tool, source, dry_run=dry_run, progress=show_progress)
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
    lines += remarks(report.warnings, report.left_out)
    return Output(report.to_json(), lines, None if dry_run else "gatework list")


def _of_project(tool: str, summary: str) -> click.Command:
    """The command for a tool that keeps its files in a project."""
    more = "DIR is that tool's project; by default, this one. Importing again adds what is new."

    @common.command(tool, help=f"{summary}\n\n{more}")
    @folder_argument
    @dry_run_option
    def command(folder: Path | None, dry_run: bool) -> Output:
        return _import(tool, folder, dry_run)

    return command


@common.command("github")
@click.argument("file", metavar="FILE", type=click.Path(path_type=Path))
@dry_run_option
def from_github(file: Path, dry_run: bool) -> Output:
    """Turn GitHub issues into work items.

    FILE holds the output of `gh issue list --json`. Importing again adds what is new.
    """
    return _import("github", file, dry_run)


import_group = click.Group(
    "import",
    [
        _of_project("beads", "Turn the issues of beads into work items."),
        from_github,
        _of_project("openspec", "Turn OpenSpec's task lists into work items."),
        _of_project("speckit", "Turn Spec Kit's task lists into work items."),
        _of_project("taskmaster", "Turn Task Master's tasks, in every tag, into work items."),
    ],
    help="Bring in work from another tool.",
)


def over_mcp(project: Project, inputs: Json) -> Json:
    """An import is no run. It shares that tool, since each tool costs context in every session."""
    from gatework.features.imports import importer

    source = (project.root / inputs.get("path", "")).resolve()
    if not source.is_relative_to(project.root.resolve()):
        raise GateworkError("usage", "The path must be inside the project.", "Copy the file there.")
    dry_run = inputs.get("dry_run", "").strip().lower() not in ("", "false", "no")
    report = importer.run(project, inputs.get("tool", ""), source, dry_run=dry_run)
    lists = {
        key: value[: reading.PAGE] for key, value in report.to_json().items() if key != "dry_run"
    }
    return lists | {"dry_run": dry_run, "total": len(report.items)}
