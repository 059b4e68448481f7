"""Checks of the product cycles: entry conditions, pivots, approvals, and the rules for answers."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from gatework.checks import Context, Result, asking
from gatework.config.catalog import GateName
from gatework.evidence import bindings, requests
from gatework.features.product import chains, conditions, faults, progress, staging
from gatework.support import prose
from gatework.support.sealed import Json

KEEP = "none"  # the choice of no pivot


def _unless(why_not: str | None) -> Result:
    return Result.fail(why_not) if why_not else Result.ok()


def not_discovered_yet(ctx: Context) -> Result:
    """No discovery has ended in an approved go."""
    return _unless(conditions.discovered(ctx.project))


def discovery_finished(ctx: Context) -> Result:
    """A discovery has ended in an approved go."""
    return _unless(conditions.undiscovered(ctx.project))


def only_run_of_its_cycle(ctx: Context) -> Result:
    """An entry gate: no run of this cycle is unfinished."""
    return _unless(conditions.busy(ctx.project, ctx.item.meta["cycle"]))


def has_functional_capability(ctx: Context) -> Result:
    """A current capability is functional."""
    return _unless(conditions.no_functional_capability(ctx.project))


def has_mvp_scope(ctx: Context) -> Result:
    """The document with the MVP scope is there."""
    return _unless(conditions.no_scope(ctx.project))


def architect_has_work(ctx: Context) -> Result:
    """The diff is not empty, or feedback is open."""
    return _unless(conditions.nothing_to_do(ctx.project))


def high_risk(ctx: Context) -> Result:
    """An answer in this run rates a risk high."""
    levels = (risk.get("level") for risk in progress.risks(ctx.item))
    return Result.ok() if "high" in levels else Result.fail("no risk is high")


def pivot_taken(ctx: Context) -> Result:
    """A person chose a pivot in this run."""
    return Result.ok() if progress.pivot(ctx.item) else Result.fail("no pivot was chosen")


def pivot_chosen(ctx: Context, *, among: GateName) -> Result:
    """A person chooses one of the options in the answer to another gate, or none."""
    if given := asking.valid_answers(ctx, ctx.gate):
        return Result.ok(by=f"a person's choice, {given[-1].id}")
    if not (offered := asking.valid_answers(ctx, among)):
        return Result.later()
    names = [option["name"] for option in offered[-1].answer["options"]]
    prompt = (
        f"A risk is high. Choose a pivot: {'; '.join(map(prose.one_line, names))}; or {KEEP}. "
        "Approving takes the first, rejecting takes none, and `respond --text NAME` takes any."
    )
    schema = {
        "type": "object",
        "additionalProperties": False,
        "required": ["choice"],
        "properties": {
            "choice": {"type": "string", "enum": [*names, KEEP]},
            "reason": {"type": "string"},
        },
    }
    question = requests.Question(
        ctx.gate,
        "choice",
        requests.PERSON,
        prompt,
        schema,
        bindings.to_visit(ctx.item),
        {"risks": progress.risks(ctx.item), **offered[-1].answer},
        on_approve={"choice": names[0]},
        on_reject={"choice": KEEP},
    )
    return asking.ask(ctx, "waits for a person's choice", lambda: question)


def product_approval(ctx: Context, *, read: str, prompt: str) -> Result:
    """A person approves the run. `read` names the document of the run that they decide on."""
    path = ctx.project.relative(progress.document(ctx.project, ctx.item.id, read))
    return asking.approval(ctx, prompt=f"Read {path}. {prompt}")


def _first(found: Iterable[str]) -> list[str]:
    return list(islice(found, 20))


def pivots_are_distinct(ctx: Context, answer: Json) -> list[str]:
    return _first(faults.repeated([KEEP, *(option["name"] for option in answer["options"])]))


def capabilities_fit(ctx: Context, answer: Json) -> list[str]:
    return _first(faults.of_capabilities(chains.load(ctx.project), answer))


def decisions_fit(ctx: Context, answer: Json) -> list[str]:
    return _first(faults.of_decisions(staging.Staged(ctx.item), answer))


def entities_fit(ctx: Context, answer: Json) -> list[str]:
    return _first(faults.of_entities(staging.Staged(ctx.item), answer))


def stories_fit(ctx: Context, answer: Json) -> list[str]:
    return _first(faults.of_stories(staging.Staged(ctx.item), answer))
