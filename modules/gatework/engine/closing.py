"""Closing an item: every gate that is left, at once, and then one transition."""

from __future__ import annotations

import re

from gatework.checks import Context
from gatework.checks.result import FAIL
from gatework.engine import routing
from gatework.engine.gates import Report, evaluate, rules
from gatework.engine.moves import FINISHED, Decision, Event, Transition, Visit, stopped
from gatework.support.errors import Refused
from gatework.work import closing_record, ledger
from gatework.work.evidence import Json
from gatework.work.item import ABANDONED, COMPLETE

_MACHINE_PATH = r"(?<![\w.~)}>/\\-])(?:/|[A-Za-z]:[\\/])(?:[^\s/\\'\"`]+[/\\])+"


def _way_out(ctx: Context) -> tuple[list[str], list[Visit]]:
    """The gates left in the item's cycle and those of the closing cycle; the phases to pass."""
    at, last = routing.here(ctx), ctx.config.cycle(ctx.config.routing["close"])
    legs = [(last, list(routing.ahead(ctx, last, routing.first_from(ctx, last, 0))))]
    if at and not routing.is_closing(ctx, at.cycle):
        legs.insert(0, (at.cycle, list(routing.ahead(ctx, *at))))
    gates, visits = [*last.entry_gates], []
    for cycle, phases in legs:
        for phase in phases:
            if (cycle, phase) != at:
                visits.append(Visit(cycle, phase))
                gates += phase.entry_gates
            gates += phase.exit_gates
        gates += [cycle.completion_gate] if cycle.completion_gate else []
    # Phases that were never worked in have their gates checked, and leave no trace or effect.
    return list(dict.fromkeys(gates)), [visit for visit in visits if visit.cycle is last]


def report(ctx: Context) -> Report:
    """What `close-work` would say."""
    try:
        return _report(ctx, _way_out(ctx)[0])
    except routing.Undecided as undecided:
        return undecided.report


def _report(ctx: Context, gates: list[str]) -> Report:
    ruled = rules(ctx, "closing_rule")
    found = evaluate(ctx, gates, asking=ruled.passed)
    said = {text for line in found.lines for text in line.found.details}
    unsaid = [line for line in ruled.lines if not said.intersection(line.found.details)]
    result = found.result if ruled.passed else FAIL
    return found._replace(result=result, lines=[*found.lines, *unsaid])


def record(ctx: Context, status: str, **more: object) -> Json:
    """What every closing record holds. The writer adds the ID and the time."""
    item = ctx.item
    unseen = "Run inside Claude Code, in a session that gatework's hooks had not seen."
    return {
        "status": status,
        "title": item.title,
        "closed_by": str(ctx.caller),
        **({"note": unseen} if ctx.caller.unseen else {}),
        "deliverables": [box.text for box in item.deliverables],
        "scope_changes": ledger.describe_changes(ctx.ledger),
        **more,
    }


def _portable(ctx: Context, text: str) -> str:
    return re.sub(_MACHINE_PATH, "…/", text.replace(f"{ctx.project.root}/", ""))


def close(ctx: Context, event: Event) -> Decision:
    item = ctx.item
    if item.status == ABANDONED:
        raise Refused("closed", f"{item.id} was abandoned.", f"gatework reopen {item.id}")
    if item.is_closed and item.closing_record and not closing_record.outdated(item, ctx.tree):
        unmoved = None if item.is_archived else Transition(archive=True)
        return Decision(
            FINISHED,
            transition=unmoved,
            notes=["It was closed already, and its text and files are as they were then."],
        )
    gates, visits = _way_out(ctx)
    found = _report(ctx, gates)
    if not found.passed:
        return stopped(found)
    lines = [
        {
            "name": line.name,
            "result": line.found.result,
            "by": _portable(ctx, line.found.by or "gatework"),
            "details": [_portable(ctx, text) for text in line.to_json()["details"]],
        }
        for line in found.lines
    ]
    state = closing_record.state(item, ctx.changes, ctx.tree)
    closing = record(ctx, COMPLETE, gates=lines, **state)
    if item.is_closed:
        renewed = Transition(record=closing, archive=True)
        return Decision(FINISHED, found, renewed, notes=["Its closing record is renewed."])
    return Decision(FINISHED, found, Transition(visits, record=closing))
