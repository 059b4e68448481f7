"""The result of one step, with the command that comes next."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gatework import agents
from gatework.checks import Context, Mode
from gatework.checks.items import owes_observation
from gatework.config import registry
from gatework.config.model import Cycle
from gatework.config.project import Project
from gatework.engine import closing, routing
from gatework.engine.gates import GateReport, context
from gatework.engine.moves import BLOCKED, FINISHED, WAITING, WORKING, Decision, Event, Visit
from gatework.evidence import requests
from gatework.evidence.requests import Request
from gatework.service import queries
from gatework.support import frontmatter, prose
from gatework.support.errors import GateworkError
from gatework.support.markdown import Outline
from gatework.support.sealed import Json
from gatework.work import claims, elsewhere, index, links, store
from gatework.work.drafts import fill
from gatework.work.item import Item
from gatework.work.schedule import Schedule
from gatework.work.sessions import Caller

MOST_GUIDANCE = 3000


def _from_plugins(ctx: Context, at: Visit) -> list[str]:
    lines: list[str] = []
    for name in ctx.config.targets["guide"]:
        try:
            lines += registry.find(ctx.config, "guide", name)(ctx, at.phase)
        except Exception as error:  # The step has been taken; advice must not make it look failed.
            what = name.replace("_", " ").capitalize()
            lines.append(f"{what} could not be read: {prose.clip(str(error), 200)}")
    return lines


def guidance_for(ctx: Context, at: Visit) -> str:
    text = at.phase.guidance or ""
    if not text and at.cycle.skill:
        skill = ctx.project.own_or_shipped(agents.DEFAULT.skill_file(at.cycle.skill)) or ""
        outline = Outline(frontmatter.split(skill).body)
        text = outline.source_under(at.phase.name)
    if not text and at.phase.exit_gates and not ctx.item.is_run:
        text = f"This phase ends when these gates pass: {', '.join(at.phase.exit_gates)}."
    values = {"id": ctx.item.id, "folder": ctx.project.relative(ctx.item.folder)}
    lines = [prose.clip(fill(text.strip(), values), MOST_GUIDANCE)]
    if at.phase.tools:
        lines.append(f"Tools that suit this phase: {', '.join(at.phase.tools)}.")
    return "\n".join(filter(None, [*lines, *_from_plugins(ctx, at)]))


EXIT_CODES = {BLOCKED: 1, WAITING: 3}


class Step(NamedTuple):
    item: Item  # as it is after the step
    state: str
    report: GateReport
    request: Request | None
    next: str | None
    notes: Sequence[str] = ()
    guidance: str = ""
    moved: bool = False
    closing: bool = False  # the step tried to close the item
    ready: Sequence[str] = ()  # the items that a close unblocked
    next_answers: bool = False  # `next` settles what the step waits for

    def after(self, earlier: Step) -> Step:
        """Two steps as one. A passed phase's guidance still helps within its cycle."""
        same_cycle = earlier.item.entry.get("cycle") == self.item.entry.get("cycle")
        guidance = [earlier.guidance, self.guidance] if same_cycle else [self.guidance]
        names = {line.name for line in self.report.lines}
        warnings = [ln for ln in earlier.report.lines if ln.found.warns and ln.name not in names]
        return self._replace(
            report=self.report._replace(lines=[*warnings, *self.report.lines]),
            notes=[*earlier.notes, *self.notes],
            guidance="\n".join(filter(None, guidance)),
            moved=earlier.moved or self.moved,
        )

    def waiting_on(self, inner: Step) -> Step:
        """A step that waits on a nested run shows what that run waits on."""
        step = self._replace(
            request=inner.request,
            notes=[*self.notes, *inner.notes],
            guidance=inner.guidance or self.guidance,
        )
        if inner.state == BLOCKED:
            step = step._replace(state=BLOCKED, report=inner.report)
        if inner.request and inner.next_answers:
            step = step._replace(next=inner.next, next_answers=True)
        return step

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


def next_action(ctx: Context) -> str | None:
    """The name of the command that moves the item on from where it stands."""
    item = ctx.item
    if item.is_closed:
        return None
    at = routing.here(ctx)
    if item.is_run:
        return "advance"
    if at is None:
        return "close-work" if item.all_ticked else "start"
    if item.entry.get("blocked") or item.entry.get("paused"):
        return "start"
    if routing.is_closing(ctx, at.cycle) or _leads_to_close(ctx, at.cycle, at.phase.name):
        return "close-work"
    return "advance"


def close_command(ctx: Context, *, ticks: bool = False) -> str:
    """With all that the close would otherwise ask this caller for."""
    words = [f"gatework close-work {ctx.item.id}"]
    left = [str(n) for n, box in enumerate(ctx.item.deliverables, 1) if not box.ticked]
    if ticks and left:
        words.append(f"--tick {','.join(left)}")
    if owes_observation(ctx):
        words.append('--observe "TEXT"')
    return " ".join(words)


