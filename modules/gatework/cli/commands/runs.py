"""`gatework runs`."""

from __future__ import annotations

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.work import index, views


@common.command("runs")
def main() -> Output:
    """List the runs, oldest first."""
    rows = index.runs(open_project())
    runs = [views.run_summary(row) for row in rows if row.run]
    runs.sort(key=lambda run: (str(run["created"]), run["number"] or 0))
    cells = (
        [
            run["id"],
            f"{run['cycle']} #{run['number']}",
            run["outcome"] or run["phase"] or "",
            run["title"],
        ]
        for run in runs
    )
    problems = views.problems(rows)
    lines = list(output.table(["ID", "RUN", "WHERE", "TITLE"], cells)) or ["No runs yet."]
    lines += ("! {path}:{line}: {message}".format(**problem) for problem in problems)
    return Output({"runs": runs, "problems": problems}, lines)
