"""Claims that all clones see. One belongs to a clone, and lasts until it is released or taken."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gatework.config.project import Project
from gatework.git.command import Git
from gatework.git.remote import Unreachable
from gatework.support import clock, prose
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.teams import reservations
from gatework.teams.reservations import this_clone
from gatework.work import claims, ids, store
from gatework.work.item import Item
from gatework.work.sessions import Caller


def _describe(claim: Json) -> str:
    who, branch, since = (
        prose.clip(prose.one_line(str(claim.get(key) or "")), 80)
        for key in ("who", "branch", "since")
    )
    place = f" on the branch {branch}" if branch else ""
    return f"{who or 'someone'} in another clone{place}, since {since}"


def acquire(item: Item, caller: Caller, *, take: bool) -> Json | None:
    """Claim the item for this clone, and return the claim that stood before."""
    git, key = Git(item.project.root), ids.key(item.id)
    ours = {
        "clone": this_clone(item.project),
        "who": (git.ask("var", "GIT_AUTHOR_IDENT") or "").partition(" <")[0],
        "branch": git.ask("branch", "--show-current"),
        "since": clock.now(),
    }

    def claim(state: Json) -> Json | None:
        found: Json | None = state["claims"].get(key)
        if numbered := ids.numbered(item.id):  # It may have been drawn offline.
            prefix, number = numbered
            state["highest"][prefix] = max(number, state["highest"].get(prefix, 0))
        if found and found.get("clone") == ours["clone"]:
            return found
        if found and not take:
            raise claims.refusal(item, _describe(found), caller)
        state["claims"][key] = ours
        return found

    return reservations.change(item.project, claim)


def give_up(project: Project, name: str, *, to: Json | None = None, as_name: str = "") -> None:
    """Drop this clone's claim, if it has one: back `to` another's, or to hold it `as_name`."""
    clone, key = this_clone(project), ids.key(name)

    def drop(state: Json) -> None:
        if state["claims"].get(key, {}).get("clone") == clone:
            ours = state["claims"].pop(key)
            state["claims"] |= {key: to} if to else {ids.key(as_name): ours} if as_name else {}

    reservations.change(project, drop)


def rename(project: Project, old: str, new: str) -> list[str]:
    """Let this clone's claim follow an item to its new ID."""
    try:
        give_up(project, old, as_name=new)
    except Unreachable as cause:
        return [f"{cause}: a claim on {old} stays under that ID."]
    return []


@contextmanager
def _starting(item: Item, caller: Caller, notes: list[str], *, take: bool) -> Iterator[None]:
    """Claim the item before it starts, and put things back if it then does not."""
    try:
        before = acquire(item, caller, take=take and not caller.is_agent)
    except Unreachable as cause:
        notes.append(f"{cause}: {item.id} is claimed in this clone only.")
        yield
        return
    started = False
    try:
        yield
        started = bool(store.find(item.project, item.id).entry.get("cycle"))
    finally:
        if not started:
            with suppress(Unreachable, GateworkError):
                give_up(item.project, item.id, to=before)
    if started and before and before.get("clone") != this_clone(item.project):
        notes.append(f"Taken from {_describe(before)}.")


@contextmanager
def around(item: Item, kind: str, caller: Caller, *, take: bool) -> Iterator[list[str]]:
    """Keep the remote in step with a command's event. Gives notes, complete once it is left."""
    notes: list[str] = []
    if kind == "start" and not item.is_closed:
        with _starting(item, caller, notes, take=take):
            yield notes
        return
    yield notes
    if kind == "pause" or store.find(item.project, item.id).is_closed:
        try:
            give_up(item.project, item.id)
        except Unreachable as cause:
            notes.append(f"{cause}: other clones may still see {item.id} as claimed.")
