"""Showing that an item's gates can run in a fresh workspace, before an agent is paid for it."""

from __future__ import annotations

import contextlib

from gatework.checks import Context, Mode, output_log
from gatework.engine import gates, routing
from gatework.features.loop import rechecking
from gatework.features.loop.outcomes import LOOP, Refusal
from gatework.features.loop.workplace import Workplace
from gatework.work import store

_THE_SET_UP = ""  # stands beside the gates' names, since an item may have no command gate


def first_cycle(ctx: Context) -> str | None:
    """The quick cycle, unless the item has begun, or a route singles it out (a plan does)."""
    if routing.here(ctx) or ctx.item.is_interrupted:
        return None
    routes = ctx.config.routing["start"].get("routes", [])
    with contextlib.suppress(routing.Undecided):
        if not any(way.get("when") and routing.applies(ctx, way["when"]) for way in routes):
            return str(ctx.config.routing["quick"])
    return None


def _gates(place: Workplace) -> list[str]:
    with place.crew.target.project() as project:
        ctx = gates.context(store.find(project, place.row.id), LOOP, Mode.LOOK)
        return rechecking.command_gates_ahead(ctx, first_cycle(ctx))


def try_gates(place: Workplace, names: list[str] | None = None) -> Refusal | None:
    """On the target, with none of the item's work. Hold the merge queue. Raises CannotSetUp."""
    crew, place.doing = place.crew, "trying the gates in a fresh workspace"
    names = _gates(place) if names is None else names
    report = crew.clean.try_gates(crew.target.tip(), place.row.id, place.busy, names)
    return None if report.passed else Refusal.of_report(report)


def require_gates_to_run(place: Workplace) -> None:
    """Each gate is tried once in a run, for each type of item. Raises CannotSetUp."""
    crew = place.crew
    wanted = {(name, place.row.type) for name in (_THE_SET_UP, *_gates(place))}
    if wanted <= crew.shown_to_run:
        return
    with place.merge_queue():
        if crew.stopped or not (untried := wanted - crew.shown_to_run):
            return
        crew.news.put("Trying the gates in a fresh workspace")
        failure = try_gates(place, sorted(name for name, _ in untried if name))
        crew.shown_to_run |= untried
    if failure and failure.has_output:
        output_log.write(log := place.logs.parent / "before.log", failure.details)
        crew.warn(
            f"Before any work, {failure.summary} ({crew.home.relative(log)}). If that is a "
            "surprise, install your packages again, as after a merge. If it passes in your "
            "checkout, name what it needs in loop.copy or loop.setup."
        )
