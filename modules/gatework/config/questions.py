"""Faults in gates that ask, or that steer by an answer or an outcome.

A `when` gate that can never pass skips its phase without a word, so these must be found early.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from gatework.config import answer_schemas, schemas
from gatework.config.crosscheck import CrossCheck
from gatework.config.model import Phase, Table
from gatework.support.errors import did_you_mean
from gatework.support.yaml_read import KeyPath

Faults = Iterator[tuple[KeyPath, str]]  # each from the gate's own place

# gatework's own checks that write a request under their gate's name, and those that start a run.
ASKING = frozenset(
    {
        *("answered", "approval", "checkpoint_written", "observations_decided"),
        *("pivot_chosen", "product_approval"),
        *("document_clarified", "document_written", "document_mended"),
        *("document_reviewed", "document_decided"),
    }
)
NESTING = frozenset({"nested_run", "document"})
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

    def faults(self, use: Table, at: KeyPath) -> Faults:
        match use.get("check") or use["effect"]:
            case "answered" | "observations_decided":
                yield from self.question(use, at)
            case "answer_is":
                yield from self.answer_is(use)
            case "fill_checkpoint" | "promote_observations":
                yield from self.refers(use, "answer", ASKING, "asks nothing")
            case "nested_run":
                yield from self.nested(use)
                yield from self.endings(use, "outcome", use)
            case "document":
                yield from self.endings(use, "outcome", use)
            case "outcome_is":
                yield from self.refers(use, "of", NESTING, "starts no run")
                yield from self.endings(use, "equals", self.sound.get(("gates", use["of"]), {}))
        if use.get("check") in ASKING | NESTING:
            yield from self.placeholders(use, str(at[1]))

    def question(self, use: Table, at: KeyPath) -> Faults:
        known = {"who": ("anyone", "person"), "rule": self.checked.catalog["answer_rule"]}
        for key, names in known.items():
            if key in use and use[key] not in names:
                yield (key,), f"unknown {key} '{use[key]}'{did_you_mean(use[key], names)}"
        # Validating a schema is slow, and the tests do it for the shipped ones.
        if self.gates[at[1]] is not self.shipped.get(str(at[1])):
            yield from answer_schemas.faults(schemas.settle(use))

    def refers(self, use: Table, key: str, able: frozenset[str], cause: str) -> Faults:
        """The gate that `key` names must be one of those checks, or another package's."""
        name, checks = use[key], self.checked.catalog["check"]
        if name not in self.gates or (check := self.gates[name].get("check")) in able:
            return
        if check is None or (check in checks and checks[check].target.startswith("gatework.")):
            others = [other for other, gate in self.gates.items() if gate.get("check") in able]
            yield (key,), f"the gate '{name}' {cause}{did_you_mean(name, others)}"

    def answer_is(self, use: Table) -> Faults:
        yield from self.refers(use, "to", ASKING, "asks nothing")
        asking = schemas.settle(self.sound.get(("gates", use["to"]), {}))
        if asking.get("check") in ("approval", "product_approval"):
            yield from answer_schemas.never_equal(use, answer_schemas.APPROVAL)
        elif asking.get("check") == "answered":
            yield from answer_schemas.never_equal(use, asking.get("schema") or answer_schemas.TEXT)

    def endings(self, use: Table, key: str, nesting: Table) -> Faults:
        """The outcomes under `key` must be ones that the run of the gate `nesting` can have."""
        name = nesting.get("cycle", "document")
        if nesting.get("check") in NESTING and name in self.cycles:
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
        found = set()
        while queue:
            if (name := queue.pop()) and name not in found:
                found.add(name)
                queue += (part for _, part in self.checked.parts.get(name, []))
        return found
