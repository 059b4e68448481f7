"""What the product cycles' requests carry, so that each can be answered from itself alone."""

from typing import Any

from gatework.checks import Context
from gatework.features.product import chains, progress
from gatework.features.product import pending_work as product_risks
from gatework.features.product.progress import CHANGE, DISCOVERY
from gatework.features.product.staging import Staged
from gatework.support import files
from gatework.support.sealed import Json
from gatework.work.item import Item

_MOST_STORIES = 200
_ABOUT_RISKS = (
    "Answer each high risk, and weigh each of new_risks: name the risk in the rationale of the "
    "decision that answers it."
)
_OBSOLETE = "Its capability is withdrawn. Leave it out: the run's approval retires it."


def _approved(ctx: Context, *cycles: str) -> list[Item]:
    return [progress.load(ctx.project, run) for run in progress.approved(ctx.project, *cycles)]


def run_inputs(ctx: Context) -> Any:
    return ctx.inputs


def earlier_answers(ctx: Context) -> Json:
    return progress.answers(ctx.item)


def goal(ctx: Context) -> Json:
    """The idea and its analysis, with every pivot and change since."""
    found: Json = {}
    for run in _approved(ctx, DISCOVERY, CHANGE):
        given = progress.answers(run)
        if run.meta["cycle"] == DISCOVERY:
            found |= {"idea": run.meta["inputs"].get("idea")} | given.get("idea_analysis", {})
        elif summary := given.get(run.meta["inputs"].get("kind"), {}).get("summary"):
            found.setdefault("changes", []).append(summary)
        if pivot := progress.pivot(run):
            found.setdefault("pivots", []).append(pivot)
    return found


def scope_in_force(ctx: Context) -> str | None:
    path = progress.scope(ctx.project)
    return files.read_text(path, ctx.project.relative(path)) if path else None


def mvp_scope(ctx: Context) -> str | None:
    """The scope that this run wrote, or else the one in force."""
    own = progress.document(ctx.project, ctx.item.id, progress.SCOPE)
    return files.read_text(own, ctx.project.relative(own)) if own.is_file() else scope_in_force(ctx)


def validation_summary(ctx: Context) -> Any:
    given = (progress.answers(run).get("validation_summary") for run in _approved(ctx, DISCOVERY))
    return next(given, None)


def risks(ctx: Context) -> list[Json]:
    """Every risk that an approved run named, as it was last rated."""
    return product_risks.current_risks(ctx.project)


def _current(ctx: Context, kind: str) -> list[Json]:
    known = chains.load(ctx.project, [kind])
    return [known.brief(record) for record in known.current()]


def capabilities(ctx: Context) -> list[Json]:
    return _current(ctx, chains.CAPABILITY)


def decisions(ctx: Context) -> list[Json]:
    return _current(ctx, chains.DECISION)


def entities(ctx: Context) -> list[Json]:
    return _current(ctx, chains.ENTITY)


def diff(ctx: Context) -> Any:
    """As it was when the run began. It carries the risks for a gate that does not name them."""
    found = Staged(ctx.item).frozen["diff"]
    if "risks" in ctx.config.gates.get(ctx.gate, {}).get("context", []):
        return found
    return found | {"risks": risks(ctx), "about_risks": _ABOUT_RISKS}


def open_feedback(ctx: Context) -> Any:
    """As it was when the run began."""
    return Staged(ctx.item).frozen["feedback"]


def existing_stories(ctx: Context) -> list[Json]:
    """Every affected story, and the latest of the others."""
    staged = Staged(ctx.item)
    affected = {story.path: story for story in staged.affected()}
    others = [
        story
        for story in staged.existing
        if any(story.traces()) and not story.is_retired and story.path not in affected
    ]
    marks: dict[str, Json] = {path: {"affected": True, "path": path} for path in affected}
    marks |= {story.path: {"obsolete": _OBSOLETE} for story in staged.obsolete()}
    return [
        {"id": story.id, "title": story.title, "state": story.state, "labels": story.labels}
        | marks.get(story.path, {})
        for story in (*affected.values(), *others[-_MOST_STORIES:])
    ]
