"""Creating a run: a folder like an item's, for a cycle that is not about one item."""

import os
from collections.abc import Mapping

from gatework.config.model import DOCUMENT_CYCLE, Config, Cycle
from gatework.config.project import Project
from gatework.engine.gates import DEFINITION, config_of
from gatework.evidence import requests
from gatework.support import clock, frontmatter, prose, sealed
from gatework.support.errors import GateworkError, did_you_mean
from gatework.work import index, journal, store
from gatework.work.item import ACTIVE, Item

MOST_INPUT = 100_000  # characters, in all
CUT_SHORT = ("rejected", "abandoned", "blocked")  # the outcomes of a run that came to nothing


def _inputs(cycle: Cycle, given: Mapping[str, str]) -> dict[str, str]:
    """The inputs with their defaults. A cycle with no `inputs` key takes any."""
    declared = cycle.table.get("inputs", {})
    values = {key: spec["default"] for key, spec in declared.items() if "default" in spec}
    values |= {key: prose.printable(value) for key, value in given.items()}
    faults = [
        f"unknown input '{key}'{did_you_mean(key, declared)}"
        for key in values
        if "inputs" in cycle.table and key not in declared
    ]
    for key, spec in declared.items():
        if spec.get("required") and not values.get(key, "").strip():
            faults.append(f"the input '{key}' is missing")
        elif key in values and values[key] not in spec.get("choices", [values[key]]):
            faults.append(f"'{key}' must be one of: {', '.join(spec['choices'])}")
    if sum(len(key) + len(value) for key, value in values.items()) > MOST_INPUT:
        faults.append(f"the inputs pass the limit of {MOST_INPUT} characters")
    if faults:
        needed = [f"--input {key}=…" for key, spec in declared.items() if spec.get("required")]
        raise GateworkError(
            "bad-input",
            f"{cycle.name}: {'; '.join(faults)}",
            " ".join(["gatework run", cycle.name, *needed]),
        )
    return values


def _config(project: Project, parent: str | None) -> Config:
    """A nested run is a part of its parent, and so has the definition that its parent has."""
    return config_of(store.find(project, parent)) if parent else project.config


def _definition(config: Config, cycle: Cycle) -> str:
    """The cycle, and every gate and nested cycle that it could reach."""
    runnable = {
        name: table for name, table in config.cycles.items() if table.get("node", "none") == "none"
    }
    known = {"cycles": runnable | {cycle.name: cycle.table}, "gates": config.gates}
    kept: sealed.Json = {"cycles": {cycle.name: cycle.table}, "gates": {}}
    queue = [cycle.table]
    while queue:
        for name in _words(queue.pop()):
            for kind, tables in known.items():
                if name in tables and name not in kept[kind]:
                    kept[kind][name] = tables[name]
                    queue.append(tables[name])
        if DOCUMENT_CYCLE in kept["cycles"] and "documents" not in kept:
            kept["documents"] = config.documents
            queue.append(config.documents)
    limits = {"circuit_breaker": config.thresholds.circuit_breaker}
    return sealed.render({"config": kept | {"thresholds": limits}})


def _words(value: object) -> list[str]:
    """Every string in a table: any of them may name a gate or a cycle."""
    if isinstance(value, dict | list):
        children = value.values() if isinstance(value, dict) else value
        return [word for child in children for word in _words(child)]
    return [value] if isinstance(value, str) else []


def draft(
    project: Project,
    cycle: Cycle,
    inputs: Mapping[str, str],
    trigger: str,
    parent: tuple[str, str] | None = None,
) -> Item:
    """A run that is not on disk yet, so that its entry gates can be checked first."""
    cycle = _config(project, parent[0]).cycle(cycle.name) if parent else cycle
    name, values = f"{store.RUN_PREFIX}{os.urandom(4).hex().upper()}", _inputs(cycle, inputs)
    named = [key for key, spec in cycle.table.get("inputs", {}).items() if spec.get("required")]
    subject = prose.clip(prose.one_line(" ".join(values[key] for key in named or inputs)), 80)
    meta = {
        "id": name,
        "title": f"{cycle.name}: {subject}" if subject else cycle.name,
        "status": ACTIVE,
        "cycle": cycle.name,
        "number": 0,
        "run_order": 0,
        "trigger": prose.clip(prose.one_line(trigger), 200),
        "created": clock.now(),
        "inputs": values,
        **({"parent": parent[0], "parent_key": parent[1]} if parent else {}),
        "node_history": [],
    }
    body = f"A run of the {prose.inline(cycle.name)} cycle. `gatework show {name}` has its trail.\n"
    return Item(project, project.runs / name, frontmatter.render(meta, body))


def _next(runs: list[index.Row], key: str) -> int:
    return 1 + max((index.count_of(run, key) for run in runs), default=0)


def save(run: Item) -> Item:
    """Number the run and write it. A parent's step gets one child, however many ask at once."""
    project, cycle = run.project, run.meta["cycle"]
    config = _config(project, run.meta.get("parent"))
    with project.lock():
        siblings = index.nested_runs(project, run.meta["parent"]) if "parent" in run.meta else {}
        if twin := siblings.get(run.meta.get("parent_key", "")):
            return store.load(project, twin)
        others = index.runs(project)
        of_cycle = [row for row in others if row.run and row.run["cycle"] == cycle]
        counts = {"number": _next(of_cycle, "number"), "run_order": _next(others, "run_order")}
        texts: dict[str, str | None] = {
            project.relative(run.folder / DEFINITION): _definition(config, config.cycle(cycle)),
            run.path: frontmatter.change(run.text, counts, run.path),
        }
        journal.commit(project, journal.Batch(texts, {}, {}))
    return run.reread()


def why_cut_short(run: Item) -> str:
    """The reason that a person gave, or the gate that kept failing. Empty for any other run."""
    outcome = (run.closing_record or {}).get("outcome")
    if outcome not in CUT_SHORT or not run.history:
        return ""
    if outcome == "abandoned":
        return str(run.history[-1].get("reason") or "")
    if failed := run.history[-1].get("failed"):
        return f"The circuit breaker ended it: {failed} kept failing."
    for last in requests.of(run)[-1:]:
        is_persons = last.by == requests.PERSON and isinstance(last.answer, dict)
        if is_persons and last.answer.get("reason"):
            return str(last.answer["reason"])
    before = run.history[-2] if len(run.history) > 1 else {}
    return f"{before['failed']} failed." if before.get("failed") else ""
