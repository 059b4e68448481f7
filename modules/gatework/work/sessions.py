"""Claude Code sessions: which the hooks have seen, which still live, and who is calling.

A session's file holds only what may be lost: its process, the items it holds, and what the hooks
have already said to it.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import files, layout, locks, processes, worktrees
from gatework.support.errors import BadFile, GateworkError

State = dict[str, Any]


class Caller(NamedTuple):
    session: str | None = None  # set for an agent
    unseen: bool = False  # inside Claude Code, but in a session that no hook has seen

    @property
    def is_agent(self) -> bool:
        return self.session is not None

    def __str__(self) -> str:
        return "agent" if self.is_agent else "person"


PERSON = Caller()


class Unreadable(GateworkError):
    def __init__(self, path: str) -> None:
        super().__init__(
            "session-state",
            f"gatework cannot read its session state, {path}.",
            "Try again: the hooks rebuild it. Deleting .gatework/ loses no work either.",
        )


def _read_at(root: Path, session: str) -> State | None:
    path = layout.session_file(str(root), session)
    label = path.removeprefix(f"{root}/")
    if not os.path.lexists(path):
        return None
    try:
        state = json.loads(files.read_text(path, label, 16 * files.MAX_BYTES))
    except (BadFile, ValueError) as error:
        raise Unreadable(label) from error
    if not isinstance(state, dict) or not isinstance(state.get("items"), list):
        raise Unreadable(label)
    return state


def read(project: Project, session: str) -> State | None:
    return _read_at(project.root, session)


def _anywhere(project: Project, session: str) -> State | None:
    """An agent may walk from one worktree into another."""
    roots = [project.root, *worktrees.siblings(project.root)]
    return next(filter(None, (_read_at(root, session) for root in roots)), None)


@contextmanager
def editing(project: Project, session: str) -> Iterator[State]:
    """The session's state, saved on the way out."""
    with locks.locked(project.state_path("sessions", "lock")):
        state = read(project, session)
        before = json.dumps(state)
        if state is None:
            elsewhere = _anywhere(project, session) or {}
            state = {"session": session, "items": [], "process": elsewhere.get("process")}
        yield state
        if (after := json.dumps(state)) != before:
            files.write(Path(layout.session_file(str(project.root), session)), after, sync=False)


def register(project: Project, session: str, pid: int) -> None:
    """Note that the session is alive in the process `pid`."""
    with editing(project, session) as state:
        state["process"] = [pid, processes.identity(pid)]
        state.pop("ended", None)


def forget(project: Project, session: str) -> None:
    Path(layout.session_file(str(project.root), session)).unlink(missing_ok=True)


def is_live(project: Project, session: str | None) -> bool:
    try:
        state = _anywhere(project, session) if session else None
    except Unreadable:
        return True  # In doubt, leave its claim alone.
    if not state or state.get("ended") or not state.get("process"):
        return False
    pid, identity = state["process"]
    return identity is not None and processes.identity(pid) == identity


def caller(project: Project) -> Caller:
    """Who runs this command."""
    session = os.environ.get("CLAUDE_CODE_SESSION_ID")
    if session and _anywhere(project, session) is not None:
        return Caller(session)
    return Caller(unseen=bool(session))


def note_written(project: Project, name: str, owned: str) -> None:
    """Remember the owned keys as the writer left them, to tell its changes from a shell's."""
    files.write(project.state_path("written", name), owned, sync=False)


def written_note(project: Project, name: str) -> Path:
    return project.state / "written" / name


def last_written(project: Project, name: str) -> str | None:
    path = written_note(project, name)
    return path.read_text("utf-8", "replace") if path.is_file() else None
