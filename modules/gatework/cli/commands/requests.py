"""`gatework requests`."""

from __future__ import annotations

import json

import click

from gatework.checks import Mode
from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine import gates
from gatework.engine.opening import open_project
from gatework.engine.step import to_answer
from gatework.support import prose
from gatework.work import requests, sessions
from gatework.work.item import Item


@common.command("requests")
@click.argument("name", metavar="[REQUEST]", required=False)
def main(name: str | None) -> Output:
    """List what waits for an answer, or show one request whole."""
    project = open_project()
    found = [requests.find(project, name)] if name else requests.all_waiting(project)
    if not found:
        return Output({"requests": []}, ["Nothing waits for an answer."])
    first = found[0]
    ctx = gates.context(Item(project, first.folder), sessions.caller(project), Mode.HOOK)
    following = to_answer(ctx, first) if first.state == requests.OPEN else None
    if name:
        whole = first.whole(project)
        lines = [f"{first.id} ({first.state}): {first.question.prompt}"]
        for key in filter(whole.get, ("context", "schema", "answer")):
            lines.append(f"{key}: {json.dumps(whole[key], ensure_ascii=False)}")
        return Output({"requests": [whole]}, lines, following)
    rows = (
        [r.id, r.item, r.question.kind, r.question.who, prose.clip(r.question.prompt, 100)]
        for r in found
    )
    table = output.table(["REQUEST", "FOR", "KIND", "WHO", "PROMPT"], rows)
    return Output({"requests": [r.summary(project) for r in found]}, table, following)
