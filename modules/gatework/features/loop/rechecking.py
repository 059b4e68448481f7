"""An item's command gates apart from its close: before the work, and once that is on other code."""

import contextlib
import re
from collections.abc import Collection

from gatework.checks import Context, Mode
from gatework.checks.command_results import BY_COMMAND
from gatework.checks.commands import COMMAND_CHECKS
from gatework.checks.result import PASS
from gatework.config.model import CHECKS_PASS, Table
from gatework.engine import closing, executor, routing
from gatework.engine.gates import GateReport, context, evaluate
from gatework.engine.moves import FINISHED, Decision, Event, Transition, Visit
from gatework.evidence import closing_record, packing
from gatework.features.loop.branches import WORKING
from gatework.support.errors import Refused
from gatework.support.sealed import Json
from gatework.work.item import COMPLETE

_RUNNING = (*COMMAND_CHECKS, "proofs")


def _record(ctx: Context) -> Json:
    item = ctx.item
    if item.closing_record is None or item.status != COMPLETE:
        raise Refused("open", f"{item.id} is not closed.", f"gatework close-work {item.id}")
    return item.closing_record


def _runs_a_command(ctx: Context, gate: str | Table, checks: Collection[str] = _RUNNING) -> bool:
    return any(one["check"] in checks for one in ctx.config.checks_inside(gate))


def _closed_from(ctx: Context) -> Visit | None:
    """Where a closed item last stood before the closing cycle."""
    for name, phase in reversed(ctx.ledger.visited):
        if name in ctx.config.cycles and not routing.is_closing(
            ctx, cycle := ctx.config.cycle(name)
        ):
            return next((Visit(cycle, one) for one in cycle.phases if one.name == phase), None)
    return None


def commands_again(ctx: Context) -> GateReport:
    """Of the gates that the item passed to close, and of those that closing has now.

    `ctx` must be in CHECK mode: ACT would run the formatter, and so change what was reviewed.
    """
    record = _record(ctx)
    way, gates = closing.way_from(ctx, _closed_from(ctx)), ctx.config.gates
    if way.undecided:
        return way.undecided
    passed = [
        ln for ln in packing.gates_of(record) if ln["result"] == PASS and ln.get("blocking", True)
    ]
    plain = (re.sub(r"\[\d+\]$", "", line["name"]) for line in passed)
    names = (name if name in gates else name.rpartition(".")[0] for name in plain)
    known = dict.fromkeys([*way.gates, *(name for name in names if name in gates)])
    # What passed by no command, such as the review, an answer or the proof, stands as it is.
    # The rest of `checks_pass` is about the change, and that is another one now.
    judged = {line["name"] for line in passed if BY_COMMAND not in line["by"]}
    again = {id(one) for one in ctx.config.checks_inside(CHECKS_PASS) if one["check"] != "proof"}
    standing: Table = {
        name: {"all": []}
        for name in judged & gates.keys()
        if gates[name].get("check", "command") not in _RUNNING and id(gates[name]) not in again
    }
    ctx.config = ctx.config._replace(gates=gates | standing)
    due = [name for name in known if name == CHECKS_PASS or _runs_a_command(ctx, name)]
    found = evaluate(ctx, due, asking=False)
    lines = [line for line in found.lines if not (line.found.deferred and line.name in judged)]
    is_settled = all(line.found.result == PASS for line in lines if line.blocking)
    return found._replace(result=PASS if is_settled else found.result, lines=lines)


def command_gates_ahead(ctx: Context, cycle: str | None) -> list[str]:
    """Those that an open item will meet if it starts in that cycle, as far as is known yet.

    A deliverable's own `proof:` is left out, since the work may be what brings its command.
    """
    names: list[str] = []
    for name in filter(None, [cycle, ctx.config.routing["close"]]):
        with contextlib.suppress(routing.Undecided):
            names += executor.walk_to_end(ctx, ctx.config.cycle(name), None)[0]
    with contextlib.suppress(routing.Undecided):
        names += closing.way_from(ctx, routing.here(ctx)).gates
    return sorted({name for name in names if _runs_a_command(ctx, name, COMMAND_CHECKS)})


def commands_alone(ctx: Context, names: list[str]) -> GateReport:
    """Those gates on all the code. Before the work, there is no change and nothing to prove."""
    standing: Table = {
        name: {"all": []} | {key: gate[key] for key in ("when",) if key in gate}
        for name, gate in ctx.config.gates.items()
        if gate.get("check") in ("proof", "proofs")
    }
    ctx.config, ctx.takes_every_file = ctx.config._replace(gates=ctx.config.gates | standing), True
    return evaluate(ctx, names, asking=False)


def renew(ctx: Context, event: Event) -> Decision:
    """Closed work was put, unchanged, on other code. Its record now names that code."""
    before, looking = _record(ctx), context(ctx.item, ctx.caller, Mode.LOOK)
    work, code = looking.changes, looking.tree()
    paths = [path for path in work.every_path if path not in code.untracked] if work else []
    renewed = {key: value for key, value in before.items() if key != "at"} | {
        "base": work.base if work else None,
        "files": {path: code.files.get(path) for path in paths[: closing_record.MOST_FILES]},
    }
    return Decision(FINISHED, transition=Transition(record=renewed))


def rework(ctx: Context, event: Event) -> Decision:
    """Take back a close whose work did not land. Unlike `reopen`, the work goes on as it was."""
    config = ctx.config
    quick = config.cycle(config.routing["quick"])
    visits = [Visit(quick, quick.phases[0])]
    for name, phase in ctx.ledger.visited:
        if name in config.cycles and name != config.routing["close"]:
            cycle = config.cycle(name)
            visits += [Visit(cycle, p) for p in cycle.phases if p.name == phase and not p.kind]
    last = Visit(visits[-1].cycle, visits[-1].phase._replace(effects=[]))
    move = Transition([last], why={"reason": event.reason}, reopen=True, release=True)
    return Decision(WORKING, transition=move)
