"""`gatework audit`."""

from __future__ import annotations

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.support import prose
from gatework.work import audit, index


@common.command("audit")
def main() -> Output:
    """Find items closed without cause, clashing IDs and broken links."""
    project = open_project()
    rows = index.items(project, output.progress)
    found = audit.of_items(project, rows)
    lines = [f"{prose.count(len(found), 'finding')} in {prose.count(len(rows), 'item')}."]
    lines += (f"{one.path}: {one.code}: {one.id} {one.message}" for one in found)
    values = {"findings": [one._asdict() for one in found]}
    return Output(values, lines, exit_code=int(bool(found)), error="findings")
