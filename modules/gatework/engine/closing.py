"""Closing an item: every gate that is left, at once, and then one transition."""

from __future__ import annotations

import re

from gatework.checks import Context, Mode, output_log
from gatework.checks.commands import COMMAND_CHECKS
from gatework.checks.items import children_closed
from gatework.checks.result import FAIL, PASS
from gatework.config.model import Table
from gatework.engine import executor, routing, sent_back
from gatework.engine.gates import Line, Report, context, evaluate, rules
from gatework.engine.moves import FINISHED, Decision, Event, Transition, Visit, stopped
from gatework.evidence import closing_record, ledgers
from gatework.support.errors import Refused
from gatework.support.sealed import Json
from gatework.work.item import ABANDONED, COMPLETE

_MACHINE_PATH = r"(?<![\w.~)}>/\\-])(?:/|[A-Za-z]:[\\/])(?:[^\s/\\'\"`]+[/\\])+"


def _gates_and_visits(ctx: Context) -> tuple[list[str], list[Visit]]:
    """The gates left in the item's cycle and in the closing cycle, and the latter's phases.

    The phases left in the item's own cycle were never worked in, so they leave no trace or effect.
    """
    at, closing = routing.here(ctx), ctx.config.cycle(ctx.config.routing["close"])
    left: list[str] = []
    if at and not routing.is_closing(ctx, at.cycle):
        left, _ = executor.walk_to_end(ctx, at.cycle, at.phase)
    gates, visits = executor.walk_to_end(ctx, closing, None)
    if at:  # It may already stand in the closing cycle's first phase.
        visits = [v for v in visits if (v.cycle.name, v.phase) != (at.cycle.name, at.phase)]
    return list(dict.fromkeys([*closing.entry_gates, *left, *gates, *ctx.added_gates()])), visits


def report(ctx: Context) -> Report:
    """What `close-work` would say."""
    try:
        return _report(ctx, _gates_and_visits(ctx)[0])
    except routing.Undecided as undecided:
        return undecided.report


def _rules(ctx: Context) -> Report:
    """The plug-ins' closing rules, and that no child is open. A hook has no time to look."""
    ruled = rules(ctx, "closing_rule")
    if ctx.mode is Mode.HOOK or (children := children_closed(ctx)).result != FAIL:
        return ruled
    return Report(FAIL, [Line("children_closed", children), *ruled.lines])


def _report(ctx: Context, gates: list[str]) -> Report:
    ruled = _rules(ctx)
    found = evaluate(ctx, gates, asking=ruled.passed)
    # A check may include a rule's findings among its own; they are shown once.
    said = {text for line in found.lines for text in line.found.details}
    unsaid = [line for line in ruled.lines if not said.intersection(line.found.details)]
    result = found.result if ruled.passed else FAIL
    whole = found._replace(result=result, lines=[*found.lines, *unsaid])
    return sent_back.added_to(whole, ctx.item)


def record(ctx: Context, status: str, **more: object) -> Json:
    """What every closing record holds. The writer adds the ID and the time."""
    item = ctx.item
    typed = [box.typed for box in item.deliverables]
    unseen = "Run by an agent, in a session that gatework's hooks had not seen."
    if ctx.caller.is_loop:
        unseen = "Run by `gatework loop`, after its agent had ended."
    return {
        "status": status,
        "title": item.title,
        "closed_by": str(ctx.caller),
        **({"note": unseen} if ctx.caller.unseen else {}),
        "deliverables": [box.text for box in item.deliverables],
        **({"as_typed": typed} if typed != [box.text for box in item.deliverables] else {}),
        "scope_changes": ledgers.describe_changes(ctx.ledger),
        **more,
    }


def _portable(ctx: Context, text: str) -> str:
    return re.sub(_MACHINE_PATH, "…/", text.replace(f"{ctx.project.root}/", ""))


def _committed_details(ctx: Context, line: Line) -> list[str]:
    """Of a gate that did not pass, only the summary: a plug-in's details may quote a command."""
    found = line.found
    said, local = (found.details, found.output) if found.result == PASS else ((), found.shown)
    texts = (found.summary, *said, *output_log.keep(ctx.item, line.name, local))
    return [_portable(ctx, text) for text in texts if text]


def _recorded(ctx: Context, found: Report) -> list[Json]:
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
    gates, visits = _gates_and_visits(ctx)
    found = _report(ctx, gates)
    if not found.passed:
        return stopped(found)
    lines = _recorded(ctx, found)
    state = closing_record.state(item, ctx.changes, ctx.tree)
    closing = record(ctx, COMPLETE, gates=lines, **state)
    if item.is_closed:
        renewed = Transition(record=closing, archive=True)
        return Decision(FINISHED, found, renewed, notes=["Its closing record is renewed."])
    return Decision(FINISHED, found, Transition(visits, record=closing))


def _runs_a_command(ctx: Context, gate: str | Table) -> bool:
    table = ctx.config.gate(gate) if isinstance(gate, str) else gate
    if "check" in table:
        return table["check"] in (*COMMAND_CHECKS, "proofs")
    inner = table.get("all") or table.get("any") or [table.get("not")]
    return any(_runs_a_command(ctx, one) for one in inner if one)


def _command_gates(ctx: Context, record: Json) -> list[str]:
    """Of the gates that the item passed to close, and of those that closing has now."""
    passed = (line["name"] for line in record["gates"] if line["result"] == PASS)
    names = (name if name in ctx.config.gates else name.rpartition(".")[0] for name in passed)
    known = [*_gates_and_visits(ctx)[0], *(name for name in names if name in ctx.config.gates)]
    return [name for name in dict.fromkeys(known) if _runs_a_command(ctx, name)]


def recheck(ctx: Context) -> Decision:
    """Closed work was put, unchanged, on other code. Its verdict stands; its commands run again."""
    item, before = ctx.item, ctx.item.closing_record
    if before is None or item.status != COMPLETE:
        raise Refused("open", f"{item.id} is not closed.", f"gatework close-work {item.id}")
    # Not `ctx` itself, which would run the formatter, and so change what was reviewed.
    checking = context(item, ctx.caller, Mode.CHECK)
    checking.busy = ctx.busy
    found = evaluate(checking, _command_gates(ctx, before), asking=False)
    if found.result == FAIL:
        return stopped(found)
    again = {line["name"]: line for line in _recorded(ctx, found) if line["result"] == PASS}
    lines = [again.pop(line["name"], line) for line in before["gates"]]
    work, code = checking.changes, checking.tree()
    paths = [path for path in work.every_path if path not in code.untracked] if work else []
    renewed = {key: value for key, value in before.items() if key != "at"} | {
        "gates": [*lines, *again.values()],
        "base": work.base if work else None,
        "files": {path: code.files.get(path) for path in paths[: closing_record.MOST_FILES]},
    }
    return Decision(FINISHED, found, Transition(record=renewed))
