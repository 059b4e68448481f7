"""The validated config, as values."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from gatework.config.settings import Settings, Thresholds
from gatework.support.errors import GateworkError, did_you_mean

AWAIT_OPERATOR = "await_operator"
DOCUMENT_CYCLE = "document"  # the cycle that the `documents` table is for
CHECKS_PASS = "checks_pass"  # the gate that every change must pass
Table = dict[str, Any]


class Phase(NamedTuple):
    name: str
    kind: str | None
    when: str | None
    entry_gates: list[str]
    exit_gates: list[str]
    effects: list[Table]
    on_fail: str | None
    next: str | None
    outcome: str | None
    memory: str | None
    tools: list[str]
    guidance: str | None

    @classmethod
    def read(cls, table: Table) -> Self:
        values = {key: table.get(key) for key in cls._fields}
        values.update({key: table.get(key, []) for key in ("entry_gates", "exit_gates", "tools")})
        effects = table.get("effects", [])
        values["effects"] = [{"effect": e} if isinstance(e, str) else e for e in effects]
        if "kind" not in table and "outcome" in table:
            values["kind"] = "end"
        elif "kind" not in table and table["name"].upper() == "CHAIN":
            values["kind"] = "chain"
        return cls(**values)  # type: ignore[arg-type]


class Cycle(NamedTuple):
    name: str
    node: str | None  # None: it is not about one item, and runs as a run
    phases: list[Phase]
    entry_gates: list[str]
    completion_gate: str | None
    chain: Table
    skill: str | None
    table: Table  # as written

    @classmethod
    def read(cls, name: str, table: Table) -> Self:
        return cls(
            name,
            None if table.get("node", "none") == "none" else table["node"],
            [Phase.read(phase) for phase in table["phases"]],
            table.get("entry_gates", []),
            table.get("completion_gate"),
            table.get("chain", {}),
            table.get("skill"),
            table,
        )

    def phase(self, name: str) -> Phase:
        for phase in self.phases:
            if phase.name.casefold() == name.casefold():
                return phase
        hint = did_you_mean(name, (phase.name for phase in self.phases))
        raise GateworkError(
            "unknown-phase",
            f"The cycle {self.name} has no phase '{name}'{hint}",
            "Name one of its phases. If the config lost the phase, a person can run "
            f"`gatework start ID --cycle {self.name}`.",
        )


class Config(NamedTuple):
    cycles: Table
    gates: Table
    nodes: Table
    routing: Table
    events: Table
    documents: Table
    settings: Settings
    thresholds: Thresholds
    targets: dict[str, dict[str, str]]  # by kind and name: module:function
    fingerprints: dict[str, str]  # by file: changes when its parsed values do
    need_an_item: list[str]  # the gates that cannot judge a change alone

    @classmethod
    def load(cls, stored: Table) -> Self:
        settings, thresholds = (
            Settings.load(stored["settings"]),
            Thresholds.load(stored["thresholds"]),
        )
        return cls(**stored)._replace(settings=settings, thresholds=thresholds)

    def stored(self) -> Table:
        """As plain data, for `load`."""
        typed = {"settings": self.settings.stored(), "thresholds": self.thresholds.stored()}
        return self._asdict() | typed

    def cycle(self, name: str) -> Cycle:
        name = _known("cycle", name, self.cycles)
        return Cycle.read(name, self.cycles[name])

    def gate_name(self, name: str) -> str:
        """As the config spells it."""
        return _known("gate", name, self.gates)

    def gate(self, name: str) -> Table:
        gate: Table = self.gates[self.gate_name(name)]
        return gate

    def checks_inside(self, gate: str | Table) -> Iterator[Table]:
        """The gate's own check, or those of all its parts and conditions."""
        table = self.gate(gate) if isinstance(gate, str) else gate
        if "check" in table:
            yield table
        parts = [*table.get("all", []), *table.get("any", []), table.get("not"), table.get("when")]
        for part in filter(None, parts):
            yield from self.checks_inside(part)

    @property
    def package_tests(self) -> list[Table]:
        """The gates in `checks_pass` that have a test command of their own, and that can refuse."""
        inside = {id(gate): gate for gate in self.checks_inside(CHECKS_PASS)}.values()
        own = (gate for gate in inside if gate["check"] == "tests" and gate.get("run"))
        return [gate for gate in own if gate.get("blocking", True)]

    @property
    def has_tests(self) -> bool:
        return bool(self.settings.test_command or self.package_tests)

    def handlers(self, event: str) -> list[Table]:
        """The enabled handlers of a hook event, in the order in which they run."""
        entries = (entry for entry in self.events.get(event, []) if entry.get("enabled", True))
        return sorted(entries, key=lambda entry: entry.get("priority", 50))


def _known(kind: str, name: str, table: Table) -> str:
    if name in table:
        return name
    for candidate in table:
        if candidate.casefold() == name.casefold():
            return candidate
    raise GateworkError(
        f"unknown-{kind}",
        f"Unknown {kind} '{name}'{did_you_mean(name, table)}",
        f"Name a {kind} that the config defines.",
    )
