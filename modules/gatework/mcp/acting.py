"""The tools that act as an agent. None can sign off, approve or take."""

from __future__ import annotations

from typing import Any

from gatework.checks import Mode
from gatework.checks.result import FAIL
from gatework.config.project import Project
from gatework.engine import answers, gates, wording
from gatework.engine.moves import BLOCKED, Event
from gatework.engine.step import Step, next_command
from gatework.hooks import edits, steps
from gatework.mcp.catalog import ACTIONS
from gatework.mcp.identity import caller
from gatework.support.errors import GateworkError
from gatework.work import create, requests, store
from gatework.work.evidence import Json
from gatework.work.item import Item


def _refusal(message: str, fix: str | None) -> Json:
    return {"error": {"code": "refused", "message": message, "fix": fix or "See `checks`."}}


def _of_step(step: Step) -> Json:
    """The step as `--json` gives it, with the whole request if this caller may answer it."""
    values, request = step.to_json(), step.request
    if request and request.question.who == requests.ANYONE:
        values["request"] = request.whole(step.item.project)
    elif request:
        values["notes"] += wording.request_lines(step.item, request, agent=True)[-1:]
    return values | (_refusal(wording.headline(step), step.next) if step.state == BLOCKED else {})


def new(project: Project, given: Json) -> Json:
    quick = given.pop("quick", False)
    draft = create.Draft(**given)
    item = create.create(
        project, draft._replace(deliverables=draft.deliverables or [draft.title] * quick)
    )
    if not quick:
        return {"id": item.id, "path": item.path, "next": f"gatework start {item.id}"}
    event = Event("start", caller(project), cycle=project.config.routing["quick"])
    return _of_step(steps.take(item, event))


def edit(project: Project, given: Json) -> Json:
    item = store.find(project, given.pop("id"))
    if not given:
        raise GateworkError("usage", "Nothing to change was given.", "Add a field besides `id`.")
    item = edits.edit(item, edits.Edit(**given), caller(project))
    return {"id": item.id, "path": item.path}


def _require_fitting(action: str, given: Json) -> None:
    needed, optional = ACTIONS[action]
    faults = [f"needs `{key}`" for key in needed if key not in given]
    faults += [f"takes no `{key}`" for key in given if key not in (*needed, *optional)]
    if faults:
        raise GateworkError("usage", f"{action} {' and '.join(faults)}.", "Mend the arguments.")


def _tick(item: Item, numbers: list[int]) -> Json:
    who = caller(item.project)
    item = edits.tick(item, [int(number) for number in numbers], who)
    left = [n for n, box in enumerate(item.deliverables, 1) if not box.ticked]
    counts = {"done": len(item.deliverables) - len(left), "total": len(item.deliverables)}
    following = None if left else next_command(gates.context(item, who, Mode.HOOK))
    return {"id": item.id, "deliverables": counts, "open": left, "next": following}


def _change_scope(item: Item, given: Json) -> Json:
    who, number, reason = caller(item.project), int(given["number"]), given["reason"]
    if "text" in given:
        item = edits.reword(item, number, given["text"], reason, who)
    else:
        item, _ = edits.descope(item, number, reason, who)
    return {"id": item.id, "deliverables": [box.text for box in item.deliverables]}


def step(project: Project, given: Json) -> Json:
    name, action = given.pop("id"), given.pop("action")
    _require_fitting(action, given)
    item = store.find(project, name)
    if action == "tick":
        return _tick(item, given["numbers"])
    if action in ("reword", "descope"):
        return _change_scope(item, given)
    event = Event(
        action.removesuffix("-work"),
        caller(project),
        cycle=given.get("cycle"),
        phase=given.get("to", ""),
        reason=create.required(given["reason"], "reason") if "reason" in given else "",
        observe=[given.get("observe", "")],
    )
    return _of_step(steps.take(item, event))


def check(project: Project, given: Json) -> Json:
    item, gate = store.find(project, given["id"]), given.get("gate", "objective_complete")
    report = gates.evaluate(gates.context(item, caller(project), Mode.CHECK), [gate])
    values = {"id": item.id, "gate": gate} | report.to_json()
    said = f"{item.id}: {gate} fails. {report.message}".rstrip()
    return values | (_refusal(said, None) if report.result == FAIL else {})


def run(project: Project, given: Json) -> Json:
    inputs, who = given.get("inputs", {}), caller(project)
    return _of_step(steps.start_run(project, given["cycle"], inputs, who, "agent, through MCP"))


def respond(project: Project, given: Json) -> Json:
    request, who = requests.find(project, given["id"]), caller(project)
    answers.require_allowed(request, str(who))
    answer: Any = given["answer"]
    if isinstance(answer, str):  # Some clients send an object as its JSON text.
        answer = answers.from_text(request, answer)
    item = answers.respond(project, request, answer, who)
    return {"id": request.id, "item": item.id, "next": answers.picked_up_by(request, item)}
