"""What each event means for an item, and who may send it."""

from collections.abc import Callable

from gatework.checks import Context
from gatework.checks.anti_pattern import needing_a_person
from gatework.engine import closing, executor, routing
from gatework.engine.moves import FINISHED, WORKING, Decision, Event, Transition, Visit, stopped
from gatework.support import prose
from gatework.support.errors import GateworkError, Refused
from gatework.work import claims, index, links, people, planning, withdrawn
from gatework.work.family import Family
from gatework.work.item import ABANDONED, ACTIVE

# A person's `start` makes them an assignee, so that other clones see it. `pause` undoes that.


def _assign_on_start(ctx: Context, move: Transition, *, take: bool) -> tuple[Transition, list[str]]:
    """The move with the person in it, and a word about anyone else whose item it is."""
    names = planning.assignees(ctx.item)
    if ctx.caller.is_agent and not names:
        return move, []
    user = people.git_user(ctx.project)
    mine = [name for name in names if user and user.is_among([name])]
    others = [name for name in names if name not in mine]
    if user is None or ctx.caller.is_agent:
        return move, [f"It is assigned to {prose.some(others)}."] if others and not mine else []
    if not mine:
        mine = [user.name]
        move = move._replace(assigned=[*ctx.ledger.assigned, user.name])
    wanted = mine if take else list(dict.fromkeys([*names, *mine]))
    if wanted != names:
        move = move._replace(fields={**move.fields, "assignees": wanted})
    how = "no longer" if take else "also"
    return move, [f"It is {how} assigned to {prose.some(others)}."] if others else []


def _unassign_on_pause(ctx: Context, move: Transition) -> Transition:
    """Those who were assigned on purpose stay so."""
    if not (by_start := ctx.ledger.assigned):
        return move
    kept = [name for name in planning.assignees(ctx.item) if name not in by_start]
    return move._replace(fields={**move.fields, "assignees": kept}, assigned=[])


def require_person(ctx: Context, what: str) -> None:
    if ctx.caller.is_agent:
        raise Refused(
            "person-only", f"Only a person may {what}.", "Tell the user why it is needed."
        )


def _require_open(ctx: Context) -> None:
    item = ctx.item
    if item.is_closed:
        fix = "gatework runs" if item.is_run else f"gatework reopen {item.id}"
        raise Refused("closed", f"{item.id} is closed ({item.status}).", fix)


def _require_untripped(ctx: Context) -> None:
    if ctx.item.entry.get("blocked"):
        raise Refused(
            "circuit-breaker",
            f"{ctx.item.id} is blocked: the circuit breaker ended its on_fail loop.",
            f"A person resets it with `gatework start {ctx.item.id}`.",
        )


def _require_wanted(ctx: Context) -> None:
    """The starting rules guard the way into a cycle. To resume one is to start too."""
    item = ctx.item
    resumes = item.entry.get("cycle") and item.session != ctx.caller.session
    if resumes and (unwanted := withdrawn.of_item(item)):
        message = f"Only a person may start {item.id}, as {unwanted.reason}."
        raise Refused("withdrawn", message, unwanted.advice)


def _require_item(ctx: Context) -> None:
    if ctx.item.is_run:
        name = ctx.item.id
        raise GateworkError("is-run", f"{name} is a run, not an item.", f"gatework advance {name}")


def _may_free_config(ctx: Context) -> bool:
    """While no agent has the item, the gates are a person's to change."""
    return ctx.ledger.config is not None and not needing_a_person(ctx)


def _blocker_notes(ctx: Context) -> list[str]:
    known = index.by_key(index.items(ctx.project)) if ctx.item.blocked_by else {}
    waits = links.open_blockers(index.summarise(ctx.item), known)
    return [f"It cannot close before {prose.some(waits)}."] if waits else []


def _is_set_aside(ctx: Context) -> bool:
    item = ctx.item
    return item.status.lower() in planning.SET_ASIDE or bool(item.meta.get(planning.UNTIL))


