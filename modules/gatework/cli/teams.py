"""Working with others: the audit, renumbering and merging."""

from pathlib import Path

import click

from gatework.cli import annotations, common, output
from gatework.cli.output import Output
from gatework.config.project import Project
from gatework.service import checking
from gatework.service.opening import open_project
from gatework.support import prose
from gatework.teams.audit import ERROR, Finding
from gatework.work import index, sessions


def _said(one: Finding) -> str:
    return f"{one.id} {one.message}".strip()


def _line(one: Finding) -> str:
    return f"{one.path}: {'' if one.severity == ERROR else 'warning: '}{one.code}: {_said(one)}"


def _annotation(project: Project, one: Finding) -> str:
    return annotations.annotation(project, one.severity, one.code, _said(one), one.path)


@common.command("audit")
@click.option(
    "--since",
    metavar="GIT_REF",
    help="Only what this branch did since it left GIT_REF; each close needs its record.",
)
@click.option("--staged", is_flag=True, help="Audit what is about to be committed.")
@click.option("--github", is_flag=True, help="Print the findings as GitHub Actions annotations.")
def audit_items(since: str | None, staged: bool, github: bool) -> Output:
    """Find items closed without cause, clashing IDs and broken links.

    Warnings alone leave the exit code at 0.
    """
    project = open_project()
    rows = index.items(project, output.progress)
    if staged:
        from gatework.teams import audit_since

        found = audit_since.staged_findings(project, since or "HEAD", checking.whole_audit)
        scope = "in what is staged"
    elif since is None:
        found, scope = checking.whole_audit(project, rows), f"in {prose.count(len(rows), 'item')}"
    else:
        from gatework.teams import audit_since

        found = audit_since.findings(project, rows, since, checking.whole_audit)
        scope = f"since {since}"
    errors = sum(one.severity == ERROR for one in found)
    warnings = f" and {prose.count(len(found) - errors, 'warning')}" if errors < len(found) else ""
    lines = [f"{prose.count(errors, 'finding')}{warnings} {scope}."]
    lines += (_annotation(project, one) if github else _line(one) for one in found)
    values = {"findings": [one._asdict() for one in found]}
    return Output(values, lines, exit_code=int(bool(errors)), error="findings")


@common.command("renumber")
@click.argument("name", metavar="ID|PATH")
def renumber(name: str) -> Output:
    """Give an item a new ID, and mend every link to it.

    Where two items have one ID, give the path of the WORK.md, or the folder, that is to change.
    """
    from gatework.teams import renumbering, reservations

    project = open_project()
    before = renumbering.named(project, name)
    item, mended, unsure = renumbering.renumber(before, sessions.caller(project))
    lines = [f"{before.id} is now {item.id}: {item.path}"]
    if mended:
        lines.append(f"Mended {prose.some(mended)}")
    if unsure:
        lines.append(f"Could not tell whether these mean {item.id}; they are unchanged:")
        lines += (f"  {place}" for place in unsure)
    if project.config.settings.team.reserve and item.entry.get("cycle"):
        lines += reservations.rename_claim(project, before.id, item.id)
    values = {"id": item.id, "was": before.id, "path": item.path}
    return Output(values | {"mended": mended, "unsure": unsure}, lines, "gatework audit")


_VERSION = click.Path(exists=True, dir_okay=False, path_type=Path)


@common.command("merge-driver", hidden=True)
@click.argument("base", type=_VERSION)
@click.argument("ours", type=_VERSION)
@click.argument("theirs", type=_VERSION)
@click.argument("path")
def merge_driver(base: Path, ours: Path, theirs: Path, path: str) -> Output:
    """Merge two versions of a WORK.md or its ledger into OURS."""
    from gatework.teams import merging

    if merging.drive(base, ours, theirs, path):
        return Output({"path": path, "clean": True})
    lines = [f"{path}: the two sides conflict."]
    if not base.stat().st_size and Path(path).name == "WORK.md":
        lines.append(
            "Both sides created it. If they are two items, abort the merge, run "
            f"`gatework renumber {Path(path).parent.name}`, commit, and merge (not rebase) again."
        )
    return Output({"path": path, "clean": False}, lines, exit_code=1, error="conflict")
