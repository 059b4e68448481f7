"""Mermaid flowcharts of the cycles, and of what blocks what."""

from collections.abc import Iterable, Iterator
from typing import Any

from gatework.config.model import AWAIT_OPERATOR, Config, Cycle
from gatework.support.mermaid import Chart
from gatework.work import ids, index
from gatework.work.index import Row


def _ways(chain: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each cycle that a chain can lead to, and when."""
    routes = chain.get("routes", [])
    for number, route in enumerate(routes):
        yield route["cycle"], route.get("when") or ("else" if number else "")
        if not route.get("when"):
            return
    if chain:
        yield chain.get("fallback", AWAIT_OPERATOR), "else" if routes else ""


def _nested(config: Config, gate: Any) -> Iterator[str]:
    """The cycles that a gate, or a list of gates, runs."""
    if isinstance(gate, str):
        yield from _nested(config, config.gate(gate))
    elif isinstance(gate, list):
        for inner in gate:
            yield from _nested(config, inner)
    elif gate:
        yield from [gate["cycle"]] if gate.get("cycle") in config.cycles else []
        yield from _nested(config, [gate.get(key) for key in ("all", "any", "not")])


def cycles(config: Config) -> Chart:
    """Every cycle, and the routes between them."""
    chart, found = Chart("LR"), [config.cycle(name) for name in config.cycles]
    chart.node("", "start", shape="round")
    for cycle in found:
        where = f"in {cycle.node}" if cycle.node else "a run"
        chart.node(cycle.name, cycle.name, where, shape="box" if cycle.node else "nested")
    chains = [("", config.routing["start"]), *((cycle.name, cycle.chain) for cycle in found)]
    for source, chain in chains:
        for target, when in _ways(chain):
            chart.edge(source, chart.node(target, target, shape="round"), when)
    if quick := config.routing.get("quick"):
        chart.edge("", quick, "new --quick")
    for cycle in found:
        for target in _nested(config, [phase.exit_gates for phase in cycle.phases]):
            chart.edge(cycle.name, target, "runs", dotted=True)
    return chart


def phases(cycle: Cycle) -> Chart:
    """One cycle. An arrow names the gates that must pass to follow it."""
    chart = Chart("TD")
    first = chart.node("", cycle.name, shape="round")
    for phase in cycle.phases:
        shape = "round" if phase.kind == "end" else "choice" if phase.kind == "chain" else "box"
        when = f"only when {phase.when}" if phase.when else ""
        ends = f"ends as {phase.outcome}" if phase.outcome not in (None, phase.name) else ""
        chart.node(phase.name, phase.name, when, ends, shape=shape)

    def onward(source: str, start: int, gates: list[str], failed: bool = False) -> None:
        """To the phase at `start`, and past it if it may be skipped."""
        completion = [cycle.completion_gate] if cycle.completion_gate else []
        for phase in cycle.phases[start:]:
            completes = phase.kind == "chain" or (phase.kind == "end" and bool(cycle.node))
            needed = dict.fromkeys([*gates, *(completion if completes else []), *phase.entry_gates])
            chart.edge(source, phase.name, *(["fails"] if failed else needed), dotted=failed)
            if not phase.when:
                return
        chart.edge(source, chart.node("/", "completed", shape="round"), *gates, *completion)

    onward(first, 0, cycle.entry_gates)
    for number, phase in enumerate(cycle.phases):
        if phase.kind not in ("chain", "end"):
            after = cycle.phases.index(cycle.phase(phase.next)) if phase.next else number + 1
            onward(phase.name, after, phase.exit_gates)
        if phase.on_fail:
            onward(phase.name, cycle.phases.index(cycle.phase(phase.on_fail)), [], failed=True)
        for target, when in _ways(cycle.chain) if phase.kind == "chain" else ():
            chart.edge(phase.name, chart.node(f"/{target}", target, shape="round"), when)
    return chart


def _item(chart: Chart, row: Row) -> str:
    return chart.node(row.key, row.id, row.title, style="done" if row.is_closed else "")


def dependencies(shown: Iterable[Row], rows: list[Row]) -> Chart:
    """An arrow from each blocker to the item that waits for it."""
    chart, known = Chart("LR"), index.by_key(rows)
    for row in shown:
        for name in row.blocked_by:
            if blocker := known.get(ids.key(name)):
                source = _item(chart, blocker)
            else:
                source = chart.node(ids.key(name), name, "not found", style="gone")
            chart.edge(source, _item(chart, row))
    return chart
