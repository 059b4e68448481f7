"""`gatework reject`."""

from __future__ import annotations

from gatework.cli import common
from gatework.cli.output import Output
from gatework.engine import answers
from gatework.engine.opening import open_project
from gatework.work import requests, sessions


@common.command("reject")
@common.request_id
@common.reason
def main(name: str, reason: str) -> Output:
    """Say no to a request. For people only."""
    project = open_project()
    request = requests.find(project, name)
    item = answers.decide(project, request, sessions.caller(project), reason)
    return common.answered(request, item, "Rejected")
