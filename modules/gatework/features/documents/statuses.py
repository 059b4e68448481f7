"""Every document and its status, derived from the runs and the files. No status is stored."""

import contextlib
from collections.abc import Iterable, Iterator

from gatework.config.project import Project
from gatework.engine.gates import config_of
from gatework.evidence import requests
from gatework.evidence.requests import Request
from gatework.features.documents import document
from gatework.features.documents.document import CLARIFY, CONSENT, QUESTIONS, REVIEW, record
from gatework.support import prose
from gatework.support.errors import GateworkError, Refused
from gatework.support.sealed import Json
from gatework.work import index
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


ACCEPTED, STALE, DRAFT, MISSING = "accepted", "stale", "draft", "missing"


def runs_by_path(project: Project) -> dict[str, list[Json]]:
    """The runs of each document, oldest first."""
    found: dict[str, list[Json]] = {}
    runs: list[Json] = [
        row.run | {"id": row.id, "phase": row.phase, "open": not row.is_closed, "file": row.path}
        for row in index.runs(project)
        if row.run and row.run["cycle"] == document.CYCLE and isinstance(row.run["inputs"], dict)
    ]
    for run in runs:
        with contextlib.suppress(GateworkError):  # Its path has since left the project.
            found.setdefault(document.place(project, str(run["inputs"].get("path"))), []).append(
                run
            )
    return found


def require_free(project: Project, path: str, *, again: bool) -> None:
    """Refuse a second run on a document, and a file that is the user's own.

    With `again`, a file that an earlier run wrote may be written anew.
    """
    runs = runs_by_path(project).get(path, [])
    if busy := [run["id"] for run in runs if run["open"]]:
        raise Refused("in-progress", f"{busy[0]} is writing {path}.", f"gatework advance {busy[0]}")
    if (project.root / path).exists() and not (runs and again):
        fix = (
            f"gatework doc regenerate {path}" if runs else "Choose another path, or move the file."
        )
        raise GateworkError("exists", f"{path} exists already, and is left as it is.", fix)


def _standing(project: Project, path: str, runs: list[Json]) -> Json:
    if not (project.root / path).is_file():
        return {"status": MISSING}
    last = next((run for run in reversed(runs) if run["outcome"] == "stabilized"), None)
    noted = document.record((project.root / last["file"]).parent) if last else {}
    edited = noted.get("accepted") != document.input_digest(project, path)
    if "accepted" not in noted or (edited and last is not runs[-1]):
        return {"status": DRAFT}
    before = noted.get("inputs", {})
    try:
        now = document.input_snapshot(project, noted.get("patterns", []), path)
        changed = [name for name in sorted(before | now) if before.get(name) != now.get(name)]
    except GateworkError as error:
        changed = [error.message]
    status = STALE if changed else ACCEPTED
    return {"status": status, "inputs": sorted(before), "changed": changed, "edited": edited}


def _causes(project: Project, run: Json) -> list[str]:
    """Why a run ended as blocked."""
    if run["outcome"] != "blocked":
        return []
    return causes(Item(project, (project.root / run["file"]).parent))


def _why_not_accepted(project: Project, run: Json) -> str:
    if run["open"]:
        return f"{run['id']} is still writing it"
    return ". ".join([f"{run['id']} ended as {run['outcome']}", *_causes(project, run)[:1]])


def unaccepted(project: Project, paths: Iterable[str]) -> dict[str, str]:
    """Those of these files that are drafts, each with the cause. Other files are the user's own."""
    known = runs_by_path(project)
    return {
        path: _why_not_accepted(project, known[path][-1])
        for path in paths
        if path in known and _standing(project, path, known[path])["status"] == DRAFT
    }


def _with_own_status(project: Project) -> Iterator[Json]:
    for path, runs in sorted(runs_by_path(project).items()):
        last = runs[-1]
        known = {"path": path, "type": last["inputs"].get("type"), "status": DRAFT}
        run = {"run": last["id"], "phase": last["phase"], "outcome": last["outcome"]}
        blank = {"inputs": [], "changed": [], "edited": False, "causes": _causes(project, last)}
        yield known | run | blank | _standing(project, path, runs)


def documents(project: Project) -> Iterator[Json]:
    found = list(_with_own_status(project))
    drafts = {one["path"] for one in found if one["status"] == DRAFT}
    for one in found:
        yield one | {"unaccepted_inputs": [path for path in one["inputs"] if path in drafts]}
