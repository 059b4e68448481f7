"""`gatework status`."""

from __future__ import annotations

from gatework.cli import common, listing, output
from gatework.cli.output import Output
from gatework.engine import notices
from gatework.engine.opening import open_project
from gatework.support import prose
from gatework.work import index, links, requests, views


@common.command("status")
def main() -> Output:
    """Say what is in progress, what waits, and what is stale."""
    project = open_project()
    rows = index.items(project, output.progress)
    unclosed, ready = views.select(rows), links.ready(project, rows)
    going = list(views.summaries(project, (r for r in unclosed if r.phase or r.session), rows))
    stale = [row.id for row in unclosed if links.stale_days(project, row) is not None]
    waiting = [request.summary(project) for request in requests.all_waiting(project)]
    counts = {"open": len(unclosed), "ready": len(ready), "closed": sum(r.is_closed for r in rows)}
    said, problems = notices.of(project, rows), views.problems(rows)
    lines = [
        "{open} open, {ready} ready, {closed} closed.".format(**counts),
        *listing.lines(going, problems, "Nothing is in progress."),
        *(f"{r['id']} waits for {r['who']}: {r['kind']} on {r['item']}." for r in waiting),
        *[f"Stale: {prose.some(stale, 10)}."] * bool(stale),
        *said,
    ]
    if waiting or going:
        following = "gatework requests" if waiting else f"gatework show {going[0]['id']}"
    else:
        following = (
            f"gatework start {ready[0].id}" if ready else 'gatework new "TITLE" -d "DELIVERABLE"'
        )
    values = {"counts": counts, "items": going, "requests": waiting, "stale": stale}
    return Output(values | {"notices": said, "problems": problems}, lines, following)
