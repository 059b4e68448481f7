"""`gatework coverage`."""

from __future__ import annotations

from collections.abc import Iterator

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.product import chains, coverage, stories
from gatework.support import prose
from gatework.work import index
from gatework.work.evidence import Json


def _cells(one: coverage.Covered) -> list[str]:
    remarks = [prose.some(one.stories)] * bool(one.stories)
    remarks += [f"abandoned: {prose.some(one.abandoned)}"] * bool(one.abandoned)
    name = prose.clip(one.name, 80) + (f"  ({'; '.join(remarks)})" if remarks else "")
    return [one.id, one.status, f"{one.done}/{len(one.stories) + len(one.abandoned)}", name]


def _lines(covered: list[coverage.Covered], values: Json) -> Iterator[str]:
    for subtype in dict.fromkeys([*chains.SUBTYPES, *(one.subtype for one in covered)]):
        rows = [_cells(one) for one in covered if one.subtype == subtype]
        if rows:
            yield f"{subtype.replace('_', '-').capitalize()}:"
            yield from (f"  {row}" for row in output.table(["ID", "STATUS", "DONE", "NAME"], rows))
    yield from ("! {path}:{line}: {message}".format(**problem) for problem in values["problems"])
    yield values["summary"]


@common.command("coverage")
def main() -> Output:
    """Show how far each current capability is built."""
    project = open_project()
    rows, known = index.items(project, output.progress), chains.load(project)
    told, unread = stories.scan(project, rows)
    covered = coverage.compute(known, told)
    problems = [problem._asdict() for problem in (*known.problems, *unread)]
    values = coverage.to_json(covered) | {"problems": problems}
    return Output(values, _lines(covered, values))
