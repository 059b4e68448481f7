"""Which phase and which cycle come next. Routes are data: the first whose gate passes wins."""

from __future__ import annotations

from typing import NamedTuple

from gatework.checks import Context
from gatework.checks.result import PENDING
from gatework.config.model import AWAIT_OPERATOR, Cycle, Phase, Table
from gatework.engine.gates import Report, evaluate
from gatework.engine.moves import Visit
from gatework.evidence import ledgers


class Undecided(Exception):
    """A `when` gate is pending or an error, so the way ahead is not known yet."""

    def __init__(self, report: Report) -> None:
        self.report = report


def applies(ctx: Context, gate: str | None, *, asking: bool = True) -> bool:
    """Without `asking`, a gate that waits for nothing but someone's answer does not apply."""
    report = evaluate(ctx, [gate] if gate else [], asking=asking)
    if report.result == PENDING and not asking and report.waiting_on is None:
        return False
    if report.result == PENDING or report.crashed:
        raise Undecided(report)
    return report.passed


def here(ctx: Context) -> Visit | None:
    """Where the item stands, if it is in a cycle."""
    found = ledgers.position(ctx.item, ctx.ledger)
    if found is None or (found[0] not in ctx.config.cycles and not ctx.ledger.visited):
        return None  # Another tool's history may name cycles of its own.
    cycle = ctx.config.cycle(found[0])
    return Visit(cycle, cycle.phase(found[1]))


def is_closing(ctx: Context, cycle: Cycle) -> bool:
    return bool(cycle.name == ctx.config.routing["close"])


class Move(NamedTuple):
    """The way to the next phase."""

    phase: Phase | None  # None: the cycle has no more
    gates: list[str]  # must pass to get there

    @property
    def completes(self) -> bool:
        return self.phase is None or self.phase.kind == "chain"


def move_to(ctx: Context, cycle: Cycle, index: int = 0) -> Move:
    """To the first phase at or after `index` whose `when` passes."""
    phase = next((phase for phase in cycle.phases[index:] if applies(ctx, phase.when)), None)
    ends_item_cycle = phase is not None and phase.kind == "end" and cycle.node is not None
    move = Move(phase, list(phase.entry_gates) if phase else [])
    if cycle.completion_gate and (move.completes or ends_item_cycle):
        move.gates.insert(0, cycle.completion_gate)
    return move


def move_on(ctx: Context, cycle: Cycle, phase: Phase) -> Move:
    """From `phase`, once its exit gates pass."""
    if phase.kind in ("end", "chain"):
        return move_to(ctx, cycle, len(cycle.phases))
    if phase.next:
        return move_to(ctx, cycle, cycle.phases.index(cycle.phase(phase.next)))
    return move_to(ctx, cycle, cycle.phases.index(phase) + 1)


def route(ctx: Context, chain: Table) -> Cycle | None:
    """The cycle to go on to. None: wait for the operator."""
    routes = (way["cycle"] for way in chain.get("routes", []) if applies(ctx, way.get("when")))
    name = next(routes, chain.get("fallback", AWAIT_OPERATOR))
    return None if name == AWAIT_OPERATOR else ctx.config.cycle(name)


def cycle_to_start(ctx: Context) -> Cycle | None:
    """By the routes of `start`; but an item that was interrupted goes on at its node."""
    routed = route(ctx, ctx.config.routing["start"])
    if not ctx.item.is_interrupted or (routed and routed.node == ctx.item.node):
        return routed
    cycles = map(ctx.config.cycle, ctx.config.cycles)
    return next((cycle for cycle in cycles if cycle.node == ctx.item.node), routed)
