"""`gatework search`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.features.search.entries import ITEM, KINDS
from gatework.service.opening import open_project
from gatework.support import prose
from gatework.support.errors import BadFile, GateworkError
from gatework.work.item import Item

if TYPE_CHECKING:
    from gatework.config.project import Project
    from gatework.features.search.embeddings import Model
    from gatework.features.search.ranking import Found, Hit


def _model(project: Project, *, insist: bool) -> tuple[Model | None, str | None]:
    """The model, or else a note that says why there is none."""
    from gatework.features.search import model_files

    try:
        files = model_files.locate(project, insist=insist)
        from gatework.features.search.embeddings import Model

        return Model(project, files), None
    except GateworkError as error:
        if insist:
            raise
        if error.code == "missing-extra":
            return None, "Searched by words only. The 'semantic' extra adds search by meaning."
        return None, f"Searched by words only. {error.message}\n{error.fix}"


def _result(project: Project, found: Found, hit: Hit) -> dict[str, Any]:
    newer = found.superseded_by.get(hit.path)
    status = "superseded" if newer else "current"
    if hit.kind == ITEM:
        try:
            status = hit.status or Item(project, (project.root / hit.path).parent).status
        except BadFile:
            status = "unreadable"
    return {"id": hit.id} | hit._asdict() | {"status": status, "superseded_by": newer}


def _cells(result: dict[str, Any]) -> list[str]:
    remark = f"superseded by {result['superseded_by']}" if result["superseded_by"] else ""
    if result["kind"] == ITEM and result["status"] != "active":
        remark = result["status"]
    title = prose.clip(result["title"], 100) + (f" ({remark})" if remark else "")
    return [result["id"], result["kind"], title]


# With no short options, and unknown ones let through, a query may start with a dash.
@common.command(
    "search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice(KINDS, case_sensitive=False),
    help="Only this kind. Repeatable.",
)
@click.option(
    "--limit", type=click.IntRange(1, 1000), default=10, metavar="N", help="At most N (10)."
)
@click.option(
    "--meaning/--words",
    default=None,
    help="Fail if there is no model, or do not use it. By default it is used if at hand.",
)
def search(
    query: tuple[str, ...], kinds: tuple[str, ...], limit: int, meaning: bool | None
) -> Output:
    """Search records, memories and items. Any text is a query."""
    from gatework.features.search import ranking

    project = open_project()
    model, note = (None, None) if meaning is False else _model(project, insist=bool(meaning))
    found = ranking.search(
        project,
        " ".join(query),
        limit=limit,
        kinds=kinds or KINDS,
        model=model,
        reading=partial(output.progress, description="Indexing"),
        embedding=partial(output.progress, description="Embedding", least=20),
    )
    results = [_result(project, found, hit) for hit in found.hits]
    lines = list(output.table(["ID", "KIND", "TITLE"], map(_cells, results))) or [
        "Nothing matches."
    ]
    if found.problems:
        lines.append(f"! Not searched: {prose.some([str(p) for p in found.problems], 3)}")
    values = {
        "results": results,
        "mode": "meaning" if model else "words",
        "note": note,
        "embedded": found.embedded,
        "problems": [problem._asdict() for problem in found.problems],
    }
    return Output(values, [*lines, *filter(None, [note])])
