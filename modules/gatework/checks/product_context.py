"""What the product cycles' requests carry, so that each can be answered from itself alone."""

from __future__ import annotations

from typing import Any

from gatework.checks import Context, context_provider
from gatework.product import chains, progress
from gatework.product.progress import CHANGE, DISCOVERY
from gatework.product.staging import Staged, key
from gatework.support import files
from gatework.work.evidence import Json
from gatework.work.item import Item

_MOST_STORIES = 200


def _approved(ctx: Context, *cycles: str) -> list[Item]:
    return [progress.load(ctx.project, run) for run in progress.approved(ctx.project, *cycles)]


@context_provider
def run_inputs(ctx: Context) -> Any:
    return ctx.inputs


@context_provider
def earlier_answers(ctx: Context) -> Json:
    return progress.answers(ctx.item)


@context_provider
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


@context_provider
def scope_in_force(ctx: Context) -> str | None:
    path = progress.scope(ctx.project)
    return files.read_text(path, ctx.project.relative(path)) if path else None


@context_provider
def mvp_scope(ctx: Context) -> str | None:
    """The scope that this run wrote, or else the one in force."""
    own = progress.document(ctx.project, ctx.item.id, progress.SCOPE)
    return files.read_text(own, ctx.project.relative(own)) if own.is_file() else scope_in_force(ctx)


@context_provider
def validation_summary(ctx: Context) -> Any:
    given = (progress.answers(run).get("validation_summary") for run in _approved(ctx, DISCOVERY))
    return next(given, None)


@context_provider
def risks(ctx: Context) -> list[Json]:
    """Every risk that an approved run named, as it was last rated."""
    runs = _approved(ctx, DISCOVERY, CHANGE)
    return list({key(risk["name"]): risk for run in runs for risk in progress.risks(run)}.values())


def _current(ctx: Context, kind: str) -> list[Json]:
    known = chains.load(ctx.project, [kind])
    return [known.brief(record) for record in known.current()]


@context_provider
def capabilities(ctx: Context) -> list[Json]:
    return _current(ctx, chains.CAPABILITY)


@context_provider
def decisions(ctx: Context) -> list[Json]:
    return _current(ctx, chains.DECISION)


@context_provider
def entities(ctx: Context) -> list[Json]:
    return _current(ctx, chains.ENTITY)


@context_provider
def diff(ctx: Context) -> Any:
    """As it was when the run began."""
    return Staged(ctx.item).frozen["diff"]


@context_provider
def open_feedback(ctx: Context) -> Any:
    """As it was when the run began."""
    return Staged(ctx.item).frozen["feedback"]


@context_provider
def existing_stories(ctx: Context) -> list[Json]:
    """Every affected story, and the latest of the others."""
    staged = Staged(ctx.item)
    affected = {story.path: story for story in staged.affected()}
    others = [
        story
        for story in staged.existing
        if any(story.traces()) and not story.is_retired and story.path not in affected
    ]
    return [
        {"id": story.id, "title": story.title, "state": story.state, "labels": story.labels}
        | ({"affected": True, "path": story.path} if story.path in affected else {})
        for story in (*affected.values(), *others[-_MOST_STORIES:])
    ]
