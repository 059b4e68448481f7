"""The tools that act as an agent. None can sign off, approve or take."""

import os
import uuid
from typing import Any

from gatework import agents
from gatework.checks.result import FAIL
from gatework.config import registry
from gatework.config.project import Project
from gatework.engine.moves import BLOCKED, Event
from gatework.evidence import requests
from gatework.mcp.tools import ACTIONS
from gatework.service import answers, checking, edits, replanning, results, steps, wording
from gatework.service.results import Step
from gatework.support import layout
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work import drafts, planning, sessions, store
from gatework.work.item import Item
from gatework.work.sessions import Caller

# Which session an MCP call belongs to. It is always an agent's.

_OWN = f"mcp-{uuid.uuid4()}"


def _of_the_client(project: Project, named: str | None) -> str | None:
    """The live session that the hooks know for the client that started this server.

    `/clear` gives the client a new session, and leaves the old ID in our environment.
    """
    if named and sessions.is_live(project, named):
        return named
    earlier = sessions.state_of(project, named).process if named else None
    clients = {os.getppid(), *(earlier or ())[:1]}
    folder = project.root / os.path.dirname(layout.session_file(str(project.root), ""))
    for file in sorted(folder.glob("*.json"), key=lambda file: layout.signature(str(file)))[::-1]:
        try:
            state = sessions.state_of(project, file.stem)
        except sessions.Unreadable:
            continue  # Another session's damage is not this one's concern.
        if (
            state.process
            and state.process[0] in clients
            and sessions.is_live(project, state.session)
        ):
            return state.session
    return None


def caller(project: Project) -> Caller:
    """The hooks' session, so that they govern what is done here; or else one of our own.

    Our own lives as long as this process, and so do its claims. Once used, it is kept.
    """
    if not sessions.is_live(project, _OWN):
        if session := _of_the_client(project, agents.session_in_environment()):
            return Caller(session)
        sessions.register(project, _OWN, os.getpid())
    return Caller(_OWN, unseen=True)


def _refusal(message: str, fix: str | None) -> Json:
    return {"error": {"code": "refused", "message": message, "fix": fix or "See `checks`."}}


def _of_step(step: Step) -> Json:
    """The step as `--json` gives it, with the whole request if this caller may answer it."""
    values, request = step.to_json(), step.request
    if request and request.question.who == requests.ANYONE:
        values["request"] = request.whole(step.item.project)
    elif request:
        values["notes"] += wording.request_lines(step.item, request, caller(step.item.project))[-1:]
    return values | (_refusal(wording.headline(step), step.next) if step.state == BLOCKED else {})


def _plan(given: Json) -> replanning.FieldEdits:
    """Takes the arguments for planning out of `given`."""
    assignees = (given.pop("assignee"),) if "assignee" in given else ()
    others = {key: given.pop(key, None) for key in ("priority", "parent", "milestone")}
    return replanning.FieldEdits(assignees=assignees, **others)


def _warnings(item: Item) -> Json:
    return {"warnings": found} if (found := replanning.same_title_warnings(item)) else {}


def new(project: Project, given: Json) -> Json:
    quick, plan = given.pop("quick", False), _plan(given)
    item = edits.new(project, drafts.Draft(**given), plan, quick=quick)
    if quick:
        return _of_step(steps.start_quick(item, caller(project))) | _warnings(item)
    following = results.after_new(item, caller(project))
    return {"id": item.id, "path": item.path, "next": following} | _warnings(item)


def edit(project: Project, given: Json) -> Json:
    names, plan = given.pop("id").replace(",", " ").split() or [""], _plan(given)
    items = [store.find(project, name) for name in names]
    first, *more = edits.edit_all(items, edits.Edit(**given, plan=plan), caller(project))
    values: Json = {"id": first.id, "path": first.path}
    if more:
        values["items"] = [{"id": item.id, "path": item.path} for item in (first, *more)]
    return values | (_warnings(first) if "title" in given else {})


def _require_fitting(action: str, given: Json) -> None:
    needed, optional = ACTIONS[action]
    faults = [f"needs `{key}`" for key in needed if key not in given]
    faults += [f"takes no `{key}`" for key in given if key not in (*needed, *optional)]
    if faults:
        raise GateworkError("usage", f"{action} {' and '.join(faults)}.", "Mend the arguments.")


def _change_scope(item: Item, given: Json) -> Json:
    who, number, reason = caller(item.project), int(given["number"]), given["reason"]
    if "text" in given:
        item = edits.reword(item, number, given["text"], reason, who)
    else:
        item, _ = edits.descope(item, number, reason, who)
    return {"id": item.id, "deliverables": [box.typed for box in item.deliverables]}


def step(project: Project, given: Json) -> Json:
    name, action = given.pop("id"), given.pop("action")
    _require_fitting(action, given)
    item = store.find(project, name)
    if action == "tick":
        return edits.tick(item, [int(n) for n in given["numbers"]], caller(project)).to_json()
    if action == "note":
        return {
            "id": item.id,
            "note": answers.add_note(item, given["text"], caller(project))._asdict(),
        }
    if action == "explain":
        return dict(
            registry.extension("mcp step explain")(
                item, caller(project), given["text"], given["reason"]
            )
        )
    if action == "untick":
        return edits.untick(item, [int(n) for n in given["numbers"]], caller(project)).to_json()
    if action == "defer":
        item = replanning.defer(item, given.get("to"), caller(project))
        return {"id": item.id, "status": item.status, planning.UNTIL: planning.read(item).until}
    if action in ("reword", "descope"):
        return _change_scope(item, given)
    event = Event(
        action.removesuffix("-work"),
        caller(project),
        cycle=given.get("cycle"),
        phase=given.get("to", ""),
        reason=drafts.required(given["reason"], "reason") if "reason" in given else "",
        observe=[given.get("observe", "")],
        through=given.get("through", False),
    )
    if "numbers" in given:
        item = edits.tick(item, [int(n) for n in given["numbers"]], event.caller).item
    return _of_step(steps.take(item, event))


def check(project: Project, given: Json) -> Json:
    item, gate = store.find(project, given["id"]), given.get("gate", checking.DEFAULT_GATE)
    checked = checking.check(item, gate, caller(project))
    if checked.report.result == FAIL:
        return checked.to_json() | _refusal(checked.headline, None)
    return checked.to_json()


def run(project: Project, given: Json) -> Json:
    if given["cycle"] == "import" and "import" not in project.config.cycles:
        return dict(registry.extension("mcp run import")(project, given.get("inputs", {})))
    inputs, who = given.get("inputs", {}), caller(project)
    return _of_step(steps.start_run(project, given["cycle"], inputs, who, "agent, through MCP"))


def respond(project: Project, given: Json) -> Json:
    request, who = requests.find(project, given["id"]), caller(project)
    answers.require_allowed(request, str(who))
    answer: Any = given["answer"]
    if isinstance(answer, str):  # Some clients send an object as its JSON text.
        answer = answers.from_text(request, answer)
    item = answers.respond(project, request, answer, who)
    return {
        "id": request.id,
        "item": item.id,
        "next": answers.command_after_answer(request, item, who),
    }
