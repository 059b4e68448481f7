"""Who holds an item. The claim stands in WORK.md; it counts while its session lives."""

import contextlib
from typing import NamedTuple

from gatework.config.project import Project
from gatework.support import prose, worktrees
from gatework.support.errors import BadFile, Refused
from gatework.work import index, sessions, store
from gatework.work.item import Item
from gatework.work.sessions import Caller


class Holder(NamedTuple):
    session: str
    where: str = ""  # the other worktree, if it is not this one

    def __str__(self) -> str:
        return f"the live session {self.session}" + (f" in {self.where}" if self.where else "")


def holder(item: Item) -> Holder | None:
    """The live session that holds the item, in this worktree or another."""
    project = item.project
    if item.session and sessions.is_live(project, item.session):
        return Holder(item.session)
    for root in worktrees.siblings(project.root):
        with contextlib.suppress(BadFile):
            session = Item(project, (root / item.path).parent).session
            if session and sessions.is_live(project, session):
                return Holder(session, f"the worktree {root.name}")
    return None


def refusal(item: Item, held_by: str, caller: Caller) -> Refused:
    return Refused(
        "claimed",
        f"{item.id} is held by {held_by}.",
        "Pick another item with `gatework ready`, or ask the user."
        if caller.is_agent
        else f"gatework start {item.id} --take",
    )


def require_free(item: Item, caller: Caller) -> None:
    """Refuse unless the item is the caller's, or nobody's."""
    found = holder(item)
    if found and found.session != caller.session:
        raise refusal(item, str(found), caller)


def shared_checkout_warning(item: Item, caller: Caller) -> list[str]:
    """A line for `start`, if another live session works in this checkout."""
    project = item.project
    others = [
        other.id
        for state in sessions.others_live(project, caller.session)
        for other in _held_here(project, state.session)
        if other.id != item.id
    ]
    if not others:
        return []
    return [
        f"Another live session works on {prose.some(others)} in this checkout, so its edits and "
        "yours put each other's reviews and test runs out of date. Use a worktree: "
        f"gatework start {item.id} --worktree"
    ]


def _held_here(project: Project, session: str) -> list[Item]:
    with contextlib.suppress(sessions.Unreadable):
        return [item for item in held(project, session) if item.session == session]
    return []


def held(project: Project, session: str) -> list[Item]:
    """The open items that a session has claimed or tried to move, the latest first."""
    found = []
    for folder in reversed(sessions.state_of(project, session).held):
        with contextlib.suppress(BadFile):
            found.append(Item(project, project.root / folder))
    return [
        item
        for item in found
        if not item.is_closed
        and not item.entry.get("paused")
        and (item.session == session or not sessions.is_live(project, item.session))
    ]


def remember(item: Item, session: str, *, holds: bool = True) -> None:
    """List the item in the session's state, so that hooks find it without a search."""
    folder = item.project.relative(item.folder)
    with sessions.editing(item.project, session) as state:
        others = [other for other in state.held if other != folder]
        state.held = [*others, folder] if holds else others
        if holds:  # What the session has done so far now belongs to the item.
            state.worked, state.began, state.config_before = True, None, {}


def update_sessions(before: Item, after: Item, caller: Caller) -> None:
    """Keep the sessions' lists in step with a transition."""
    for session in {before.session, caller.session}:
        with contextlib.suppress(sessions.Unreadable):  # It is rebuilt from WORK.md.
            if session and sessions.is_known(before.project, session):
                remember(before, session, holds=False)
    with contextlib.suppress(sessions.Unreadable):
        if after.session:
            remember(after, after.session)


def rebuild_session(project: Project, session: str, rows: list[index.Row]) -> None:
    """Rebuild the session's list from the WORK.md files."""
    for row in rows:
        if row.session == session:
            remember(store.load(project, row), session)
