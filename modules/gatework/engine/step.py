"""The result of one step, with the command that comes next."""

from collections.abc import Sequence
from typing import NamedTuple

from gatework.checks import Context
from gatework.config.model import Cycle
from gatework.engine import routing
from gatework.engine.gates import Report
from gatework.engine.moves import BLOCKED, WAITING
from gatework.support.errors import GateworkError
from gatework.work import requests
from gatework.work.evidence import Json
from gatework.work.item import Item
from gatework.work.requests import Request

EXIT_CODES = {BLOCKED: 1, WAITING: 3}


class Step(NamedTuple):
    item: Item  # as it is after the step
    state: str
    report: Report
    request: Request | None
    next: str | None
    notes: Sequence[str] = ()
    guidance: str = ""
    moved: bool = False
    closing: bool = False  # the step tried to close the item
    ready: Sequence[str] = ()  # the items that a close unblocked

    @property
    def exit_code(self) -> int:
        return EXIT_CODES.get(self.state, 0)

    def to_json(self) -> Json:
        item = self.item
        last = item.history[-1] if item.history else {}
        values = {
            "id": item.id,
            "state": self.state,
            "node": item.node,
            "cycle": last.get("cycle") or (item.meta.get("cycle") if item.is_run else None),
            "phase": last.get("phase"),
            "checks": [line.to_json() for line in self.report.lines],
            "request": self.request and self.request.summary(item.project),
            "next": self.next,
            "status": item.status,
            "path": item.path,
            "message": self.report.message,
            "notes": list(self.notes),
            "guidance": self.guidance,
        }
        if not item.file.exists() and not item.history:  # A run that its entry gates refused.
            values |= dict.fromkeys(("id", "status", "path"))
        if item.is_closed:
            values |= (
                {"outcome": item.meta.get("outcome")} if item.is_run else {"ready": self.ready}
            )
        return values


def _leads_to_close(ctx: Context, cycle: Cycle, phase: str) -> bool:
    rest = cycle.phases[cycle.phases.index(cycle.phase(phase)) + 1 :]
    routes = [way["cycle"] for way in cycle.chain.get("routes", [])]
    return all(p.kind == "chain" for p in rest) and routes in ([], [ctx.config.routing["close"]])


def next_command(ctx: Context) -> str | None:
    """What moves the item on from where it stands."""
    item = ctx.item
    if item.is_closed:
        return None
    try:
        at = routing.here(ctx)
    except GateworkError:
        return f"gatework start {item.id} --cycle NAME"
    if item.is_run:
        verb = "advance"
    elif at is None:
        verb = "close-work" if item.all_ticked else "start"
    elif item.entry.get("blocked") or item.entry.get("paused"):
        verb = "start"
    elif routing.is_closing(ctx, at.cycle) or _leads_to_close(ctx, at.cycle, at.phase.name):
        verb = "close-work"
    else:
        verb = "advance"
    return f"gatework {verb} {item.id}"


def to_answer(ctx: Context, request: Request) -> str | None:
    """The command with which this caller can settle the request, if there is one."""
    question = request.question
    if question.who != requests.ANYONE and ctx.caller.is_agent:
        return None
    if question.who == requests.REVIEWER:
        return f"gatework close-work {ctx.item.id} --sign-off"
    if question.on_approve is not None and not ctx.caller.is_agent:
        return f"gatework approve {request.id}"
    return f"gatework respond {request.id} --file ANSWER.json"


def after_close(ctx: Context) -> tuple[list[str], list[str], str | None]:
    """The items that the close unblocked, what to say of them, and the next command."""
    from gatework.checks import Mode
    from gatework.engine.gates import context
    from gatework.support import prose
    from gatework.work import index, links, store

    rows = index.items(ctx.project)
    ready = links.ready(ctx.project, rows)
    freed = links.dependents(ready, index.summarise(ctx.item))
    notes = [f"Now ready: {prose.some([row.id for row in freed], 10)}"] if freed else []
    if not ready:
        return [], ["No other item is ready, so it is over to you (await_operator)."], None
    following = context(store.load(ctx.project, (freed or ready)[0]), ctx.caller, Mode.HOOK)
    try:
        at = routing.here(following)
        cycle = at.cycle if at else routing.route(following, ctx.config.routing["start"])
    except (GateworkError, routing.Undecided):
        cycle = None
    item = following.item
    notes.append(
        f"Up next: {item.id} {prose.clip(item.title, 80)}" + (f" ({cycle.name})" if cycle else "")
    )
    return [row.id for row in freed], notes, f"gatework start {item.id}"
