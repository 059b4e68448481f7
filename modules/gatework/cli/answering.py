"""Requests and their answers."""

import json

import click

from gatework.checks import Mode
from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine import gates
from gatework.evidence import requests
from gatework.service import answers
from gatework.service.opening import open_project
from gatework.service.results import command_to_answer
from gatework.support import prose
from gatework.work import drafts, elsewhere, sessions


@common.command("requests")
@click.argument("name", metavar="[REQUEST]", required=False)
def list_requests(name: str | None) -> Output:
    """List what waits for an answer, or show one request whole."""
    project = open_project()
    found = [requests.find(project, name)] if name else requests.all_waiting(project)
    if not found:
        return Output({"requests": []}, ["Nothing waits for an answer."])
    first = found[0]
    ctx = gates.context(answers.asker(project, first), sessions.caller(project), Mode.HOOK)
    following = command_to_answer(ctx, first) if first.state == requests.OPEN else None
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


@common.command("respond")
@common.request_id
@click.option(
    "--file", "path", metavar="FILE", help="The answer, as JSON. `-` reads standard input."
)
@click.option(
    "--text", metavar="TEXT", help="The answer: JSON, or words if the schema asks for one text."
)
def respond(name: str, path: str | None, text: str | None) -> Output:
    """Answer a request. The next step picks the answer up."""
    if (path is None) == (text is None):
        raise click.UsageError("Give one of --file and --text.", click.get_current_context())
    project = open_project()
    request, caller = requests.find(project, name), sessions.caller(project)
    answers.require_allowed(request, str(caller))
    answer = answers.from_text(request, text or "" if path is None else common.read_input(path))
    return common.answered(request, answers.respond(project, request, answer, caller), "Answered")


@common.command("approve")
@common.request_id
def approve(name: str) -> Output:
    """Say yes to a request. For people only."""
    project = open_project()
    request = requests.find(project, name)
    item = answers.decide(project, request, sessions.caller(project), approves=True)
    return common.answered(request, item, "Approved")


@common.command("reject")
@common.request_id
@click.option("--reason", required=True, metavar="TEXT", help="Why.")
def reject(name: str, reason: str) -> Output:
    """Say no to a request. For people only."""
    project, reason = open_project(), drafts.required_lines(reason, "reason")
    request = requests.find(project, name)
    item = answers.decide(project, request, sessions.caller(project), approves=False, reason=reason)
    return common.answered(request, item, "Rejected")


@common.command("sign-off")
@common.item_id
def sign_off(name: str) -> Output:
    """Vouch for an item's work as it stands, and leave it open.

    For people only. It takes the place of a review, and lapses when the work changes.
    """
    item, caller = common.find(name)
    hold = elsewhere.hold_on(item.project, item.id)
    request = answers.sign_off(item, caller)
    values = {"id": item.id, "request": request.summary(item.project)}
    following = answers.command_after_answer(request, answers.asker(item.project, request))
    lines = [f"Signed off {item.id}."]
    if not request.folder.is_relative_to(item.project.work):  # They may not have looked there.
        changed = (request.question.context or {})["changed_files"]
        lines.append(f"It changes {prose.some(changed, 10) if changed else 'no file'}.")
        lines += [f"It was parked because {hold.reason.split('. ')[0]}."] if hold else []
    return Output(values, lines, following)
