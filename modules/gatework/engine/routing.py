"""Which phase and which cycle come next. Routes are data: the first whose gate passes wins."""

from collections.abc import Iterator
from typing import NamedTuple

from gatework.checks import Context
from gatework.checks.result import PENDING
from gatework.config.model import AWAIT_OPERATOR, Cycle, Phase, Table
from gatework.engine.gates import GateReport, evaluate
from gatework.engine.moves import Visit
from gatework.evidence import ledgers


class Undecided(Exception):
    """A `when` gate is pending or an error, so the way ahead is not known yet."""

    def __init__(self, report: GateReport) -> None:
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


# The cycles that a route's `when` selects for an item. A close needs their gates too.


def _chains_to_follow(ctx: Context, entered: set[str]) -> Iterator[tuple[Table, bool]]:
    """Each with whether it lies ahead of the item. About any other chain, nobody is asked."""
    config, at = ctx.config, here(ctx)
    if at and not is_closing(ctx, at.cycle):
        yield at.cycle.chain, True
    if (chosen := ctx.ledger.chosen) in config.cycles:
        yield config.cycle(chosen).chain, False
    else:
        is_unrouted = entered <= {config.routing["quick"], config.routing["close"]}
        yield config.routing["start"], is_unrouted and not ctx.item.is_closed


def _way_on(ctx: Context, chain: Table, *, asking: bool) -> Table:
    ways = (w for w in chain.get("routes", []) if applies(ctx, w.get("when"), asking=asking))
    return next(ways, {"cycle": chain.get("fallback", AWAIT_OPERATOR)})


def skipped_cycles(ctx: Context) -> list[Cycle]:
    """Follow the routes to the close, as `start` and `advance` would, for those never entered.

    A cycle on the way that no `when` selects is only the usual path, which an item may leave out.
    """
    at = here(ctx)
    entered = {cycle for cycle, _ in ctx.ledger.visited}
    entered |= {at.cycle.name} if at else set()
    skipped: dict[str, Cycle] = {}
    for chain, is_ahead in _chains_to_follow(ctx, entered):
        way, passed = _way_on(ctx, chain, asking=is_ahead), set[str]()
        while way["cycle"] not in (AWAIT_OPERATOR, ctx.config.routing["close"], *passed):
            cycle = ctx.config.cycle(way["cycle"])
            passed.add(cycle.name)
            if way.get("when") and cycle.name not in entered:
                skipped[cycle.name] = cycle
            way = _way_on(ctx, cycle.chain, asking=False)
    return list(skipped.values())
