"""`gatework elaborate`."""

from __future__ import annotations

from pathlib import Path

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.support import files, prose


@common.command("elaborate")
@click.argument("path", metavar="FILE")
@click.option(
    "--from",
    "source",
    required=True,
    metavar="INSIGHTS.json",
    help="What the discussion found. `-` reads standard input.",
)
def main(path: str, source: str) -> Output:
    """Add a discussion's insights to a Markdown file.

    They go at the end of the section that `section`, or else the title, names. No byte of the
    file is changed or moved.

    \b
    {"step_id": "01-03", "step_title": "Error handling", "section": "Error handling",
     "insights": [{"personas": ["Analyst", "Architect"], "text": "Retries need a cap"}],
     "decisions": ["Cap at three"], "open_questions": ["Who is told?"]}
    """
    from gatework.documents import elaboration, insights

    project = open_project(or_new=True)
    file = files.inside(project.root, path, Path.cwd())
    found = insights.parse(common.read_input(source), "standard input" if source == "-" else source)
    made, label = elaboration.elaborate(project, file, found), project.relative(file)
    if made.section:
        where = f"Added to '{made.section}', at {label}:{made.line}"
    else:
        wanted = prose.clip(prose.one_line(found.get("section") or found["step_title"]), 80)
        where = f"No section fits '{wanted}'. Added at the end, at {label}:{made.line}"
    values = {"path": label, "section": made.section, "line": made.line, "added": made.added}
    return Output(values | {"offset": len(made.before.encode())}, [where, made.added.strip()])
