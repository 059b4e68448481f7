"""Faults that no schema can see: names that lead nowhere, loops, and phases out of reach."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from gatework.config import schemas, shipped
from gatework.config.catalog import GATE_KEYS, Catalog
from gatework.config.merged import Merged
from gatework.support import layout
from gatework.support.errors import GateworkError, did_you_mean
from gatework.support.files import inside
from gatework.support.yaml_read import MAX_DEPTH, KeyPath

Table = dict[str, Any]


def _each(table: Table, key: str, at: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    """The values under `key`, whether it holds one or a list, with their places."""
    value = table.get(key)
    if isinstance(value, list):
        yield from (((*at, key, n), one) for n, one in enumerate(value) if one is not None)
    elif value is not None:
        yield (*at, key), value


class CrossCheck:
    """Also gives each check's and effect's options the types that its function declares."""

    def __init__(self, merged: Merged, catalog: Catalog, root: Path) -> None:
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
        for key in ("done_patterns", "hedge_patterns"):
            for at, pattern in _each(self.data["thresholds"]["stop"], key, ("thresholds", "stop")):
                self.pattern(pattern, at)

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
