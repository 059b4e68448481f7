"""Effects that leave a product run's answers as documents."""

from typing import Any

from gatework.checks import Context
from gatework.effects import Change
from gatework.evidence import requests
from gatework.features.documents import statuses
from gatework.features.product import chains, progress, staging, withdrawals
from gatework.features.product import write_up as pages
from gatework.service.runs import CUT_SHORT, why_cut_short
from gatework.support import prose, sealed
from gatework.support.errors import Refused
from gatework.support.sealed import Json
from gatework.work import index, store
from gatework.work.item import Item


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


def _scope_section(ctx: Context) -> list[str]:
    """The scope that the run wrote, with what its review remarked."""
    scope = progress.text_of(ctx.project, ctx.item.id, progress.SCOPE)
    if scope is None:
        return []
    section = ["## MVP scope", pages.as_part(scope)]
    by_visit = {
        int(key.rpartition("@")[2]): row
        for key, row in index.nested_runs(ctx.project, ctx.item.id).items()
    }
    if by_visit and (remarks := statuses.remarks(store.load(ctx.project, by_visit[max(by_visit)]))):
        section += ["Its review remarked:", "\n".join(map(prose.bullet, remarks))]
    return section


def on_approval(run: Item, leaving: Json) -> Json:
    """What a person's yes to a discovery or a change records, by the report's heading."""
    _, entries = progress.last_list(run, "capabilities")
    names = [
        one["name"] + (f", as a new version of {one['supersedes']}" if "supersedes" in one else "")
        for one in entries
    ]
    return {"recorded_on_approval": names} | withdrawals.for_report(leaving)


def _ending(run: Item) -> str | None:
    """How and why the run came to nothing, if it has, or is about to."""
    outcome = (run.closing_record or {}).get("outcome")
    if outcome in CUT_SHORT:
        return f"{outcome.capitalize()}. {why_cut_short(run)}".rstrip()
    for last in requests.of(run)[-1:]:
        if last.question.kind == "approval" and last.answered and not last.answer["approved"]:
            return f"Rejected. {last.answer.get('reason', '')}".rstrip()
    return None


def report(ctx: Context, name: str, leaving: Json) -> Change:
    given = _answers(ctx, this_phase=False)
    verdict = {gate: given[gate] for gate in ("validation_summary",) if gate in given}
    if ending := _ending(ctx.item):
        content = {"outcome": f"{ending}\n\nNothing below was recorded."} | ctx.inputs | given
    else:
        is_no_go = verdict.get("validation_summary", {}).get("verdict") == "no_go"
        content = (
            ctx.inputs | verdict | ({} if is_no_go else on_approval(ctx.item, leaving)) | given
        )
    return document(ctx, name, content, *_scope_section(ctx))


def write_report(ctx: Context, *, name: str) -> Change:
    """Put the run's inputs and answers into one document, with what comes of it first."""
    if ctx.item.meta["cycle"] == progress.DISCOVERY or _ending(ctx.item):
        return report(ctx, name, {})
    leaving = withdrawals.proposed(ctx.item)
    written = report(ctx, name, leaving)
    kept = {ctx.project.relative(ctx.item.folder / withdrawals.SHOWN): sealed.render(leaving)}
    notes = [
        f"{pages.title(heading)}: {prose.one_line(line)}"
        for heading, lines in withdrawals.for_report(leaving).items()
        for line in lines
    ]
    return Change({**written.files, **kept}, notes=[*written.notes, *notes])
