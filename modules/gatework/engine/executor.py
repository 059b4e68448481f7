"""Moving through a cycle. It knows no cycle, phase or gate by name, and writes nothing."""

from gatework.checks import Context, Mode
from gatework.checks.result import FAIL
from gatework.config.model import Cycle, Phase
from gatework.engine import routing
from gatework.engine.gates import GateReport, evaluate, rules
from gatework.engine.moves import (
    BLOCKED,
    FINISHED,
    WORKING,
    Decision,
    Event,
    Transition,
    Visit,
    stopped,
)
from gatework.engine.routing import Move
from gatework.support.errors import GateworkError
from gatework.work.item import ABANDONED, COMPLETE


def entering(ctx: Context, visits: list[Visit]) -> Transition:
    rule = ctx.config.nodes.get(visits[-1].cycle.node or "", {}).get("begins_work", False)
    return Transition(visits, begins_work=rule is True or bool(rule and routing.applies(ctx, rule)))


def require_fitting(ctx: Context, cycle: Cycle) -> None:
    if (cycle.node is None) != ctx.item.is_run:
        raise GateworkError(
            "wrong-cycle",
            f"The cycle {cycle.name} " + ("is about one item." if cycle.node else "has no node."),
            f"gatework start ID --cycle {cycle.name}"
            if cycle.node
            else f"gatework run {cycle.name}",
        )


def begin(ctx: Context, cycle: Cycle) -> Decision:
    """Enter a cycle at its first phase. A run's entry gates passed before it was saved."""
    require_fitting(ctx, cycle)
    ruled = GateReport() if ctx.item.is_run else rules(ctx, "starting_rule")
    if not ruled.passed:
        return stopped(ruled)
    report = evaluate(ctx, [] if ctx.item.is_run else cycle.entry_gates)
    if not report.passed:
        return stopped(report)
    begun = _make(ctx, cycle, routing.move_to(ctx, cycle), routes=False)
    return begun._replace(report=begun.report._replace(lines=[*begun.report.lines, *ruled.lines]))


def finish_run(ctx: Context, outcome: str, visits: list[Visit]) -> Transition:
    status = ABANDONED if outcome == ABANDONED else COMPLETE
    return Transition(visits, record={"status": status, "outcome": outcome})


def _make(ctx: Context, cycle: Cycle, move: Move, *, routes: bool = True) -> Decision:
    """Make the move if its gates pass. With `routes`, a completed cycle leads into the next."""
    phase, report = move.phase, evaluate(ctx, move.gates)
    if not report.passed:
        return stopped(report)
    visits = [Visit(cycle, phase)] if phase else []
    if ctx.item.is_run and (move.completes or (phase and phase.kind == "end")):
        outcome = phase.outcome if phase and phase.outcome else "completed"
        return Decision(FINISHED, report, finish_run(ctx, outcome, visits))
    if move.completes and routes:
        return _chain(ctx, cycle, visits, report)
    return Decision(WORKING, report, entering(ctx, visits) if visits else None)


def walk_to_end(ctx: Context, cycle: Cycle, phase: Phase | None) -> tuple[list[str], list[Visit]]:
    """The gates and phases that `advance` would meet from `phase` on, if every gate passed.

    With no phase, the walk begins outside the cycle.
    """
    if phase is None:
        gates, move = [*cycle.entry_gates], routing.move_to(ctx, cycle)
    else:
        gates, move = [*phase.exit_gates], routing.move_on(ctx, cycle, phase)
    entered: list[Phase] = []
    while move.phase and move.phase not in (phase, *entered):
        entered.append(move.phase)
        gates += [*move.gates, *move.phase.exit_gates]
        move = routing.move_on(ctx, cycle, move.phase)
    # A `next` loop is walked once, and the cycle's end is reached all the same.
    gates += routing.move_to(ctx, cycle, len(cycle.phases)).gates
    return gates, [Visit(cycle, one) for one in entered]


def _chain(ctx: Context, cycle: Cycle, visits: list[Visit], report: GateReport) -> Decision:
    resting = Transition(visits) if visits else None
    following = routing.route(ctx, cycle.chain)
    if following is None:
        note = f"The cycle {cycle.name} is complete, and no route applies: await_operator."
        return Decision(FINISHED, report, resting, notes=[note])
    begun = begin(ctx, following)
    if begun.transition is None:
        return begun._replace(transition=resting)
    joined = begun.transition._replace(enter=[*visits, *begun.transition.enter])
    return Decision(WORKING, report, joined)


def _failures(ctx: Context, at: Visit) -> int:
    """How often the phase has failed since it last passed, or since a person reset the count."""
    count, went_back = 0, False
    for entry in reversed(ctx.item.history):
        if (entry.get("cycle"), entry.get("phase")) == (at.cycle.name, at.phase.name):
            if entry.get("exited") and not entry.get("failed") and not went_back:
                break
            count += bool(entry.get("failed"))
        if entry.get("reset"):
            break
        went_back = "reason" in entry
    return count


def _on_fail(ctx: Context, at: Visit, report: GateReport, target: str) -> Decision:
    failed = ", ".join(line.name for line in report.failing)
    limit = ctx.config.thresholds.circuit_breaker
    if _failures(ctx, at) + 1 >= limit:
        note = f"Circuit breaker: {at.phase.name} failed {limit} times."
        if ctx.item.is_run:
            ending = finish_run(ctx, BLOCKED, [])._replace(remarks={"failed": failed})
            return Decision(FINISHED, report, ending, notes=[note])
        remarks = {"failed": failed, "blocked": "circuit breaker"}
        return Decision(BLOCKED, report, Transition(remarks=remarks), notes=[note])
    start = at.cycle.phases.index(at.cycle.phase(target))
    moved = _make(ctx, at.cycle, routing.move_to(ctx, at.cycle, start))
    if moved.transition is None:
        return moved
    transition = moved.transition._replace(remarks={"failed": failed})
    if ctx.item.is_run:
        return moved._replace(report=report, transition=transition)
    return Decision(BLOCKED, report, transition, notes=[f"{at.phase.name} failed."])


def _needs_advance(ctx: Context, event: Event, phase: Phase) -> bool:
    """Whether only an `advance` of its own may end the phase."""
    if ctx.mode < Mode.ACT:
        return not phase.exit_gates
    return event.follows and not (phase.exit_gates or phase.effects or phase.kind)


def leave(ctx: Context, event: Event, at: Visit) -> Decision:
    """Leave the phase if its gates allow.

    `advance` moves an item one phase. An edit moves it, and any step moves a run, as far as
    gates pass.
    """
    if _needs_advance(ctx, event, at.phase):
        return Decision(WORKING)
    report = GateReport() if at.phase.kind == "chain" else evaluate(ctx, at.phase.exit_gates)
    failed = report.result == FAIL and not report.crashed
    if failed and at.phase.on_fail and ctx.mode is Mode.ACT:
        decision = _on_fail(ctx, at, report, at.phase.on_fail)
    elif not report.passed:
        just_arrived = failed and event.follows
        return Decision(WORKING, report) if just_arrived else stopped(report)
    elif at.phase.kind in ("chain", "end"):
        decision = _chain(ctx, at.cycle, [], report)
    else:
        decision = _make(ctx, at.cycle, routing.move_on(ctx, at.cycle, at.phase))
        seen = {line.name for line in report.lines}
        lines = [*report.lines, *(ln for ln in decision.report.lines if ln.name not in seen)]
        decision = decision._replace(report=decision.report._replace(lines=lines))
    onward = ctx.item.is_run or ctx.mode < Mode.ACT
    return decision._replace(goes_on=onward and decision.state == WORKING)
