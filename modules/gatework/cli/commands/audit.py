"""`gatework audit`."""

from __future__ import annotations

from pathlib import Path

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.config.project import Project
from gatework.engine.opening import open_project
from gatework.support import layout, prose
from gatework.work import audit, index
from gatework.work.audit import ERROR, Finding

# GitHub's workflow commands: what would end a message, and what would end a property too.
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def _everything(project: Project, rows: list[index.Row]) -> list[Finding]:
    from gatework.product import audit as product_audit

    return audit.of_items(project, rows) + product_audit.findings(project, rows)


def _said(one: Finding) -> str:
    return f"{one.id} {one.message}".strip()


def _line(one: Finding) -> str:
    return f"{one.path}: {'' if one.severity == ERROR else 'warning: '}{one.code}: {_said(one)}"


def _annotation(project: Project, one: Finding) -> str:
    top = Path(layout.repository_top(str(project.root)) or project.root)
    file = (project.root.relative_to(top) / one.path).as_posix().translate(_IN_PROPERTY)
    return f"::{one.severity} file={file},title={one.code}::{_said(one).translate(_IN_MESSAGE)}"


@common.command("audit")
@click.option(
    "--since",
    metavar="GIT_REF",
    help="Only what this branch did since it left GIT_REF; each close needs its record.",
)
@click.option("--github", is_flag=True, help="Print the findings as GitHub Actions annotations.")
def main(since: str | None, github: bool) -> Output:
    """Find items closed without cause, clashing IDs and broken links.

    Warnings alone leave the exit code at 0.
    """
    project = open_project()
    rows = index.items(project, output.progress)
    if since is None:
        found, scope = _everything(project, rows), f"in {prose.count(len(rows), 'item')}"
    else:
        from gatework.work import audit_since

        found, scope = audit_since.findings(project, rows, since, _everything), f"since {since}"
    errors = sum(one.severity == ERROR for one in found)
    warnings = f" and {prose.count(len(found) - errors, 'warning')}" * (errors < len(found))
    lines = [f"{prose.count(errors, 'finding')}{warnings} {scope}."]
    lines += (_annotation(project, one) if github else _line(one) for one in found)
    values = {"findings": [one._asdict() for one in found]}
    return Output(values, lines, exit_code=int(bool(errors)), error="findings")
