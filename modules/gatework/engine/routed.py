"""The cycles that a route's `when` selects for an item. A close needs their gates too."""

from __future__ import annotations

from collections.abc import Iterator

from gatework.checks import Context
from gatework.config.model import AWAIT_OPERATOR, Cycle, Table
from gatework.engine import routing


def _chains_to_follow(ctx: Context, entered: set[str]) -> Iterator[tuple[Table, bool]]:
    """Each with whether it lies ahead of the item. About any other chain, nobody is asked."""
    config, at = ctx.config, routing.here(ctx)
    if at and not routing.is_closing(ctx, at.cycle):
        yield at.cycle.chain, True
    if (chosen := ctx.ledger.chosen) in config.cycles:
        yield config.cycle(chosen).chain, False
    else:
        is_unrouted = entered <= {config.routing["quick"], config.routing["close"]}
        yield config.routing["start"], is_unrouted and not ctx.item.is_closed


def _way_on(ctx: Context, chain: Table, *, asking: bool) -> Table:
    ways = (
        w for w in chain.get("routes", []) if routing.applies(ctx, w.get("when"), asking=asking)
    )
    return next(ways, {"cycle": chain.get("fallback", AWAIT_OPERATOR)})


def skipped_cycles(ctx: Context) -> list[Cycle]:
    """Follow the routes to the close, as `start` and `advance` would, for those never entered.

    A cycle on the way that no `when` selects is only the usual path, which an item may leave out.
    """
    at = routing.here(ctx)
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
