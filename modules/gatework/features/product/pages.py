"""The product on the board: its page and buttons, and the words of its requests."""

from starlette.responses import Response

from gatework.board import actions, form_fingerprint, markup, request_card
from gatework.board.form_fingerprint import FormFingerprint
from gatework.board.rendering import item_address
from gatework.board.site import Notice, Page, Visit
from gatework.config.project import Project
from gatework.engine.moves import Event
from gatework.evidence import requests
from gatework.evidence.requests import Question
from gatework.features.product import (
    approval,
    chains,
    checks,
    coverage,
    pending_work,
    progress,
    review,
    stories,
    to_approve,
)
from gatework.features.product.chains import Chains
from gatework.features.product.progress import (
    ABOUT_STORIES,
    ARCHITECT,
    CHANGE,
    DISCOVERY,
    STORY_APPROVAL,
    ProductRun,
)
from gatework.service import answers, queries, steps
from gatework.service.runs import CUT_SHORT, why_cut_short
from gatework.support import prose
from gatework.support.errors import GateworkError, Refused
from gatework.support.sealed import Json
from gatework.work import index, store
from gatework.work.item import Item

_PHASES = {
    1: ("Phase 1: Product Discovery", "Product Owner View"),
    2: ("Phase 2: Technical Translation", "Software Architect View"),
    3: ("Phase 3: Implementation", "Developer View"),
}


def _phase(runs: list[ProductRun], found: pending_work.Diff) -> int:
    if going := [run for run in runs if run.is_open]:
        return 2 if going[-1].cycle in ABOUT_STORIES else 1
    approved = {run.cycle for run in runs if run.is_approved}
    if DISCOVERY not in approved:
        return 1
    return 3 if approved & set(ABOUT_STORIES) and not found.uncovered_capabilities else 2


def _summary(project: Project, runs: list[ProductRun]) -> Json | None:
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
        if run.cycle == ARCHITECT and (made := progress.published(project, run)):
            counts = (len(made["records"]), len(made["stories"]))
            records, told = (
                prose.count(counts[0], "record"),
                prose.count(counts[1], "story", "stories"),
            )
            lines.append(f"Published {records} and {told}.")
        if lines:
            return about | {"lines": lines}
    return None


def _open_run(project: Project, run: ProductRun) -> Json:
    waiting = requests.waiting(progress.load(project, run))
    request = waiting[-1].summary(project) if waiting else None
    return queries.run_summary(run.row) | {"request": request}


def _action(label: str, why_not: str | None, **more: object) -> Json:
    return {"label": label, "available": not why_not, "reason": why_not} | more


def _cycle_action(project: Project, label: str, cycle: str, why_not: str | None) -> Json:
    inputs = project.config.cycles.get(cycle, {}).get("inputs", {})
    return _action(label, checks.busy(project, cycle) or why_not, cycle=cycle, inputs=inputs)


def _first_step(project: Project, runs: list[ProductRun]) -> Json:
    """With a `request`: approve it and advance its `run`. Then `story` is the one to start."""
    label = "Begin implementation"
    for run in (run for run in runs if run.is_open and run.cycle in ABOUT_STORIES):
        for request in requests.waiting(progress.load(project, run)):
            if request.question.kind == "approval":
                made = progress.published(project, run).get("stories", [])
                first = made[0]["id"] if made else None
                return _action(label, None, request=request.id, run=run.id, story=first)
    story = approval.first_ready(project)
    why_not = None if story else "no story waits for approval, and none is ready"
    return _action(label, why_not, request=None, run=None, story=story and story.id)


def _actions(project: Project, runs: list[ProductRun], known: Chains) -> dict[str, Json]:
    undiscovered = checks.undiscovered(project)
    no_architect = (
        undiscovered
        or checks.no_functional_capability(project)
        or checks.no_scope(project)
        or checks.nothing_to_do(project)
    )
    return {
        "validate_idea": _cycle_action(
            project, "Validate idea", DISCOVERY, checks.discovered(project)
        ),
        "start_technical_translation": _cycle_action(
            project, "Start technical translation", ARCHITECT, no_architect
        ),
        "ask_about_stories": _cycle_action(
            project,
            "Ask again about the stories",
            STORY_APPROVAL,
            checks.nothing_left_over(project),
        ),
        "begin_implementation": _first_step(project, runs),
        "request_change": _cycle_action(project, "Request change", CHANGE, undiscovered),
        "check_superseded": _action(  # `review.check` does it.
            "Check for superseded", None if known.records else "there are no records yet"
        ),
    }


def overview(project: Project) -> Json:
    """Plain JSON values. It changes nothing."""
    rows, known, runs = index.items(project), chains.load(project), progress.runs(project)
    told = stories.load(project, rows)
    found = pending_work.compute_diff(known, told)
    number, going = _phase(runs, found), [run for run in runs if run.is_open]
    reports = (progress.document(project, run.id, progress.REPORT) for run in reversed(runs))
    return {
        "number": number,
        "phase": _PHASES[number][0],
        "role": _PHASES[number][1],
        "summary": _summary(project, runs),
        "coverage": coverage.to_json(coverage.compute(known, told)),
        "diff": found._asdict() | {"new_risks": pending_work.new_risks(project)},
        "needs_review": [
            review.to_json(known, story) for story in pending_work.affected(known, told)
        ],
        "feedback": [
            pending_work.feedback_json(project, row)
            for row in pending_work.unsettled_feedback(rows)
        ],
        "run": _open_run(project, going[-1]) if going else None,
        "actions": _actions(project, runs, known),
        "report": next((project.relative(path) for path in reports if path.is_file()), None),
    }