def _back_in_play(ctx: Context, move: Transition) -> Transition:
    """`move`, which then also ends a deferral, a status such as blocked, or a retirement."""
    if ctx.item.status.lower() in planning.SET_ASIDE:
        move = move._replace(status=ACTIVE)
    if ctx.item.meta.get(planning.UNTIL):
        move = move._replace(fields={**move.fields, planning.UNTIL: None})
    labels = [label for label in ctx.item.labels if label.casefold() != links.RETIRED]
    if move.reopen and labels != ctx.item.labels:
        move = move._replace(fields={**move.fields, "labels": labels})
    return move


def _start(ctx: Context, event: Event) -> Decision:
    _require_item(ctx)
    _require_open(ctx)
    if event.take:
        require_person(ctx, "take an item from another session")
    else:
        claims.require_free(ctx.item, ctx.caller)
    if ctx.caller.is_agent:
        _require_untripped(ctx)
        _require_wanted(ctx)
    wanted = ctx.config.cycle(event.cycle) if event.cycle else None
    try:
        at = routing.here(ctx)
    except GateworkError:  # The config lost its cycle or phase.
        if wanted is None or ctx.caller.is_agent:
            raise
        at = None
    if at and (wanted is None or wanted.name == at.cycle.name):
        again = ctx.item.entry.get("blocked") or ctx.item.entry.get("phase") != at.phase.name
        why = {"reset": True} if ctx.item.entry.get("blocked") else {}
        decision = Decision(WORKING, transition=Transition([at] if again else [], why=why))
    elif cycle := wanted or routing.cycle_to_start(ctx):
        if at and at.phase.kind not in ("chain", "end"):
            require_person(
                ctx, f"switch {ctx.item.id} from {at.cycle.name} to another cycle midway"
            )
        decision = executor.begin(ctx, cycle)
    else:
        return Decision(FINISHED, notes=["No route applies: await_operator."])
    if decision.transition is None:
        return decision
    taken = decision.transition._replace(starts=True)
    if not ctx.caller.is_agent:
        chosen = wanted.name if wanted and not event.quick else None
        taken = taken._replace(release=True, frees_config=_may_free_config(ctx), chosen=chosen)
    taken, notes = _assign_on_start(ctx, _back_in_play(ctx, taken), take=event.take)
    notes = [*decision.notes, *notes, *_blocker_notes(ctx)]
    return decision._replace(transition=taken, notes=notes)


def _advance(ctx: Context, event: Event) -> Decision:
    item = ctx.item
    if item.is_run and item.is_closed:
        return Decision(FINISHED)
    _require_open(ctx)
    _require_untripped(ctx)
    at = routing.here(ctx)
    if at is None and item.is_run:
        begun = executor.begin(ctx, ctx.config.cycle(item.meta["cycle"]))
        return begun._replace(goes_on=begun.state == WORKING)
    if at is None:
        raise Refused("not-started", f"{item.id} is in no cycle.", f"gatework start {item.id}")
    return (
        _close(ctx, event) if routing.is_closing(ctx, at.cycle) else executor.leave(ctx, event, at)
    )


def _edit(ctx: Context, event: Event) -> Decision:
    resting = ctx.item.is_run or ctx.item.entry.get("blocked") or ctx.item.entry.get("paused")
    at = None if resting else routing.here(ctx)
    if at is None or routing.is_closing(ctx, at.cycle):
        return Decision(WORKING)
    return executor.leave(ctx, event, at)


def _claim(ctx: Context, event: Event) -> Decision:
    _require_open(ctx)
    return Decision(WORKING, transition=Transition())


def _back(ctx: Context, event: Event) -> Decision:
    _require_open(ctx)
    _require_untripped(ctx)
    at, name = routing.here(ctx), ctx.item.id
    if at is None:
        raise Refused("not-started", f"{name} is in no cycle.", f"gatework start {name}")
    earlier = [Visit(at.cycle, p) for p in at.cycle.phases[: at.cycle.phases.index(at.phase)]]
    for cycle, phase in reversed(ctx.ledger.visited):
        if cycle != at.cycle.name and cycle in ctx.config.cycles:
            other = ctx.config.cycle(cycle)
            earlier += [Visit(other, p) for p in other.phases if p.name == phase]
    earlier = [visit for visit in earlier if visit.phase.kind not in ("chain", "end")]
    target = next((v for v in earlier if v.phase.name.casefold() == event.phase.casefold()), None)
    if target is None:
        known = ", ".join(dict.fromkeys(visit.phase.name for visit in earlier)) or "none"
        raise GateworkError(
            "not-earlier",
            f"'{event.phase}' is not a phase before {at.phase.name}. Earlier phases: {known}.",
            "`back` only goes back; `advance` goes on.",
        )
    if target.cycle.name != at.cycle.name and not routing.is_closing(ctx, at.cycle):
        require_person(ctx, f"take {name} back to another cycle")
    return Decision(WORKING, transition=Transition([target], why={"reason": event.reason}))


