"""What each event means for an item, and who may send it."""

from __future__ import annotations

from collections.abc import Callable

from gatework.checks import Context
from gatework.engine import executor, routing
from gatework.engine.moves import FINISHED, WORKING, Decision, Event, Transition, Visit, stopped
from gatework.support import prose
from gatework.support.errors import GateworkError, Refused
from gatework.work import claims
from gatework.work.item import ABANDONED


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


def _require_item(ctx: Context) -> None:
    if ctx.item.is_run:
        name = ctx.item.id
        raise GateworkError("is-run", f"{name} is a run, not an item.", f"gatework advance {name}")


def _afresh(ctx: Context) -> list[str]:
    """While a person has the item, the gates are theirs to change."""
    if ctx.caller.is_agent or "config" not in ctx.ledger:
        return []
    from gatework.checks.anti_pattern import needing_a_person

    return [] if needing_a_person(ctx) else ["config"]


def _blocker_notes(ctx: Context) -> list[str]:
    from gatework.work import index, links

    known = index.by_key(index.items(ctx.project)) if ctx.item.blocked_by else {}
    waits = links.open_blockers(index.summarise(ctx.item), known)
    return [f"It cannot close before {prose.some(waits)}."] * bool(waits)


def _start(ctx: Context, event: Event) -> Decision:
    _require_item(ctx)
    _require_open(ctx)
    if event.take:
        require_person(ctx, "take an item from another session")
    else:
        claims.require_free(ctx.item, ctx.caller)
    if ctx.caller.is_agent:
        _require_untripped(ctx)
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
    elif cycle := wanted or routing.route(ctx, ctx.config.routing["start"]):
        if at and at.phase.kind not in ("chain", "end"):
            require_person(
                ctx, f"switch {ctx.item.id} from {at.cycle.name} to another cycle midway"
            )
        decision = executor.begin(ctx, cycle)
    else:
        return Decision(FINISHED, notes=["No route applies: await_operator."])
    if decision.transition is None:
        return decision
    taken = decision.transition._replace(release=not ctx.caller.is_agent, forget=_afresh(ctx))
    return decision._replace(transition=taken, notes=[*decision.notes, *_blocker_notes(ctx)])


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
    for cycle, phase in reversed(ctx.ledger.get("visited", [])):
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
    paused = Transition(remarks={"paused": event.reason}, release=True, forget=_afresh(ctx))
    return Decision(WORKING, transition=paused, notes=[f"Paused: {event.reason}"])


def _close(ctx: Context, event: Event) -> Decision:
    from gatework.engine import closing

    _require_item(ctx)
    if event.sign_off:
        require_person(ctx, "sign off")
    if ctx.caller.is_agent:
        _require_untripped(ctx)
    ctx.sign_off = event.sign_off
    return closing.close(ctx, event)


def _abandon(ctx: Context, event: Event) -> Decision:
    from gatework.engine import closing
    from gatework.work import index, links

    _require_open(ctx)
    if ctx.item.is_run:
        ending = executor.finish_run(ctx, ABANDONED, [])
        return Decision(FINISHED, transition=ending._replace(remarks={"reason": event.reason}))
    waiting = [r.id for r in links.dependents(index.items(ctx.project), index.summarise(ctx.item))]
    if waiting:
        require_person(ctx, f"abandon {ctx.item.id}, which blocks {prose.some(waiting)}")
    record = closing.record(ctx, ABANDONED, reason=event.reason)
    ending = Transition(remarks={"reason": event.reason}, record=record, archive=True)
    notes = [f"It no longer blocks {prose.some(waiting)}."] if waiting else []
    return Decision(FINISHED, transition=ending, notes=notes)


def _reopen(ctx: Context, event: Event) -> Decision:
    item = ctx.item
    _require_item(ctx)
    if not item.is_closed and item.written_status == item.status and not item.is_archived:
        raise Refused("open", f"{item.id} is not closed.", f"gatework start {item.id}")
    if item.is_closed and item.status != ABANDONED:  # New work on something that was done.
        forget = ["began", "blockers", "config", "visited", "changes", "observed", "damaged"]
        return Decision(WORKING, transition=Transition(reopen=True, release=True, forget=forget))
    # It goes on where it was, so that abandoning and reopening skips no gate.
    visits = [
        Visit(ctx.config.cycle(cycle), ctx.config.cycle(cycle).phase(phase)._replace(effects=[]))
        for cycle, phase in ctx.ledger.get("visited", [])[-1:]
    ]
    return Decision(WORKING, transition=Transition(visits, reopen=True))


_EVENTS: dict[str, Callable[[Context, Event], Decision]] = {
    "start": _start,
    "advance": _advance,
    "edit": _edit,
    "claim": _claim,
    "back": _back,
    "pause": _pause,
    "close": _close,
    "abandon": _abandon,
    "reopen": _reopen,
}


def decide(ctx: Context, event: Event) -> Decision:
    try:
        return _EVENTS[event.kind](ctx, event)
    except routing.Undecided as undecided:
        return stopped(undecided.report)