_PIVOT = "A risk is high. Approve takes the first pivot, and Reject keeps the course."


def prompt(item: Item, question: Question) -> str | None:
    return _PIVOT if question.key == "pivot_choice" else None


def with_report(item: Item, question: Question, content: request_card.Content) -> None:
    """A person approves a product run by its report."""
    if question.kind == "approval" and (text := to_approve.report_of(item)):
        content.records = to_approve.what_it_records(item)
        content.documents = [
            {"path": "Report", "html": markup.html(item.project, item.folder, text)}
        ]


def _seen(call: Visit, action: Json) -> FormFingerprint:
    """With the stories' plan, if the button would approve it."""
    found = form_fingerprint.fingerprints({"What this button does": action})
    if not action.get("request"):
        return found
    request = requests.find(call.project, action["request"])
    return found | request_card.seen_of(Item(call.project, request.folder), request)


def _seen_of_story(story: Json | None) -> FormFingerprint:
    return form_fingerprint.fingerprints({"Its state, or a record that it rests on": story})


def _records_of_beginning(call: Visit, action: Json) -> list[str]:
    return (
        to_approve.what_it_records(store.find(call.project, action["run"])) if action["run"] else []
    )


def page(call: Visit) -> Page:
    project, found = call.project, overview(call.project)
    going = {run.id: progress.load(project, run) for run in progress.runs(project) if run.is_open}
    driven = [
        (answers.outermost(Item(project, request.folder)).id, request)
        for request in call.waiting
        if going and request.folder.parent == project.runs
    ]
    values = {
        "product": found,
        "seen": {key: _seen(call, action) for key, action in found["actions"].items()},
        "records": _records_of_beginning(call, found["actions"]["begin_implementation"]),
        "story_seen": {story["id"]: _seen_of_story(story) for story in found["needs_review"]},
        "requests": [
            request_card.asked(call, request) for name, request in driven if name in going
        ],
        "resting": [
            (run, form_fingerprint.of_item(run))
            for name, run in going.items()
            if name not in dict(driven)
        ],
        "statuses": coverage.WORDS,
    }
    return Page("product", values)


def report_to_read(call: Visit) -> Response:
    project = call.project
    for run in reversed(progress.runs(project, progress.DISCOVERY)):
        if progress.document(project, run.id, progress.REPORT).is_file():
            saved_as = {"content-disposition": 'attachment; filename="validation-report.md"'}
            text = prose.printable(to_approve.report_of(progress.load(project, run)) or "")
            return Response(text, 200, saved_as, "text/markdown")
    raise GateworkError("not-found", "There is no validation report yet.", "Validate an idea.")


def _begin(call: Visit, action: Json) -> Notice:
    """Approve the stories if they wait for that, and name the one to start with."""
    project, said = call.project, "No story waits for approval."
    if action["request"]:
        request = requests.find(project, action["request"])
        run = answers.decide(project, request, call.caller, approves=True)
        step = steps.take(run, Event("advance", call.caller))
        if step.item.meta.get("outcome") != progress.APPROVED:
            return actions.of_step(step)
        said = "The stories are approved."
    name = overview(project)["actions"]["begin_implementation"]["story"]
    if name is None:
        return Notice(said, lines=["None is ready to start."])
    is_item = any(row.id == name for row in call.rows)  # It may be Backlog.md's.
    title = store.find(project, name).title if is_item else ""
    return Notice(
        f"{said} Begin with {name}.",
        lines=[title],
        for_agent=f"Run `gatework handoff {name}` and do what it says.",
        link=(item_address(name), f"Open {name}") if is_item else None,
    )


def act(call: Visit) -> Notice:
    project, verb = call.project, call.path["verb"]
    if (action := overview(project)["actions"].get(verb)) is None:
        raise actions.no_such_action()
    if verb == "begin_implementation" and call.given.get("request", "") != (
        action["request"] or ""
    ):
        message = "The stories that wait are no longer those that you saw, so none was approved."
        raise Refused("changed", message, "Look at the page again.")
    form_fingerprint.require(call, "The product", lambda: _seen(call, action))
    if not action["available"]:
        raise Refused("not-now", f"Not now: {action['reason']}", "")
    if "cycle" in action:
        inputs = {
            key: text for key in action["inputs"] if (text := call.given.get(key, "").strip())
        }
        return actions.of_step(steps.start_run(project, action["cycle"], inputs, call.caller))
    if verb == "begin_implementation":
        return _begin(call, action)
    if found := review.check(project):
        count = prose.count(len(found), "story rests", "stories rest")
        return Notice(f"{count} on a superseded record.", "waits", ["Relink or archive each."])
    return Notice("No story rests on a superseded record.")


def on_story(call: Visit) -> Notice:
    """The ways out for a story that rests on a superseded record."""
    project, name, verb = call.project, call.path["name"], call.path["verb"]
    listed = {story["id"]: story for story in overview(project)["needs_review"]}
    form_fingerprint.require(call, name, lambda: _seen_of_story(listed.get(name)))
    if verb == "relink":
        review.relink(project, [name])
        return Notice(f"Relinked {name} to the newest versions.")
    if verb != "archive":
        raise actions.no_such_action()
    for unfinished in review.to_abandon(review.archive(project, [name], call.caller)):
        event = Event("abandon", call.caller, reason=review.ARCHIVED)
        steps.take(store.find(project, unfinished), event)
    return Notice(f"Archived {name}.")
