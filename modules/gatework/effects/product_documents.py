"""Effects that leave a product run's answers as documents."""

from __future__ import annotations

from typing import Any

from gatework.checks import Context
from gatework.effects import Change, effect
from gatework.product import chains, progress, staging
from gatework.product import write_up as pages
from gatework.support.errors import Refused
from gatework.work import requests


def require_unpublished(ctx: Context) -> None:
    """`back` must not take a run to where it would publish a second time."""
    if (ctx.item.folder / progress.PUBLISHED).exists():
        message = f"{ctx.item.id} has published its records and stories, so it cannot go back."
        raise Refused("published", message, "A person approves or rejects them.")


def document(ctx: Context, name: str, content: Any, *more: str) -> Change:
    path = ctx.project.relative(progress.document(ctx.project, ctx.item.id, name))
    return Change({path: pages.page(name, content, *more)}, notes=[f"Wrote {path}"])


def _answers(ctx: Context, *, this_phase: bool) -> dict[str, Any]:
    """The answers that count, each in the order of its schema."""
    asked = {r.question.key: r.question for r in requests.of(ctx.item) if r.answered}
    return {
        gate: pages.in_order(answer, asked[gate].schema)
        for gate, answer in progress.answers(ctx.item).items()
        if asked[gate].kind != "approval"
        and (not this_phase or asked[gate].binding.get("visit") == len(ctx.item.history))
    }


def _diagram(ctx: Context, answer: Any) -> list[str]:
    known, named = chains.load(ctx.project), staging.by_name(answer["entities"])

    def shown(name: str) -> str:
        entry, record = named.get(staging.key(name)), known.get(name)
        return entry["name"] if entry else f"{record.id} {record.name}" if record else name

    edges = {e["name"]: list(map(shown, e.get("depends_on", []))) for e in named.values()}
    return ["## Diagram", pages.diagram(edges)] if edges else []


@effect
def write_up(ctx: Context) -> Change | None:
    """Save the answers of the phase that is being left, under that phase's name."""
    require_unpublished(ctx)
    given = _answers(ctx, this_phase=True)
    if not given:
        return None
    boundaries = given.get(staging.STAGES[chains.ENTITY][0])
    content = given if len(given) > 1 else next(iter(given.values()))
    more = _diagram(ctx, boundaries) if boundaries else []
    return document(ctx, ctx.item.entry["phase"], content, *more)


@effect
def write_report(ctx: Context, *, name: str) -> Change:
    """Put the run's inputs and all its answers into one document, the verdict first."""
    given = _answers(ctx, this_phase=False)
    verdict = {gate: given[gate] for gate in ("validation_summary",) if gate in given}
    has_scope = progress.document(ctx.project, ctx.item.id, progress.SCOPE).is_file()
    link = ["## MVP scope", f"See [{progress.SCOPE}.md]({progress.SCOPE}.md)."] * has_scope
    return document(ctx, name, ctx.inputs | verdict | given, *link)
