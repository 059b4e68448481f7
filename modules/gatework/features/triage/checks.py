"""What a triage run asks about, and what makes its answer whole."""

import copy
from collections import Counter
from typing import Any

from gatework.checks import Context, Mode, Result, approvals
from gatework.engine import gates
from gatework.features.triage import decisions
from gatework.support import prose, sealed
from gatework.support.sealed import Json
from gatework.work import ids, index, store
from gatework.work.drafts import TYPES
from gatework.work.item import EVIDENCE, Item
from gatework.work.sessions import PERSON

SCANNED = f"{EVIDENCE}/observations.json"


def scanned(ctx: Context) -> list[Json]:
    """What the run's scan found: each `item`, `title`, `key` and `text`."""
    return list((sealed.read(ctx.item.folder / SCANNED) or {}).get("observations", []))


def undecided(ctx: Context) -> dict[int, Item]:
    """Those of the scan that still await a decision, by number, each with the item that made it."""
    known, found = index.by_key(index.items(ctx.project)), {}
    for n, one in enumerate(scanned(ctx), 1):
        row = known.get(ids.key(one["item"]))
        if row and one["key"] in decisions.untriaged(source := store.load(ctx.project, row)):
            found[n] = source
    return found


def settled_meanwhile(run: Item) -> list[int]:
    """The numbers of those that another run has triaged since the scan, or that are gone."""
    ctx = gates.context(run, PERSON, Mode.HOOK)
    left = undecided(ctx)
    return [n for n, _ in enumerate(scanned(ctx), 1) if n not in left]


def observations_found(ctx: Context) -> Result:
    """The run's scan found something to triage."""
    return Result.ok() if scanned(ctx) else Result.fail("no observation awaits triage")


def observations_decided(ctx: Context, *, prompt: str, schema: dict[str, Any]) -> Result:
    """Someone has decided on each observation, or none is left to decide on.

    The request has `schema`, narrowed to this run's numbers.
    """
    if not undecided(ctx):
        return Result.ok("none is left to decide on")
    count, schema = len(scanned(ctx)), copy.deepcopy(schema)
    listed = schema["properties"]["decisions"]
    listed |= {"minItems": count, "maxItems": count}
    listed["items"]["properties"]["n"] |= {"minimum": 1, "maximum": count}
    return approvals.answered(
        ctx,
        prompt=prompt,
        schema=schema,
        kind="triage",
        context=["observations"],
        rule="each_observation_decided",
    )


def observations(ctx: Context) -> list[Json]:
    return [
        {"n": n, "item": one["item"], "title": one["title"], "text": prose.clip(one["text"], 1500)}
        for n, one in enumerate(scanned(ctx), 1)
    ]


def each_observation_decided(ctx: Context, answer: Any) -> list[str]:
    numbers = range(1, len(scanned(ctx)) + 1)
    given = Counter(decision["n"] for decision in answer["decisions"])
    faults = [f"decisions: observation {n} has no decision" for n in numbers if not given[n]]
    for at, decision in enumerate(answer["decisions"]):
        n, action = decision["n"], decision["action"]
        if given[n] > 1:
            faults.append(f"decisions.{at}.n: observation {n} has more than one decision")
        if action in TYPES and not decision.get("title", "").strip():
            faults.append(f"decisions.{at}.title: the action '{action}' needs a title")
    return faults[:20]
