"""The product at a glance, for the board: its phase, what was found, and what can be done now."""

from __future__ import annotations

from gatework.config.project import Project
from gatework.evidence import requests
from gatework.features.product import (
    approval,
    chains,
    conditions,
    coverage,
    diff,
    feedback,
    progress,
    review,
    risks,
    stories,
)
from gatework.features.product.chains import Chains
from gatework.features.product.progress import ARCHITECT, CHANGE, DISCOVERY, Run
from gatework.service import queries
from gatework.service.runs import CUT_SHORT, why_cut_short
from gatework.support import prose
from gatework.support.sealed import Json
from gatework.work import index

_PHASES = {
    1: ("Phase 1: Product Discovery", "Product Owner View"),
    2: ("Phase 2: Technical Translation", "Software Architect View"),
    3: ("Phase 3: Implementation", "Developer View"),
}


def _phase(runs: list[Run], found: diff.Diff) -> int:
    if going := [run for run in runs if run.is_open]:
        return 2 if going[-1].cycle == ARCHITECT else 1
    approved = {run.cycle for run in runs if run.is_approved}
    if DISCOVERY not in approved:
        return 1
    return 3 if ARCHITECT in approved and not found.uncovered_capabilities else 2


def _summary(project: Project, runs: list[Run]) -> Json | None:
    """What the latest run that has anything to say found."""
    for run in reversed(runs):
        about = {"run": run.id, "cycle": run.cycle, "outcome": run.outcome}
        if run.outcome in CUT_SHORT:  # What it found on the way no longer holds.
            why = why_cut_short(progress.load(project, run))
            return about | {"lines": [f"It ended as {run.outcome}. {why}".rstrip()]}
        given, lines = progress.answers(progress.load(project, run)), []
        for answer in given.values():
            if isinstance(answer, dict) and isinstance(answer.get("summary"), str):
                verdict = {"go": "Go. ", "no_go": "No-go. "}.get(str(answer.get("verdict")), "")
                lines.append(verdict + answer["summary"])
        if made := progress.published(project, run):
            counts = (len(made["records"]), len(made["stories"]))
            records, told = (
                prose.count(counts[0], "record"),
                prose.count(counts[1], "story", "stories"),
            )
            lines.append(f"Published {records} and {told}.")
        if lines:
            return about | {"lines": lines}
    return None


def _open_run(project: Project, run: Run) -> Json:
    waiting = requests.waiting(progress.load(project, run))
    request = waiting[-1].summary(project) if waiting else None
    return queries.run_summary(run.row) | {"request": request}


def _action(label: str, why_not: str | None, **more: object) -> Json:
    return {"label": label, "available": not why_not, "reason": why_not} | more


def _cycle_action(project: Project, label: str, cycle: str, why_not: str | None) -> Json:
    inputs = project.config.cycles.get(cycle, {}).get("inputs", {})
    return _action(label, conditions.busy(project, cycle) or why_not, cycle=cycle, inputs=inputs)


def _begin(project: Project, runs: list[Run]) -> Json:
    """With a `request`: approve it and advance its `run`. Then `story` is the one to start."""
    label = "Begin implementation"
    for run in (run for run in runs if run.is_open and run.cycle == ARCHITECT):
        for request in requests.waiting(progress.load(project, run)):
            if request.question.kind == "approval":
                made = progress.published(project, run).get("stories", [])
                first = made[0]["id"] if made else None
                return _action(label, None, request=request.id, run=run.id, story=first)
    story = approval.first_ready(project)
    why_not = None if story else "no story waits for approval, and none is ready"
    return _action(label, why_not, request=None, run=None, story=story and story.id)


def _actions(project: Project, runs: list[Run], known: Chains) -> dict[str, Json]:
    undiscovered = conditions.undiscovered(project)
    no_architect = (
        undiscovered
        or conditions.no_functional_capability(project)
        or conditions.no_scope(project)
        or conditions.nothing_to_do(project)
    )
    return {
        "validate_idea": _cycle_action(
            project, "Validate idea", DISCOVERY, conditions.discovered(project)
        ),
        "start_technical_translation": _cycle_action(
            project, "Start technical translation", ARCHITECT, no_architect
        ),
        "begin_implementation": _begin(project, runs),
        "request_change": _cycle_action(project, "Request change", CHANGE, undiscovered),
        "check_superseded": _action(  # `review.check` does it.
            "Check for superseded", None if known.records else "there are no records yet"
        ),
    }


def overview(project: Project) -> Json:
    """Plain JSON values. It changes nothing."""
    rows, known, runs = index.items(project), chains.load(project), progress.runs(project)
    told = stories.load(project, rows)
    found = diff.compute(known, told)
    number, going = _phase(runs, found), [run for run in runs if run.is_open]
    reports = (progress.document(project, run.id, progress.REPORT) for run in reversed(runs))
    return {
        "number": number,
        "phase": _PHASES[number][0],
        "role": _PHASES[number][1],
        "summary": _summary(project, runs),
        "coverage": coverage.to_json(coverage.compute(known, told)),
        "diff": found._asdict() | {"new_risks": risks.new(project)},
        "needs_review": [review.to_json(known, story) for story in diff.affected(known, told)],
        "feedback": [feedback.to_json(project, row) for row in feedback.unsettled(rows)],
        "run": _open_run(project, going[-1]) if going else None,
        "actions": _actions(project, runs, known),
        "report": next((project.relative(path) for path in reports if path.is_file()), None),
    }
