"""What a triage run asks about, and what makes its answer whole."""

from __future__ import annotations

from collections import Counter
from typing import Any

from gatework.checks import Context, Result, answer_rule, check, context_provider
from gatework.support import prose
from gatework.work import evidence
from gatework.work.create import TYPES
from gatework.work.evidence import Json

SCANNED = f"{evidence.FOLDER}/observations.json"


def scanned(ctx: Context) -> list[Json]:
    """What the run's scan found: each `item`, `title`, `key` and `text`."""
    return list((evidence.read(ctx.item.folder / SCANNED) or {}).get("observations", []))


@check
def observations_found(ctx: Context) -> Result:
    """The run's scan found something to triage."""
    return Result.ok() if scanned(ctx) else Result.fail("no observation awaits triage")


@context_provider
def observations(ctx: Context) -> list[Json]:
    return [
        {"n": n, "item": one["item"], "title": one["title"], "text": prose.clip(one["text"], 1500)}
        for n, one in enumerate(scanned(ctx), 1)
    ]


@answer_rule
def each_observation_decided(ctx: Context, answer: Any) -> list[str]:
    numbers = range(1, len(scanned(ctx)) + 1)
    given = Counter(decision["n"] for decision in answer["decisions"])
    faults = [f"decisions: observation {n} has no decision" for n in numbers if not given[n]]
    for at, decision in enumerate(answer["decisions"]):
        n, action = decision["n"], decision["action"]
        if n not in numbers:
            faults.append(f"decisions.{at}.n: there is no observation {n}")
        elif given[n] > 1:
            faults.append(f"decisions.{at}.n: observation {n} has more than one decision")
        if action in TYPES and not decision.get("title", "").strip():
            faults.append(f"decisions.{at}.title: the action '{action}' needs a title")
    return faults[:20]
