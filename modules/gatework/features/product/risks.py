"""The product's risks: which stand, which the architect has not had yet, and which are answered."""

from __future__ import annotations

import re
from collections.abc import Iterable

from gatework.config.project import Project
from gatework.features.product import progress
from gatework.features.product.progress import CHANGE, DISCOVERY, Run
from gatework.support import prose
from gatework.support.sealed import Json


def _key(name: str) -> str:
    return prose.one_line(name).casefold()


def _last_rated(project: Project, runs: Iterable[Run]) -> list[Json]:
    named = (risk for run in runs for risk in progress.risks(progress.load(project, run)))
    return list({_key(risk["name"]): risk for risk in named}.values())


def current(project: Project) -> list[Json]:
    """Every risk that an approved run named, as it was last rated."""
    return _last_rated(project, progress.approved(project, DISCOVERY, CHANGE))


def new(project: Project) -> list[str]:
    """The names of the risks that came or changed since the architect last published."""
    waiting = progress.awaiting_architect(project)
    if not waiting:
        return []
    runs = progress.approved(project, DISCOVERY, CHANGE)
    before = _last_rated(project, (run for run in runs if run not in waiting))
    return [prose.one_line(r["name"]) for r in _last_rated(project, runs) if r not in before]


def is_answered(risk: Json, decision: Json) -> bool:
    """The decision lists the risk in `mitigates`, or names it in its rationale."""
    name = _key(risk["name"])
    if name in map(_key, decision.get("mitigates", [])):
        return True
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", _key(decision.get("rationale", ""))))
