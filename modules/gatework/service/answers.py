"""Taking an answer to a request: from whoever may give it, in time, and in the right shape."""

import json
import math
from typing import Any

from gatework import agents
from gatework.checks import Mode, review
from gatework.checks.approvals import answer_faults
from gatework.config.project import Project
from gatework.engine import gates
from gatework.engine.lifecycle import require_person
from gatework.evidence import requests, verdict
from gatework.evidence.requests import Request
from gatework.service.opening import project_of
from gatework.service.results import close_command, next_command
from gatework.support import prose
from gatework.support.errors import GateworkError, Refused
from gatework.support.yaml_read import MAX_DEPTH
from gatework.work import elsewhere, notes, store
from gatework.work.item import Item
from gatework.work.sessions import PERSON, Caller


class BadAnswer(GateworkError):
    def __init__(self, request: Request, causes: list[str]) -> None:
        name = request.id
        super().__init__(
            "bad-answer",
            "\n".join([f"The answer to {name} is refused:", *(f"  {cause}" for cause in causes)]),
            f"It stays open. See its schema with `gatework requests {name}`, and answer again.",
        )
        self.causes = causes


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
            raise BadAnswer(request, [f"not JSON: {error}"]) from error
    return text


def _too_deep(value: Any, room: int = MAX_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return room == 0 or any(_too_deep(child, room - 1) for child in children)


def _is_finite(value: Any) -> bool:
    """Python reads NaN, Infinity and 1e999 as numbers, and would store what is not JSON."""
    if isinstance(value, dict | list):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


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


def asker(project: Project, request: Request) -> Item:
    """The item or run that asks. One that is held elsewhere asks from there."""
    return Item(project_of(project, request.folder), request.folder)


def where_it_waits(item: Item) -> Item:
    """The item where its work is. A person's verdict is about that work."""
    for folder in elsewhere.waiting_folders(item.project):
        if folder.name == item.folder.name:
            return Item(project_of(item.project, folder), folder)
    return item


def at_its_work(item: Item) -> Item:
    """As `where_it_waits`, but refused if the work is somewhere out of reach."""
    found = where_it_waits(item)
    hold = elsewhere.hold_on(found.project, item.id)
    if hold is None or item.is_closed or item.entry.get("phase"):  # or it was started here
        return found
    elsewhere.require_merged(item.project, item.id)
    message = f"The work on {item.id} is on the branch {hold.branch}, and not in this checkout."
    raise Refused("in-loop", message, f"Run the {hold.by} until it has landed or parked the item.")


def left_to_driver(item: Item, caller: Caller) -> str | None:
    """The driver's command, if it is a driver that goes on with the item, and not the caller."""
    owner, is_its_agent = elsewhere.owner(item.project), caller.is_agent and agents.is_driven()
    return f"gatework {owner}" if owner and not is_its_agent else None


def command_after_answer(request: Request, item: Item, caller: Caller = PERSON) -> str:
    """The command with which `caller` acts on the answer."""
    if command := left_to_driver(item, caller):
        return command
    ctx = gates.context(outermost(item), caller, Mode.HOOK)
    if request.question.who == requests.REVIEWER:
        return close_command(ctx)
    return next_command(ctx) or f"gatework show {ctx.item.id}"


def respond(project: Project, request: Request, answer: Any, caller: Caller) -> Item:
    """Record the answer and return the item that asked."""
    by = str(caller)
    require_allowed(request, by)
    home, item = project, asker(project, request)
    project = item.project
    _require_open(request, item)
    ctx = gates.context(item, caller, Mode.LOOK)
    if changed := requests.changed_since(item, request.question.binding, ctx.tree):
        raise GateworkError(
            "late-answer",
            f"{request.id} is out of date. Changed since it was asked: {prose.some(changed)}",
            command_after_answer(request, item),
        )
    if _too_deep(answer):
        raise BadAnswer(request, [f"nested more than {MAX_DEPTH} deep"])
    if not _is_finite(answer):
        raise BadAnswer(request, ["NaN and Infinity are not numbers that JSON can hold"])
    if wrong := answer_faults(ctx, request, answer):
        raise BadAnswer(request, wrong)
    is_persons_verdict = request.question.key == verdict.KEY and not caller.is_agent
    name = notes.signature(project, caller) if is_persons_verdict else None
    with project.lock():
        _require_open(requests.read(request.file) or requests.find(project, request.id), item)
        requests.record_answer(request, answer, by, name)
        if is_persons_verdict and not verdict.passes(answer):
            # Notes reach `show`, a new session and the next reviewer.
            gap = "\n\n" if "\n" in answer["reason"] else " "  # A list begins on its own line.
            comment = prose.clip(f"Sent back:{gap}{answer['reason']}", notes.MOST_CHARACTERS)
            notes.add(item, comment, caller)
    if project is not home:
        said = "signed off" if is_persons_verdict and verdict.passes(answer) else "sent back"
        elsewhere.note_answer(home, item.id, said if is_persons_verdict else "answered")
    return item


def add_note(item: Item, text: str, caller: Caller) -> notes.Note:
    """A person's note on work that waits elsewhere is their answer to that."""
    note = notes.add(item, text, caller)
    if not caller.is_agent:
        elsewhere.note_answer(item.project, item.id, elsewhere.NOTED)
    return note


def decide(
    project: Project, request: Request, caller: Caller, *, approves: bool, reason: str = ""
) -> Item:
    """A person's `approve` or `reject`."""
    if caller.is_agent:
        raise Refused("person-only", "Only a person may approve or reject.", "Ask the user.")
    question = request.question
    answer = question.on_approve if approves else question.on_reject
    if answer is None:
        raise GateworkError(
            "not-an-approval",
            f"{request.id} asks for an answer, not for a yes or no.",
            f"gatework respond {request.id} --file ANSWER.json",
        )
    return respond(project, request, answer | {"reason": reason} if reason else answer, caller)


def sign_off(item: Item, caller: Caller) -> Request:
    """A person vouches for the item's evidence as it stands, without closing it."""
    ctx = gates.context(at_its_work(item), caller, Mode.ACT)
    require_person(ctx, "sign off")
    signed = review.sign(ctx)
    if ctx.project is not item.project:
        elsewhere.note_answer(item.project, item.id, "signed off")
    return signed


def send_back(item: Item, caller: Caller, reason: str) -> None:
    """A person fails the item's review, whether or not one was asked for."""
    ctx = gates.context(at_its_work(item), caller, Mode.LOOK)
    require_person(ctx, "send work back")
    decide(item.project, review.open_request(ctx), caller, approves=False, reason=reason)


def ask_again(item: Item, request: Request, caller: Caller) -> None:
    """Replace an item's request with one about the work as it stands. The item does not move."""
    _require_open(request, item)
    ctx = gates.context(item, caller, Mode.ACT)
    if request.question.key == review.KEY:
        review.open_request(ctx)
    else:
        gates.evaluate(ctx, [request.question.key])
    with item.project.lock():  # The gate may have no more need to ask.
        old, binding = requests.read(request.file), request.question.binding
        if old and old.state == requests.OPEN and requests.changed_since(item, binding, ctx.tree):
            requests.save(old._replace(state=requests.WITHDRAWN))
