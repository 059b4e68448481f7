"""`gatework respond`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.engine import answers
from gatework.engine.opening import open_project
from gatework.work import requests, sessions


@common.command("respond")
@common.request_id
@click.option(
    "--file", "path", metavar="FILE", help="The answer, as JSON. `-` reads standard input."
)
@click.option(
    "--text", metavar="TEXT", help="The answer: JSON, or words if the schema asks for one text."
)
def main(name: str, path: str | None, text: str | None) -> Output:
    """Answer a request. The next step picks the answer up."""
    if (path is None) == (text is None):
        raise click.UsageError("Give one of --file and --text.", click.get_current_context())
    project = open_project()
    request, caller = requests.find(project, name), sessions.caller(project)
    answers.require_allowed(request, str(caller))
    answer = answers.from_text(request, text or "" if path is None else common.read_input(path))
    return common.answered(request, answers.respond(project, request, answer, caller), "Answered")
