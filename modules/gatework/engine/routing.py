"""Which phase and which cycle come next. Routes are data: the first whose gate passes wins."""

from __future__ import annotations

from collections.abc import Iterator

from gatework.checks import Context
from gatework.checks.result import PENDING
from gatework.config.model import AWAIT_OPERATOR, Cycle, Phase, Table
from gatework.engine.gates import Report, evaluate
from gatework.engine.moves import Visit
from gatework.work import ledger


class Undecided(Exception):
    """A `when` gate is pending or crashed, so the way ahead is not known yet."""

    def __init__(self, report: Report) -> None:
        self.report = report


def applies(ctx: Context, gate: str | None) -> bool:
    report = evaluate(ctx, [gate] if gate else [])
    if report.result == PENDING or report.crashed:
        raise Undecided(report)
    return report.passed


def here(ctx: Context) -> Visit | None:
    """Where the item stands, if it is in a cycle."""
    found = ledger.position(ctx.item, ctx.ledger)
    if found is None or (found[0] not in ctx.config.cycles and not ctx.ledger.get("visited")):
        return None  # Another tool's history may name cycles of its own.
    cycle = ctx.config.cycle(found[0])
    return Visit(cycle, cycle.phase(found[1]))


def is_closing(ctx: Context, cycle: Cycle) -> bool:
    return bool(cycle.name == ctx.config.routing["close"])


def first_from(ctx: Context, cycle: Cycle, index: int) -> Phase | None:
    """The first phase at or after `index` whose `when` passes."""
    return next((phase for phase in cycle.phases[index:] if applies(ctx, phase.when)), None)


def after(ctx: Context, cycle: Cycle, phase: Phase) -> Phase | None:
    if phase.kind in ("end", "chain"):
        return None
    if phase.next:
        return first_from(ctx, cycle, cycle.phases.index(cycle.phase(phase.next)))
    return first_from(ctx, cycle, cycle.phases.index(phase) + 1)


def ahead(ctx: Context, cycle: Cycle, phase: Phase | None) -> Iterator[Phase]:
    """`phase` and those that follow it if no gate fails."""
    seen = []
    while phase and phase not in seen:
        seen.append(phase)
        yield phase
        phase = after(ctx, cycle, phase)


def route(ctx: Context, chain: Table) -> Cycle | None:
    """The cycle to go on to. None: wait for the operator."""
    routes = (way["cycle"] for way in chain.get("routes", []) if applies(ctx, way.get("when")))
    name = next(routes, chain.get("fallback", AWAIT_OPERATOR))
    return None if name == AWAIT_OPERATOR else ctx.config.cycle(name)
