"""Closing an item: every gate that is left, at once, and then one transition."""

import re
from typing import NamedTuple

from gatework.checks import Context, Mode, Result, commands
from gatework.checks.items import children_closed
from gatework.checks.result import FAIL, PASS, PENDING
from gatework.engine import executor, routing
from gatework.engine.gates import GateReport, Line, evaluate, rules
from gatework.engine.moves import FINISHED, Decision, Event, Transition, Visit, stopped
from gatework.evidence import closing_record, verdict
from gatework.support.errors import Refused
from gatework.support.sealed import Json
from gatework.work.item import ABANDONED, COMPLETE, Item

SENT_BACK = "sent_back"
ONLY_KNOWN = "Only tests that fail without this change too hold it up."


def with_sent_back(report: GateReport, item: Item) -> GateReport:
    """It only warns. Whether the rejection still stops the close is the review's to say."""
    if any(line.name == SENT_BACK for line in report.lines):
        return report
    quoted = {line.found.by for line in report.lines}  # by the gate that it fails
    comments = []
    for request in verdict.sent_back(item):
        if request.id not in quoted:
            first, *rest = verdict.comment_lines(request)
            comments += [f"{verdict.author(request)}: {first}", *rest]
    if not comments:
        return report
    found = Result.ok("it was sent back, and no verdict has passed since", comments)
    return report._replace(lines=[*report.lines, Line(SENT_BACK, found._replace(warns=True))])


_MACHINE_PATH = r"(?<![\w.~)}>/\\-])(?:/|[A-Za-z]:[\\/])(?:[^\s/\\'\"`]+[/\\])+"


class Way(NamedTuple):
    """What lies between an item and its close."""

    gates: list[str]
    visits: list[Visit]  # the closing cycle's phases
    notes: list[str]  # why a cycle's gates are among them
    undecided: GateReport | None  # a route's `when` that is pending or an error


def way_from(ctx: Context, at: Visit | None) -> Way:
    """The gates left in the item's cycle, in those that a route selects, and in the closing cycle.

    The phases of all but the last were never worked in, so they leave no trace or effect.
    """
    closing, name = ctx.config.cycle(ctx.config.routing["close"]), ctx.item.id
    left: list[str] = []
    if at and not routing.is_closing(ctx, at.cycle):
        left, _ = executor.walk_to_end(ctx, at.cycle, at.phase)
    gates, visits = executor.walk_to_end(ctx, closing, None)
    if at:  # It may already stand in the closing cycle's first phase.
        visits = [v for v in visits if (v.cycle.name, v.phase) != (at.cycle.name, at.phase)]
    notes, undecided = [], None
    try:
        for cycle in routing.skipped_cycles(ctx):
            own, _ = executor.walk_to_end(ctx, cycle, None)
            if more := [gate for gate in dict.fromkeys(own) if gate not in (*left, *gates)]:
                notes.append(
                    f"A route sends {name} to {cycle.name}, so it needs {', '.join(more)}."
                )
                left += more
    except routing.Undecided as error:
        undecided = error.report
    needed = dict.fromkeys([*closing.entry_gates, *left, *gates, *ctx.added_gates()])
    return Way(list(needed), visits, notes, undecided)


def report(ctx: Context) -> GateReport:
    """What `close-work` would say."""
    try:
        return _report(ctx, way_from(ctx, routing.here(ctx)))
    except routing.Undecided as undecided:
        return undecided.report


def _rules(ctx: Context) -> GateReport:
    """The plug-ins' closing rules, and that no child is open. A hook has no time to look."""
    ruled = rules(ctx, "closing_rule")
    if ctx.mode is Mode.HOOK or (children := children_closed(ctx)).result != FAIL:
        return ruled
    return GateReport(FAIL, [Line("children_closed", children), *ruled.lines])


def _report(ctx: Context, way: Way) -> GateReport:
    ruled = _rules(ctx)
    found = evaluate(ctx, way.gates, asking=ruled.passed and not way.undecided)
    if way.undecided:
        named = {line.name for line in found.lines}
        lines = [*(line for line in way.undecided.lines if line.name not in named), *found.lines]
        result = FAIL if FAIL in (found.result, way.undecided.result) else PENDING
        found = found._replace(result=result, lines=lines)
    # A check may include a rule's findings among its own; they are shown once.
    said = {text for line in found.lines for text in line.found.details}
    unsaid = [line for line in ruled.lines if not said.intersection(line.found.details)]
    result = found.result if ruled.passed else FAIL
    whole = found._replace(result=result, lines=[*found.lines, *unsaid])
    if whole.has_only_known_failures:
        whole = whole._replace(message=ONLY_KNOWN)
    return with_sent_back(whole, ctx.item)


def record(ctx: Context, status: str, **more: object) -> Json:
    """What every closing record holds. The writer adds the ID and the time."""
    item = ctx.item
    typed = [box.typed for box in item.deliverables]
    unseen = "Run by an agent, in a session that gatework's hooks had not seen."
    if ctx.caller.driver:
        unseen = f"Run by `gatework {ctx.caller.driver}`, after its agent had ended."
    return {
        "status": status,
        "title": item.title,
        "closed_by": str(ctx.caller),
        **({"note": unseen} if ctx.caller.unseen else {}),
        "deliverables": [box.text for box in item.deliverables],
        **({"as_typed": typed} if typed != [box.text for box in item.deliverables] else {}),
        "scope_changes": ctx.ledger.scope_changes,
        **more,
    }


def _portable(ctx: Context, text: str) -> str:
    return re.sub(_MACHINE_PATH, "…/", text.replace(f"{ctx.project.root}/", ""))


def _committed_details(ctx: Context, line: Line) -> list[str]:
    """Of a gate that did not pass, only the summary: a plug-in's details may quote a command."""
    found = line.found
    said, local = (found.details, found.output) if found.result == PASS else ((), found.shown)
    texts = (found.summary, *said, *commands.keep_in_log(ctx.item, line.name, local))
    return [_portable(ctx, text) for text in texts if text]


def _recorded(ctx: Context, found: GateReport) -> list[Json]:
    return [
        {
            "name": line.name,
            "result": line.found.result,
            "by": _portable(ctx, line.found.by or "gatework"),
            "details": _committed_details(ctx, line),
            **({} if line.blocking else {"blocking": False}),
        }
        for line in found.lines
    ]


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
    way = way_from(ctx, routing.here(ctx))
    found = _report(ctx, way)
    if not found.passed:
        return stopped(found)._replace(notes=way.notes)
    lines = _recorded(ctx, found)
    state = closing_record.state(item, ctx.changes, ctx.tree)
    closing = record(ctx, COMPLETE, gates=lines, **state)
    if item.is_closed:
        renewed = Transition(record=closing, archive=True)
        return Decision(FINISHED, found, renewed, notes=["Its closing record is renewed."])
    return Decision(FINISHED, found, Transition(way.visits, record=closing))
