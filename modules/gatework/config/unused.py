"""Keys that are well formed, but would never take effect where they stand.

`config check` and `doctor` report them. They stop no other command, since the config still works.
"""

from __future__ import annotations

from collections.abc import Iterator

from gatework.config.crosscheck import CrossCheck
from gatework.config.model import AWAIT_OPERATOR, Cycle
from gatework.support.yaml_read import KeyPath

Faults = Iterator[tuple[KeyPath, str]]


def _of_closing(cycle: Cycle) -> Faults:
    for number, phase in enumerate(cycle.phases):
        if phase.on_fail:
            why = "a refused close leaves the item where it is"
            yield ("phases", number, "on_fail"), f"on_fail does nothing in the closing cycle: {why}"


def _of_phases(cycle: Cycle) -> Faults:
    for number, phase in enumerate(cycle.phases):
        is_last = phase.kind == "chain" or (phase.kind == "end" and cycle.node is None)
        if is_last and phase.exit_gates:
            why = f"entering {phase.name} ends the cycle; make them its entry_gates"
            yield ("phases", number, "exit_gates"), f"these exit_gates hold nothing back: {why}"


def _of_run(cycle: Cycle, checked: CrossCheck) -> Faults:
    for number, name in enumerate(cycle.entry_gates):
        inside = checked.gates_inside([name])
        checks = [use["check"] for at, use in checked.uses if at[0] == "gates" and at[1] in inside]
        if any(checked.catalog["check"][check].waits_for for check in checks):
            why = "nothing can wait before the run exists; put it in the first phase's exit_gates"
            yield ("entry_gates", number), f"'{name}' cannot be a run's entry gate: {why}"


def _of_cycle(cycle: Cycle, checked: CrossCheck) -> Faults:
    is_closing = cycle.name == checked.data["routing"]["close"]
    yield from _of_closing(cycle) if is_closing else _of_phases(cycle)
    if cycle.node is None:
        yield from _of_run(cycle, checked)
    leads_on = cycle.chain.get("routes") or (
        cycle.chain.get("fallback", AWAIT_OPERATOR) != AWAIT_OPERATOR
    )
    if leads_on and (is_closing or cycle.node is None):
        what = "a closed item" if is_closing else "a finished run"
        yield ("chain",), f"chain does nothing here: {what} goes on to no other cycle"


def faults(checked: CrossCheck) -> Faults:
    """For a config that has no other problem."""
    for name, table in checked.data["cycles"].items():
        for place, message in _of_cycle(Cycle.read(name, table), checked):
            yield ("cycles", name, *place), message
