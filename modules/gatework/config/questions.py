"""Faults in gates that ask, or that steer by an answer or an outcome.

A `when` gate that can never pass skips its phase without a word, so these must be found early.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from gatework.config import answer_schemas, schemas
from gatework.config.catalog import ANSWER, APPROVAL, RUN
from gatework.config.crosscheck import CrossCheck
from gatework.config.model import DOCUMENT_CYCLE, Phase, Table
from gatework.support.errors import did_you_mean
from gatework.support.yaml_read import KeyPath

Faults = Iterator[tuple[KeyPath, str]]  # each from the gate's own place

_ALWAYS_FILLED = ("id", "title", "product")


def outcomes(cycle: Table) -> set[str]:
    """Every outcome that a run of the cycle can have."""
    phases = [Phase.read(phase) for phase in cycle.get("phases", []) if phase and "name" in phase]
    found = {"abandoned"} | {p.outcome or "completed" for p in phases if p.kind in ("end", "chain")}
    if not phases or phases[-1].when or phases[-1].kind != "end":
        found.add("completed")
    return found | {"blocked" for phase in phases if phase.on_fail}


class Questions:
    """Looks at the uses of checks and effects whose options `CrossCheck` found well formed."""

    def __init__(self, checked: CrossCheck, shipped: Table) -> None:
        self.checked, self.shipped = checked, shipped
        self.gates, self.cycles = checked.data["gates"], checked.data["cycles"]
        self.sound = dict(checked.uses)

    def run(self) -> None:
        if self.checked.merged.incomplete:  # An unread file may replace any gate or cycle.
            return
        for at, use in self.sound.items():
            for place, message in self.faults(use, at):
                self.checked.report((*at, *place), message)

    def waits_for(self, gate: Table) -> str | None:
        """What the gate's check waits for. None if that is not known, as for a plug-in's."""
        if "check" not in gate:
            return ""
        entry = self.checked.catalog["check"].get(gate["check"])
        return entry.waits_for if entry else None

    def faults(self, use: Table, at: KeyPath) -> Faults:
        kind = "check" if "check" in use else "effect"
        options = self.checked.catalog[kind][use[kind]].options["properties"]
        for key in options.keys() & use.keys():
            if options[key].get("x-names") == "asking gate":
                yield from self.refers(use, key, (ANSWER, APPROVAL), "asks nothing")
            elif options[key].get("x-names") == "nesting gate":
                yield from self.refers(use, key, (RUN,), "starts no run")
        if use.get("check") == "answer_is":
            yield from self.answer_is(use)
        elif use.get("check") == "outcome_is":
            yield from self.endings(use, "equals", self.sound.get(("gates", use["of"]), {}))
        elif use.get("check") == "nested_run":
            yield from self.nested(use)
        waits_for = self.waits_for(use)
        if waits_for == ANSWER and "schema" in options:
            yield from self.question(use, at)
        elif waits_for == RUN:
            yield from self.endings(use, "outcome", use)
        if waits_for:
            yield from self.placeholders(use, str(at[1]))

    def question(self, use: Table, at: KeyPath) -> Faults:
        known = {"who": ("anyone", "person"), "rule": self.checked.catalog["answer_rule"]}
        for key, names in known.items():
            if key in use and use[key] not in names:
                yield (key,), f"unknown {key} '{use[key]}'{did_you_mean(use[key], names)}"
        # Validating a schema is slow, and the tests do it for the shipped ones.
        if self.gates[at[1]] is not self.shipped.get(str(at[1])):
            yield from answer_schemas.faults(schemas.with_plain_types(use))

    def refers(self, use: Table, key: str, able: tuple[str, ...], cause: str) -> Faults:
        """The gate that `key` names must wait for one of the things in `able`."""
        name = use[key]
        if name in self.gates and self.waits_for(self.gates[name]) not in (*able, None):
            others = [other for other, gate in self.gates.items() if self.waits_for(gate) in able]
            yield (key,), f"the gate '{name}' {cause}{did_you_mean(name, others)}"

    def answer_is(self, use: Table) -> Faults:
        asking = schemas.with_plain_types(self.sound.get(("gates", use["to"]), {}))
        if self.waits_for(asking) == APPROVAL:
            yield from answer_schemas.never_equal(use, answer_schemas.APPROVAL)
        elif asking.get("check") == "answered":
            yield from answer_schemas.never_equal(use, asking.get("schema") or answer_schemas.TEXT)

    def endings(self, use: Table, key: str, nesting: Table) -> Faults:
        """The outcomes under `key` must be ones that the run of the gate `nesting` can have."""
        name = nesting.get("cycle", DOCUMENT_CYCLE)
        if self.waits_for(nesting) == RUN and name in self.cycles:
            known = outcomes(self.cycles[name])
            for n, outcome in enumerate(use.get(key, [])):
                if outcome not in known:
                    hint = did_you_mean(outcome, known)
                    yield (key, n), f"a run of {name} never ends as '{outcome}'{hint}"

    def nested(self, use: Table) -> Faults:
        name, given = use["cycle"], use.get("inputs", {})
        cycle = self.cycles.get(name, {})
        if cycle.get("node", "none") != "none":
            yield ("cycle",), f"the cycle '{name}' is about one item, so it cannot be a run"
        declared = cycle.get("inputs")
        for key in given:
            if declared is not None and key not in declared:
                yield ("inputs", key), f"{name} has no input '{key}'{did_you_mean(key, declared)}"
        for key, spec in (declared or {}).items():
            if spec.get("required") and "default" not in spec and key not in given:
                yield ("inputs",), f"{name} needs the input '{key}'"

    def placeholders(self, use: Table, gate: str) -> Faults:
        """A {{name}} that none of the run cycles which use the gate can fill."""
        wanted = [
            (key, name)
            for key in ("prompt", "inputs", "path", "title", "brief")
            for name in re.findall(r"\{\{(\w+)\}\}", str(use.get(key, "")))
            if name not in _ALWAYS_FILLED
        ]
        users = [c for c in self.cycles.values() if wanted and gate in self.gates_of(c)]
        if users and all("inputs" in cycle for cycle in users):
            known = {*_ALWAYS_FILLED, *(name for cycle in users for name in cycle["inputs"])}
            for key, name in wanted:
                if name not in known:
                    yield (key,), f"unknown input '{name}' in {key}{did_you_mean(name, known)}"

    def gates_of(self, cycle: Table) -> set[str]:
        """The gates that the cycle names, and those inside them."""
        queue = [*cycle.get("entry_gates", []), cycle.get("completion_gate")]
        for phase in filter(None, cycle.get("phases", [])):
            queue += [phase.get("when"), *phase.get("entry_gates", [])]
            queue += phase.get("exit_gates", [])
        return self.checked.gates_inside(queue)
