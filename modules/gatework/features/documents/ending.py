"""What was said about a document on its way, and why its run ended as blocked."""

from __future__ import annotations

from gatework.engine.gates import config_of
from gatework.evidence import requests
from gatework.evidence.requests import Request
from gatework.features.documents.document import record
from gatework.features.documents.kinds import CLARIFY, CONSENT, QUESTIONS, REVIEW
from gatework.support import prose
from gatework.support.sealed import Json
from gatework.work.item import Item


def _answered(run: Item, *kinds: str) -> list[Request]:
    found = (request for request in requests.of(run) if request.state == requests.ANSWERED)
    return [request for request in found if request.question.kind in kinds]


def findings(run: Item, visit: int) -> list[str]:
    """What the mechanical checks and the review found in that visit to QA."""
    checked = record(run.folder).get("findings", {})
    found = list(checked["lines"]) if checked.get("visit") == visit else []
    for request in _answered(run, REVIEW):
        if request.question.binding.get("visit") == visit:
            found += request.answer.get("findings", [])
    return found


def remarks(run: Item) -> list[str]:
    """The findings of the last review, if it passed the text all the same."""
    reviews = [request.answer for request in _answered(run, REVIEW)]
    return reviews[-1].get("findings", []) if reviews and reviews[-1]["passed"] else []


def comments(consent: Json) -> list[str]:
    """What a person wrote beside their decision."""
    written = (consent.get(key, "").strip() for key in ("notes", "reason"))
    return list(dict.fromkeys(filter(None, written)))


def missing(run: Item) -> list[str]:
    """What the writer needs and cannot get. Empty while the questions may go on."""
    given = _answered(run, CLARIFY, QUESTIONS)
    if not given or given[-1].answer.get("abandon"):
        return []
    last = given[-1]
    if last.answer.get("missing"):
        return list(last.answer["missing"])
    rounds = [
        request
        for request in given
        if request.question.kind == QUESTIONS and request.question.binding == last.question.binding
    ]
    if len(rounds) >= config_of(run).thresholds.circuit_breaker:
        return list(last.answer.get("questions", []))
    return []


def unanswered(run: Item) -> list[str]:
    """Lines that say what is missing, if the run cannot go on without it."""
    lines = [f"Missing: {prose.one_line(text)}" for text in missing(run)]
    if lines and not _answered(run, CLARIFY, QUESTIONS)[-1].answer.get("missing"):
        rounds = prose.count(config_of(run).thresholds.circuit_breaker, "round")
        return [f"Circuit breaker: questions are still open after {rounds}.", *lines]
    return lines


def refusal(run: Item) -> list[str]:
    """A line that says so, if a person refused the document."""
    given = [request.answer for request in _answered(run, CONSENT)]
    if not given or given[-1]["decision"] != "refuse":
        return []
    reason = "; ".join(comments(given[-1])) or "no reason given"
    return [f"A person refused {run.meta['inputs']['path']}: {prose.one_line(reason)}"]


def causes(run: Item) -> list[str]:
    if found := refusal(run) or unanswered(run):
        return found
    return [f"QA still wanted: {prose.one_line(text)}" for text in findings(run, len(run.history))]