def next_command(ctx: Context) -> str | None:
    item = ctx.item
    try:
        action = next_action(ctx)
    except GateworkError:  # The config has lost the item's cycle or phase.
        return f"gatework start {item.id} --cycle NAME"
    if action is None:
        return None
    if action == "close-work":
        return close_command(ctx, ticks=True)
    # A resumed item stays in its phase, whose work may be half done.
    goes_through = not item.is_run and (action == "advance" or not item.entry.get("phase"))
    if goes_through:
        return f"gatework {action} {item.id} --through"
    return f"gatework {action} {item.id}"


def next_for_held(project: Project, caller: Caller) -> str | None:
    """The next command for the item that this agent holds, if it holds one."""
    held = claims.held(project, caller.session) if caller.session else []
    return next_command(context(held[0], caller, Mode.HOOK)) if held else None


def after_new(item: Item, caller: Caller) -> str | None:
    """To file an item is no reason to leave the one in hand."""
    project = item.project
    if following := next_for_held(project, caller):
        return following
    origins = (store.find(project, name) for name in item.spawned_by)
    for origin in origins:
        if origin.entry.get("phase") and not (origin.entry.get("paused") or claims.holder(origin)):
            return next_command(context(origin, caller, Mode.HOOK))
    if item.blocked_by and links.open_blockers(
        index.summarise(item), index.by_key(index.items(project))
    ):
        return "gatework ready"
    return f"gatework start {item.id} --through"


def command_to_answer(ctx: Context, request: Request) -> str | None:
    """The command with which this caller can settle the request, if there is one."""
    question = request.question
    if question.who != requests.ANYONE and ctx.caller.is_agent:
        return None
    if question.who == requests.REVIEWER and elsewhere.owner(ctx.project):
        return f"gatework sign-off {ctx.item.id}"
    if question.who == requests.REVIEWER:
        return f"gatework close-work {ctx.item.id} --sign-off"
    if question.on_approve is not None and not ctx.caller.is_agent:
        return f"gatework approve {request.id}"
    return f"gatework respond {request.id} --file ANSWER.json"


def after_close(ctx: Context) -> tuple[list[str], list[str], str | None]:
    """The items that the close unblocked, what to say of them, and the next command."""
    if ctx.caller.is_agent and (owner := elsewhere.owner(ctx.project)):
        return [], [f"Stop here, and change nothing more: the {owner} takes the next item."], None
    rows = index.items(ctx.project)
    schedule, closed = Schedule(rows), index.summarise(ctx.item)
    ready = schedule.ready(ctx.project)
    freed = links.dependents(ready, closed)
    if (parent := schedule.family.parent(closed)) and parent in ready and parent not in freed:
        freed.append(parent)
    notes = [f"Now ready: {prose.some([row.id for row in freed], 10)}"] if freed else []
    if held := next_for_held(ctx.project, ctx.caller):
        return [row.id for row in freed], notes, held
    if not ready:
        return [], ["Nothing else is ready."], None
    first = min([*freed, ready[0]], key=schedule.place)  # Of equals, one that this close freed.
    following = context(store.load(ctx.project, first), ctx.caller, Mode.HOOK)
    try:
        at = routing.here(following)
        cycle = at.cycle if at else routing.cycle_to_start(following)
    except (GateworkError, routing.Undecided):
        cycle = None
    item = following.item
    if schedule.family.is_finished_parent(first):
        cycle = None
    notes.append(
        f"Up next: {item.id} {prose.clip(item.title, 80)}" + (f" ({cycle.name})" if cycle else "")
    )
    command = queries.command_to_take_up(first, schedule.family)
    return [row.id for row in freed], notes, command


def of(first: Item, ctx: Context, event: Event, decision: Decision, notes: list[str]) -> Step:
    """The step that took the item from `first` to where `ctx` has it."""

    item = ctx.item
    moved = len(item.history) != len(first.history)
    waiting = decision.report.waiting_on if decision.state == WAITING else None
    request = waiting.request if waiting else None
    is_closing = event.kind == "close" or (
        event.kind == "advance" and first.entry.get("cycle") == ctx.config.routing["close"]
    )
    following, ready = next_command(ctx), list[str]()
    if item.is_closed and not item.is_run and decision.state == FINISHED:
        ready, said, following = after_close(ctx)
        notes = [*notes, *said]
    elif event.kind == "close" or (request and request.question.who == requests.REVIEWER):
        following = close_command(ctx)
    refuses_person = is_closing and not event.caller.is_agent
    if decision.state == BLOCKED and (event.kind == "start" or refuses_person):
        following = f"gatework show {item.id}"
    if decision.state == BLOCKED:
        following = decision.report.next_command or following
    answering = waiting and (waiting.next or (request and command_to_answer(ctx, request)))
    at = routing.here(ctx) if moved or event.kind == "start" else None
    report = decision.report
    if event.kind in ("start", "advance"):
        report = closing.with_sent_back(report, item)
    return Step(
        item,
        FINISHED if item.is_closed and decision.state == WORKING else decision.state,
        report,
        request,
        answering or following,
        notes,
        guidance_for(ctx, at) if at else "",
        moved,
        is_closing,
        ready,
        next_answers=bool(answering),
    )
