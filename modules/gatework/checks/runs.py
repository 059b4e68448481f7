"""Checks that make a whole run one step of another cycle, which sees only its outcome."""

from typing import Any

from gatework.checks import ChildRun, Context, Result
from gatework.checks.approvals import filled_in, require_saved
from gatework.config.registry import CycleName, NestingGate
from gatework.work import index, store
from gatework.work.item import Item


def children(ctx: Context, gate: str) -> list[Item]:
    """The runs that a gate of this item started, oldest first."""
    by_visit = {}
    for key, row in index.nested_runs(ctx.project, ctx.item.id).items():
        name, _, visit = key.rpartition("@")
        if name == gate:
            by_visit[int(visit)] = store.load(ctx.project, row)
    return [by_visit[visit] for visit in sorted(by_visit)]


def child_outcome(ctx: Context, cycle: str, inputs: dict[str, str], accept: list[str]) -> Result:
    """Wait for a run of `cycle`. Each visit to the phase has its own. No `accept`: any outcome."""
    key = f"{ctx.gate}@{len(ctx.item.history)}"
    run = next((r for r in children(ctx, ctx.gate) if r.meta["parent_key"] == key), None)
    if run and run.is_closed:
        said = f"{run.id} ended as {run.meta.get('outcome')}"
        passed = not accept or run.meta.get("outcome") in accept
        return Result.ok(said, by=run.id) if passed else Result.fail(said)
    if not ctx.others_pass:
        return Result.later()
    require_saved(ctx)
    waits = Result.pending(f"waits for {run.id if run else f'a run of {cycle}'}")
    return waits._replace(child=ChildRun(cycle, inputs, key))


def nested_run(
    ctx: Context,
    *,
    cycle: CycleName,
    inputs: dict[str, Any] | None = None,
    outcome: list[str] | None = None,
) -> Result:
    """A run of `cycle` has finished, with one of these outcomes if any are named."""
    values = {key: filled_in(ctx, str(value)) for key, value in (inputs or {}).items()}
    return child_outcome(ctx, cycle, values, outcome or [])


def outcome_is(ctx: Context, *, of: NestingGate, equals: list[str]) -> Result:
    """The latest run that another gate started ended with one of these outcomes."""
    found = children(ctx, of)
    outcome = found[-1].meta.get("outcome") if found and found[-1].is_closed else None
    return Result.ok() if outcome in equals else Result.fail(f"the outcome of {of} is {outcome}")