def _pause(ctx: Context, event: Event) -> Decision:
    _require_open(ctx)
    paused = Transition(
        remarks={"paused": event.reason}, release=True, frees_config=_may_free_config(ctx)
    )
    paused = _unassign_on_pause(ctx, paused)
    return Decision(WORKING, transition=paused, notes=[f"Paused: {event.reason}"])


def _defer(ctx: Context, event: Event) -> Decision:
    _require_item(ctx)
    _require_open(ctx)
    fields = {planning.UNTIL: event.until} if event.until or planning.UNTIL in ctx.item.meta else {}
    still_paused = {"paused": why} if (why := ctx.item.entry.get("paused")) else {}
    deferred = Transition(
        remarks=still_paused, release=True, status=planning.DEFERRED, fields=fields
    )
    return Decision(WORKING, transition=deferred)


def _close(ctx: Context, event: Event) -> Decision:
    _require_item(ctx)
    if event.sign_off:
        require_person(ctx, "sign off")
    if ctx.caller.is_agent:
        _require_untripped(ctx)
    ctx.sign_off = event.sign_off
    return closing.close(ctx, event)


def _abandon(ctx: Context, event: Event) -> Decision:
    _require_open(ctx)
    if ctx.item.is_run:
        ending = executor.finish_run(ctx, ABANDONED, [])
        return Decision(FINISHED, transition=ending._replace(remarks={"reason": event.reason}))
    rows, row = index.items(ctx.project), index.summarise(ctx.item)
    if children := [child.id for child in Family(rows).open_children(row)]:
        require_person(ctx, f"abandon {ctx.item.id}, the parent of {prose.some(children)}")
    waiting = [other.id for other in links.dependents(rows, row)]
    if waiting:
        require_person(ctx, f"abandon {ctx.item.id}, which blocks {prose.some(waiting)}")
    record = closing.record(ctx, ABANDONED, reason=event.reason)
    ending = Transition(remarks={"reason": event.reason}, record=record, archive=True)
    notes = [f"It no longer blocks {prose.some(waiting)}."] if waiting else []
    if children:
        notes.append(f"Its children stay open: {prose.some(children)}.")
    return Decision(FINISHED, transition=ending, notes=notes)


def _reopen(ctx: Context, event: Event) -> Decision:
    item = ctx.item
    _require_item(ctx)
    if not item.is_closed and item.written_status == item.status and not item.is_archived:
        if _is_set_aside(ctx):
            return Decision(WORKING, transition=_back_in_play(ctx, Transition(release=True)))
        raise Refused("open", f"{item.id} is not closed.", f"gatework start {item.id}")
    if item.is_closed and item.status != ABANDONED:  # New work on something that was done.
        afresh = Transition(reopen=True, release=True, afresh=True)
        return Decision(WORKING, transition=_back_in_play(ctx, afresh))
    # It goes on where it was, so that abandoning and reopening skips no gate.
    visits = [
        Visit(ctx.config.cycle(cycle), ctx.config.cycle(cycle).phase(phase)._replace(effects=[]))
        for cycle, phase in ctx.ledger.visited[-1:]
    ]
    return Decision(WORKING, transition=_back_in_play(ctx, Transition(visits, reopen=True)))


_EVENTS: dict[str, Callable[[Context, Event], Decision]] = {
    "start": _start,
    "advance": _advance,
    "edit": _edit,
    "claim": _claim,
    "back": _back,
    "pause": _pause,
    "defer": _defer,
    "close": _close,
    "abandon": _abandon,
    "reopen": _reopen,
}


def decide(ctx: Context, event: Event) -> Decision:
    try:
        return (event.decide or _EVENTS[event.kind])(ctx, event)
    except routing.Undecided as undecided:
        return stopped(undecided.report)
