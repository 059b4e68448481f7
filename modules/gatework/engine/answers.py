"""Taking an answer to a request: from whoever may give it, in time, and in the right shape."""

from __future__ import annotations

import json
from typing import Any

from gatework.checks import Mode
from gatework.checks.answering import faults
from gatework.config.project import Project
from gatework.engine import gates
from gatework.engine.step import next_command
from gatework.support import prose
from gatework.support.errors import GateworkError, Refused
from gatework.support.yaml_read import MAX_DEPTH
from gatework.work import bindings, requests, store
from gatework.work.item import Item
from gatework.work.requests import Request
from gatework.work.sessions import Caller


def from_text(request: Request, text: str) -> Any:
    """JSON; or plain words, where the schema asks for one piece of text."""
    schema = request.question.schema
    try:
        answer = json.loads(text)
        if schema.get("type") != "string" or isinstance(answer, str):
            return answer
    except (ValueError, RecursionError) as error:
        needed = schema.get("required", [])
        kinds = [schema.get("properties", {}).get(key, {}).get("type") for key in needed]
        if kinds == ["string"] and not text.lstrip().startswith(("{", "[")):
            return {needed[0]: text}
        if schema.get("type") != "string":
            raise _bad(request, [f"not JSON: {error}"]) from error
    return text


def _bad(request: Request, causes: list[str]) -> GateworkError:
    return GateworkError(
        "bad-answer",
        "\n".join([f"The answer to {request.id} is refused:", *(f"  {c}" for c in causes)]),
        f"It stays open. See its schema with `gatework requests {request.id}`, and answer again.",
    )


def _too_deep(value: Any, room: int = MAX_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return room == 0 or any(_too_deep(child, room - 1) for child in children)


def _require_open(request: Request, item: Item) -> None:
    if request.state != requests.OPEN:
        cause = "was answered already" if request.state == requests.ANSWERED else "was withdrawn"
        raise GateworkError("late-answer", f"{request.id} {cause}.", f"gatework show {item.id}")


def require_allowed(request: Request, by: str) -> None:
    who = request.question.who
    if by not in (requests.PERSON, who) and who != requests.ANYONE:
        allowed = "a person" if who == requests.PERSON else "the reviewer subagent or a person"
        raise Refused("not-yours", f"Only {allowed} may answer {request.id}.", "Tell the user.")


def outermost(item: Item) -> Item:
    """A nested run is driven from its outermost parent."""
    while item.is_run and item.meta.get("parent"):
        item = store.find(item.project, item.meta["parent"])
    return item


def picked_up_by(request: Request, item: Item) -> str:
    """The command that acts on the answer."""
    item = outermost(item)
    if request.question.who == requests.REVIEWER:
        return f"gatework close-work {item.id}"
    return next_command(gates.context(item, Caller(), Mode.HOOK)) or f"gatework show {item.id}"


def respond(project: Project, request: Request, answer: Any, caller: Caller, by: str = "") -> Item:
    """Record the answer and return the item that asked. `by` is for the reviewer's own hook."""
    by = by or str(caller)
    require_allowed(request, by)
    item = Item(project, request.folder)
    _require_open(request, item)
    ctx = gates.context(item, caller, Mode.LOOK)
    if changed := bindings.changed(item, request.question.binding, ctx.tree):
        raise GateworkError(
            "late-answer",
            f"{request.id} is out of date. Changed since it was asked: {prose.some(changed)}",
            picked_up_by(request, item),
        )
    if _too_deep(answer):
        raise _bad(request, [f"nested more than {MAX_DEPTH} deep"])
    if wrong := faults(ctx, request, answer):
        raise _bad(request, wrong)
    with project.lock():
        _require_open(requests.read(request.file) or requests.find(project, request.id), item)
        requests.settle(request, answer, by)
    return item


def decide(project: Project, request: Request, caller: Caller, reason: str | None = None) -> Item:
    """A person's `approve`, or with a reason their `reject`."""
    if caller.is_agent:
        raise Refused("person-only", "Only a person may approve or reject.", "Ask the user.")
    question = request.question
    answer = question.on_approve if reason is None else question.on_reject
    if answer is None:
        raise GateworkError(
            "not-an-approval",
            f"{request.id} asks for an answer, not for a yes or no.",
            f"gatework respond {request.id} --file ANSWER.json",
        )
    return respond(
        project, request, answer if reason is None else answer | {"reason": reason}, caller
    )


def sign_off(item: Item, caller: Caller) -> Request:
    """A person vouches for the item's evidence as it stands, without closing it."""
    from gatework.checks import review
    from gatework.engine.lifecycle import require_person

    ctx = gates.context(item, caller, Mode.ACT)
    require_person(ctx, "sign off")
    return review.sign(ctx)
