"""Faults that no schema can see, such as names that lead nowhere and keys with no effect."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from gatework.config import schemas, shipped
from gatework.config.merged import MergedConfig
from gatework.config.model import AWAIT_OPERATOR, CHECKS_PASS, DOCUMENT_CYCLE, Cycle, Phase, Table
from gatework.config.registry import ANSWER, APPROVAL, GATE_KEYS, NAMES_THE_ITEM, RUN, Catalog
from gatework.support import layout
from gatework.support.errors import GateworkError, did_you_mean
from gatework.support.files import inside
from gatework.support.yaml_read import MAX_DEPTH, KeyPath


def _each(table: Table, key: str, at: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    """The values under `key`, whether it holds one or a list, with their places."""
    value = table.get(key)
    if isinstance(value, list):
        yield from (((*at, key, n), one) for n, one in enumerate(value) if one is not None)
    elif value is not None:
        yield (*at, key), value


class CrossCheck:
    """Also gives each check's and effect's options the types that its function declares."""

    def __init__(self, merged: MergedConfig, catalog: Catalog, root: Path) -> None:
        self.merged, self.catalog, self.root = merged, catalog.entries, root
        self.data, self.report = merged.data, merged.report
        self.shipped = shipped.config_files()
        self.parts: dict[str, list[tuple[KeyPath, str]]] = {}
        self.uses: list[tuple[KeyPath, Table]] = []  # checks and effects with well-formed options

    def run(self) -> None:
        self.data.setdefault("documents", {})
        for name, gate in self.data["gates"].items():
            self.gate(gate, ("gates", name), self.parts.setdefault(name, []))
        self.loops()
        for name, cycle in self.data["cycles"].items():
            self.cycle(cycle, ("cycles", name))
        for name, node in self.data["nodes"].items():
            if isinstance(node.get("begins_work"), str):
                self.names("gate", node, ["begins_work"], ("nodes", name))
        self.names("cycle", self.data["routing"], ["quick", "close"], ("routing",))
        self.routes(self.data["routing"].get("start", {}), ("routing", "start"))
        for name, document in self.data["documents"].items():
            self.document(document, ("documents", name))
        self.handlers()
        for key, path in self.data["settings"]["paths"].items():
            self.path(path, ("settings", "paths", key), "")

    def name(self, kind: str, name: str, at: KeyPath, known: Iterable[str] | None = None) -> None:
        if known is None:
            if self.merged.incomplete:  # It may well stand in the file that could not be read.
                return
            known = self.data[f"{kind}s"]
        if name not in known:
            self.report(at, f"unknown {kind} '{name}'{did_you_mean(name, known)}")

    def names(self, kind: str, table: Table, keys: list[str], at: KeyPath) -> None:
        for key in keys:
            for place, name in _each(table, key, at):
                self.name(kind, name, place)

    def pattern(self, pattern: str, at: KeyPath) -> None:
        try:
            re.compile(pattern)
        except re.error as error:
            self.report(at, f"'{pattern}' is not a regular expression: {error}")

    def path(self, path: str, at: KeyPath, base: str) -> None:
        try:
            if PureWindowsPath(path).anchor or "\0" in path:
                self.report(at, f"'{path}' must be a relative path, inside the project")
            elif inside(self.root, posixpath.join(base, path)) == self.root:
                self.report(at, f"'{path}' is the project itself; name a place inside it")
        except GateworkError as error:
            self.report(at, error.message.rstrip("."))

    def options(self, kind: str, use: Table, at: KeyPath, common: frozenset[str]) -> None:
        if use[kind] not in self.catalog[kind]:
            hint = did_you_mean(use[kind], self.catalog[kind]) or "."
            hint += " If a plug-in has it, install that beside gatework."
            self.report((*at, kind), f"unknown {kind} '{use[kind]}'{hint}")
            return
        schema = self.catalog[kind][use[kind]].options
        schema = schema | {"properties": {key: {} for key in common} | schema["properties"]}
        use.update(schemas.convert(use, schema))
        if faults := list(schemas.violations(use, schema, use[kind])):
            for path, message in faults:
                self.report((*at, *path), message)
            return
        self.uses.append((at, use))
        for key, option in schema["properties"].items():
            for place, value in _each(use, key, at):
                match option.get("x-names"):
                    case "gate" | "asking gate" | "nesting gate":
                        self.name("gate", value, place)
                    case "cycle":
                        self.name("cycle", value, place)
                    case "document":
                        self.name("document", value, place)
                    case "context provider":
                        known = self.catalog["context_provider"]
                        self.name("context provider", value, place, known)
                    case "template":
                        self.template(value, place)
                    case "pattern":
                        self.pattern(value, place)
                    case "folder" if posixpath.normpath(value) != ".":
                        self.path(value, place, "")
                    case "path":
                        self.path(value, place, f"{self.data['settings']['paths']['work']}/a/b")

    def gate(self, gate: Table, at: KeyPath, parts: list[tuple[KeyPath, str]]) -> None:
        forms = [key for key in ("check", "all", "any", "not") if key in gate]
        if len(forms) != 1:
            self.report(at, "a gate needs exactly one of: check, all, any, not")
        if forms == ["check"]:
            self.options("check", gate, at, GATE_KEYS)
        elif forms:
            for key in gate.keys() - GATE_KEYS:
                self.report((*at, key), f"unknown key '{key}'{did_you_mean(key, GATE_KEYS)}")
        for key in ("all", "any", "not", "when"):
            for place, part in _each(gate, key, at):
                if isinstance(part, str):
                    self.name("gate", part, place)
                    parts.append((place, part))
                else:
                    self.gate(part, place, parts)

    def loops(self) -> None:
        depth: dict[str, int] = {}

        def visit(trail: list[str]) -> int:
            if trail[-1] not in depth:
                below = 0
                for at, part in self.parts.get(trail[-1], []):
                    if part in trail:
                        loop = " → ".join([*trail[trail.index(part) :], part])
                        self.report(at, f"gate '{part}' contains itself: {loop}")
                    elif len(trail) + depth.get(part, 1) > MAX_DEPTH:
                        self.report(at, f"gates are nested more than {MAX_DEPTH} deep")
                    else:
                        below = max(below, visit([*trail, part]))
                depth[trail[-1]] = below + 1
            return depth[trail[-1]]

        for name in self.parts:
            visit([name])

    def routes(self, chain: Table, at: KeyPath) -> None:
        for place, route in _each(chain, "routes", at):
            self.names("cycle", route, ["cycle"], place)
            self.names("gate", route, ["when"], place)
        if chain.get("fallback", "await_operator") != "await_operator":
            known = [*self.data["cycles"], "await_operator"]
            self.name("cycle", chain["fallback"], (*at, "fallback"), known)

    def gates_inside(self, names: Iterable[str | None]) -> set[str]:
        """Those gates, and all that they are made of."""
        queue, found = list(names), set()
        while queue:
            if (name := queue.pop()) and name not in found:
                found.add(name)
                queue += (part for _, part in self.parts.get(name, []))
        return found

    def item_needs(self, gate: str) -> list[tuple[KeyPath, str]]:
        """Why that gate cannot do without an item, each time with the place that says so."""
        inside, found = self.gates_inside([gate]), []
        for at, use in self.uses:
            if at[0] != "gates" or at[1] not in inside:
                continue
            named = (
                place for place, part in self.parts[gate] if at[1] in self.gates_inside([part])
            )
            place, what = next(named, at), f"'{at[1]}'" if len(at) == 2 else f"a gate in '{at[1]}'"
            if self.catalog["check"][use["check"]].needs_item:
                found.append((place, f"{what} needs an item for its check {use['check']}"))
            elif said := re.search(NAMES_THE_ITEM, str(use.get("run", ""))):
                found.append((place, f"{what} needs an item for {said[0]}"))
        return found

    def cycle(self, cycle: Table, at: KeyPath) -> None:
        self.names("gate", cycle, ["entry_gates", "completion_gate"], at)
        self.routes(cycle.get("chain", {}), (*at, "chain"))
        if cycle.get("node", "none") != "none":
            self.name("node", cycle["node"], (*at, "node"))
        phases = [(place, p) for place, p in _each(cycle, "phases", at) if "name" in p]
        names = [phase["name"] for _, phase in phases]
        for index, (place, phase) in enumerate(phases):
            if phase["name"].casefold() in map(str.casefold, names[:index]):
                self.report(place, f"the phase '{phase['name']}' is repeated")
            self.names("gate", phase, ["when", "entry_gates", "exit_gates"], place)
            for key in ("next", "on_fail"):
                if key in phase:
                    self.name("phase", phase[key], (*place, key), names)
            for spot, effect in _each(phase, "effects", place):
                use = {"effect": effect} if isinstance(effect, str) else effect
                if "effect" in use:
                    self.options("effect", use, spot, frozenset({"effect"}))
        reached = _reached([phase for _, phase in phases])
        for index, (place, phase) in enumerate(phases):
            if index not in reached:
                self.report(place, f"nothing reaches the phase '{phase['name']}'")

    def document(self, document: Table, at: KeyPath) -> None:
        self.names("gate", document, ["qa_gates"], at)
        for place, name in _each(document, "starts_from", at):
            self.name("context provider", name, place, self.catalog["context_provider"])
        for place, pattern in _each(document, "inputs", at):
            self.path(pattern, place, "")
        for place, name in _each(document, "template", at):
            self.template(name, place)

    def template(self, name: str, at: KeyPath) -> None:
        own = self.root / (layout.config_folder(str(self.root)) or "config")
        if not (own / "templates" / name).is_file() and f"templates/{name}" not in self.shipped:
            self.report(at, f"there is no template '{name}' in templates/")

    def handlers(self) -> None:
        for event in self.data["events"]:
            for at, handler in _each(self.data["events"], event, ("events",)):
                if ("handler" in handler) == ("command" in handler):
                    self.report(at, "an entry needs exactly one of: handler, command")
                if handler.get("matcher", "*") != "*":
                    self.pattern(handler["matcher"], (*at, "matcher"))


def _reached(phases: list[Table]) -> set[int]:
    index = {phase["name"]: n for n, phase in enumerate(phases)}
    reached, queue = set(), [0]
    while queue:
        at = queue.pop()
        if at in reached or at >= len(phases):
            continue
        reached.add(at)
        phase = phases[at]
        if "when" in phase:
            queue.append(at + 1)
        if phase.get("kind") != "end" and "outcome" not in phase:
            queue.append(index.get(phase.get("next"), at + 1))
        queue.append(index.get(phase.get("on_fail"), at))
    return reached


# Keys that are well formed, but could not do their job where they stand.
#
# `config check` and `doctor` report them. They stop no other command, since the config still works.

Faults = Iterator[tuple[KeyPath, str]]  # each with its place, from the cycle or gate that has it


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


def unused_keys(checked: CrossCheck) -> Faults:
    """For a config that has no other problem."""
    for name, table in checked.data["cycles"].items():
        for place, message in _of_cycle(Cycle.read(name, table), checked):
            yield ("cycles", name, *place), message
    for place, why in checked.item_needs(CHECKS_PASS):
        yield place, f"{why}, and {CHECKS_PASS} also runs with none; name it in a cycle"


# Faults in gates that ask, or that steer by an answer or an outcome.
#
# A `when` gate that can never pass skips its phase without a word, so these must be found early.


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
            yield from schemas.schema_faults(schemas.with_plain_types(use))

    def refers(self, use: Table, key: str, able: tuple[str, ...], cause: str) -> Faults:
        """The gate that `key` names must wait for one of the things in `able`."""
        name = use[key]
        if name in self.gates and self.waits_for(self.gates[name]) not in (*able, None):
            others = [other for other, gate in self.gates.items() if self.waits_for(gate) in able]
            yield (key,), f"the gate '{name}' {cause}{did_you_mean(name, others)}"

    def answer_is(self, use: Table) -> Faults:
        asking = schemas.with_plain_types(self.sound.get(("gates", use["to"]), {}))
        if self.waits_for(asking) == APPROVAL:
            yield from schemas.never_equal(use, schemas.APPROVAL)
        elif asking.get("check") == "answered":
            yield from schemas.never_equal(use, asking.get("schema") or schemas.TEXT)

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
