"""`gatework approve`."""

from __future__ import annotations

from gatework.cli import common
from gatework.cli.output import Output
from gatework.engine import answers
from gatework.engine.opening import open_project
from gatework.work import requests, sessions


@common.command("approve")
@common.request_id
def main(name: str) -> Output:
    """Say yes to a request. For people only."""
    project = open_project()
    request = requests.find(project, name)
    item = answers.decide(project, request, sessions.caller(project))
    return common.answered(request, item, "Approved")
