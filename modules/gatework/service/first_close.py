"""Keeping, for `stats`, whether an item's first close was refused, and by which gates."""

import contextlib

from gatework.checks import Context
from gatework.engine import routing
from gatework.engine.moves import BLOCKED, Decision, Event
from gatework.evidence import packing, requests, verdict
from gatework.support import clock, files, sealed
from gatework.work import logs
from gatework.work.item import COMPLETE, Item

KEY, PASSED, REFUSED = "first_close", "passed", "refused"  # in the closing record
REVIEW = "review"  # the reason, where a reviewer's verdict failed the work


def completions(item: Item) -> list[sealed.Json]:
    """The record of each time that the item was closed as complete."""
    return [record for record in packing.every_close(item) if record["status"] == COMPLETE]


def _is_close(ctx: Context, event: Event) -> bool:
    at = routing.here(ctx) if event.kind == "advance" else None
    return event.kind == "close" or bool(at and routing.is_closing(ctx, at.cycle))


def _reasons(item: Item, decision: Decision) -> list[str]:
    """A failed review counts even if the work was mended before the next try."""
    answered = (r for r in requests.of(item, verdict.KEY) if r.state == requests.ANSWERED)
    if any(not verdict.passes(request.answer) for request in answered):
        return [REVIEW]
    if decision.state != BLOCKED:
        return []
    return sorted({line.name for line in decision.report.failing})


def _keep_refusal(ctx: Context, decision: Decision) -> bool:
    """Write down the first refusal only. Returns whether there has been one."""
    item = ctx.item
    if packing.first_refusal(item):
        return True
    if reasons := _reasons(item, decision):
        with contextlib.suppress(OSError):  # A full disk must not hide why the close was refused.
            values = {"at": clock.now(), "by": str(ctx.caller), "gates": reasons}
            logs.add(item, logs.REFUSALS, values)
    return bool(reasons)


def record(ctx: Context, event: Event, decision: Decision) -> Decision:
    """Keep a refusal now. A close that goes through gets the outcome into its closing record."""
    item, move = ctx.item, decision.transition
    if item.is_run or not _is_close(ctx, event):
        return decision
    try:
        if item.is_closed or completions(item):  # It is not the first.
            outcome = (item.closing_record or {}).get(KEY)
        else:
            outcome = REFUSED if _keep_refusal(ctx, decision) else PASSED
    except FileNotFoundError as error:  # Another close has just moved it to the archive.
        raise files.Changed(item.file) from error
    if outcome and move and move.record:
        return decision._replace(transition=move._replace(record=move.record | {KEY: outcome}))
    return decision
