"""`gatework diff`."""

from __future__ import annotations

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.product import chains, diff, feedback, stories
from gatework.support import prose
from gatework.work import index


@common.command("diff")
def main() -> Output:
    """Show what the architect has yet to deal with."""
    project = open_project()
    rows, known = index.items(project, output.progress), chains.load(project)
    told, unread = stories.scan(project, rows)
    found = diff.compute(known, told)._asdict()
    found["open_feedback"] = [row.id for row in feedback.unsettled(rows)]
    lines = [
        f"{key.replace('_', ' ').capitalize()} ({len(names)}): {prose.some(names, 50)}"
        for key, names in found.items()
        if names
    ]
    following = "gatework run architect" if lines else None
    problems = [problem._asdict() for problem in (*known.problems, *unread)]
    lines = lines or ["The diff is empty, and no feedback is open."]
    lines += ("! {path}:{line}: {message}".format(**problem) for problem in problems)
    return Output(found | {"problems": problems}, lines, following)
