"""`gatework ready`."""

from __future__ import annotations

from gatework.cli import common, listing, output
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.work import index, links, views


@common.command("ready")
def main() -> Output:
    """List the items that nothing blocks and nobody holds."""
    project = open_project()
    rows = index.items(project, output.progress)
    items = list(views.summaries(project, links.ready(project, rows), rows))
    problems = views.problems(rows)
    return Output(
        {"items": items, "problems": problems},
        listing.lines(items, problems, "Nothing is ready."),
        f"gatework start {items[0]['id']}" if items else None,
    )
