"""Why a document's run ended as blocked: a person's refusal, or what QA still wanted."""

from __future__ import annotations

from gatework.documents.document import record
from gatework.support import prose
from gatework.work import requests
from gatework.work.item import Item


def findings(run: Item, visit: int) -> list[str]:
    """What the mechanical checks and the review found in that visit to QA."""
    checked = record(run.folder).get("findings", {})
    found = list(checked["lines"]) if checked.get("visit") == visit else []
    for request in requests.of(run):
        about = (request.question.kind, request.question.binding.get("visit"), request.state)
        if about == ("review", visit, requests.ANSWERED):
            found += request.answer.get("findings", [])
    return found


def refusal(run: Item) -> list[str]:
    """A line that says so, if a person refused the document."""
    given = [r.answer for r in requests.of(run) if r.question.kind == "consent" and r.answer]
    if not given or given[-1]["decision"] != "refuse":
        return []
    reason = given[-1].get("reason") or given[-1].get("notes") or "no reason given"
    return [f"A person refused {run.meta['inputs']['path']}: {prose.one_line(reason)}"]


def causes(run: Item) -> list[str]:
    wanted = findings(run, len(run.history))
    return refusal(run) or [f"QA still wanted: {prose.one_line(text)}" for text in wanted]
