"""Creating a run: a folder like an item's, for a cycle that is not about one item."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping

from gatework.config.model import Config, Cycle
from gatework.config.project import Project
from gatework.engine.gates import DEFINITION
from gatework.support import clock, frontmatter, prose
from gatework.support.errors import GateworkError, did_you_mean
from gatework.work import evidence, index, journal
from gatework.work.item import ACTIVE, Item
from gatework.work.store import RUN_PREFIX


def _inputs(cycle: Cycle, given: Mapping[str, str]) -> dict[str, str]:
    """The inputs with their defaults. A cycle that declares none takes any."""
    declared = cycle.table.get("inputs", {})
    values = {key: spec["default"] for key, spec in declared.items() if "default" in spec}
    values |= {key: prose.printable(value) for key, value in given.items()}
    faults = [
        f"unknown input '{key}'{did_you_mean(key, declared)}"
        for key in values
        if declared and key not in declared
    ]
    for key, spec in declared.items():
        if spec.get("required") and not values.get(key, "").strip():
            faults.append(f"the input '{key}' is missing")
        elif key in values and values[key] not in spec.get("choices", [values[key]]):
            faults.append(f"'{key}' must be one of: {', '.join(spec['choices'])}")
    if faults:
        needed = [f"--input {key}=…" for key, spec in declared.items() if spec.get("required")]
        raise GateworkError(
            "bad-input",
            f"{cycle.name}: {'; '.join(faults)}",
            " ".join(["gatework run", cycle.name, *needed]),
        )
    return values


def _definition(config: Config, cycle: Cycle) -> str:
    """The cycle, and every gate that it could reach."""
    gates: evidence.Json = {}
    queue = [cycle.table, config.documents]
    while queue:
        for name in re.findall(r'"((?:[^"\\]|\\.)*)"', json.dumps(queue.pop(), ensure_ascii=False)):
            if name in config.gates and name not in gates:
                gates[name] = config.gates[name]
                queue.append(gates[name])
    tables = {
        "cycles": {cycle.name: cycle.table},
        "gates": gates,
        "documents": config.documents,
        "thresholds": {"circuit_breaker": config.thresholds["circuit_breaker"]},
    }
    return evidence.render({"config": tables})


def draft(
    project: Project,
    cycle: Cycle,
    inputs: Mapping[str, str],
    trigger: str,
    parent: tuple[str, str] | None = None,
) -> Item:
    """A run that is not on disk yet, so that its entry gates can be checked first."""
    name, values = f"{RUN_PREFIX}{os.urandom(4).hex().upper()}", _inputs(cycle, inputs)
    subject = prose.clip(prose.one_line(" ".join(values[key] for key in inputs)), 80)
    meta = {
        "id": name,
        "title": f"{cycle.name}: {subject}" if subject else cycle.name,
        "status": ACTIVE,
        "cycle": cycle.name,
        "number": 0,
        "trigger": prose.one_line(trigger),
        "created": clock.now(),
        "inputs": values,
        **({"parent": parent[0], "parent_key": parent[1]} if parent else {}),
        "node_history": [],
    }
    body = f"A run of the {prose.inline(cycle.name)} cycle. `gatework show {name}` has its trail.\n"
    return Item(project, project.runs / name, frontmatter.render(meta, body))


def save(run: Item) -> Item:
    """Number the run and write it. A parent's step gets one child, however many ask at once."""
    project, cycle = run.project, run.meta["cycle"]
    with project.lock():
        others = [(row, row.run) for row in index.runs(project) if row.run]
        for row, other in others if "parent" in run.meta else ():
            if (other["parent"], other["parent_key"]) == (
                run.meta["parent"],
                run.meta["parent_key"],
            ):
                return Item(project, (project.root / row.path).parent)
        numbers = [str(other["number"]) for _, other in others if other["cycle"] == cycle]
        number = 1 + max((int(n) for n in numbers if n.isdecimal()), default=0)
        texts: dict[str, str | None] = {
            project.relative(run.folder / DEFINITION): _definition(
                project.config, project.config.cycle(cycle)
            ),
            run.path: frontmatter.change(run.text, {"number": number}, run.path),
        }
        journal.commit(project, journal.Batch(texts, {}, {}))
    return run.reread()
