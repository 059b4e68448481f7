"""A person's `start` makes them an assignee, so that other clones see it. `pause` undoes that."""

from __future__ import annotations

from gatework.checks import Context
from gatework.engine.moves import Transition
from gatework.support import prose
from gatework.work import people, planning


def on_start(ctx: Context, move: Transition, *, take: bool) -> tuple[Transition, list[str]]:
    """The move with the person in it, and a word about anyone else whose item it is."""
    names = planning.assignees(ctx.item)
    if ctx.caller.is_agent and not names:
        return move, []
    user = people.git_user(ctx.project)
    mine = [name for name in names if user and user.is_among([name])]
    others = [name for name in names if name not in mine]
    if user is None or ctx.caller.is_agent:
        return move, [f"It is assigned to {prose.some(others)}."] if others and not mine else []
    if not mine:
        mine = [user.name]
        move = move._replace(assigned=[*ctx.ledger.assigned, user.name])
    wanted = mine if take else list(dict.fromkeys([*names, *mine]))
    if wanted != names:
        move = move._replace(fields={**move.fields, "assignees": wanted})
    how = "no longer" if take else "also"
    return move, [f"It is {how} assigned to {prose.some(others)}."] if others else []


def on_pause(ctx: Context, move: Transition) -> Transition:
    """Those who were assigned on purpose stay so."""
    if not (by_start := ctx.ledger.assigned):
        return move
    kept = [name for name in planning.assignees(ctx.item) if name not in by_start]
    return move._replace(fields={**move.fields, "assignees": kept}, assigned=[])
