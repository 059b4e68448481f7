"""Agents' sessions: which the hooks have seen, which still live, and who is calling."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gatework import agents
from gatework.agents.interface import Agent
from gatework.config.project import Project
from gatework.support import files, layout, locks, processes, worktrees
from gatework.support.errors import BadFile, GateworkError
from gatework.support.hashing import fingerprint
from gatework.work import session_state
from gatework.work.session_state import SessionState

_KEPT_SECONDS = 30 * 86400


class Caller(NamedTuple):
    session: str | None = None  # set for an agent
    unseen: bool = False  # an agent whose session no hook has seen
    driver: str = ""  # the name of a driver that answers for an agent's work

    @property
    def has_call_timeout(self) -> bool:
        """An agent's shell call is ended if it takes too long. A person or a driver can wait."""
        return self.is_agent and not self.driver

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


def _read_at(root: Path, session: str) -> SessionState | None:
    path = layout.session_file(str(root), session)
    label = path.removeprefix(f"{root}/")
    if not os.path.lexists(path):
        return None
    try:
        return session_state.parse(json.loads(files.read_text(path, label, 16 * files.MAX_BYTES)))
    except (BadFile, ValueError) as error:
        raise Unreadable(label) from error


def _write_at(root: Path, state: SessionState) -> None:
    files.write(Path(layout.session_file(str(root), state.session)), json.dumps(state), sync=False)


def is_known(project: Project, session: str) -> bool:
    """Whether the session has a state in this checkout."""
    return _read_at(project.root, session) is not None


def state_of(project: Project, session: str) -> SessionState:
    """A blank one, where this checkout has none."""
    return _read_at(project.root, session) or SessionState(session=session)


def _anywhere(project: Project, session: str) -> SessionState:
    """An agent may walk from one worktree into another."""
    found = (_read_at(root, session) for root in [project.root, *worktrees.siblings(project.root)])
    return next(filter(None, found), SessionState(session=session))


def _first_state(project: Project, session: str) -> SessionState:
    """One that comes from another worktree has Stop look at each, whichever it stops in."""
    for root in worktrees.siblings(project.root):
        if os.path.exists(layout.session_file(str(root), session)):
            with suppress(OSError), locks.locked(root / layout.STATE / "sessions" / "lock"):
                if (other := _read_at(root, session)) and not other.worktrees:
                    other.worktrees = True
                    _write_at(root, other)
    there = _anywhere(project, session)
    return SessionState(
        session=session,
        agent=there.agent,
        process=there.process,
        namespace=there.namespace,
        worktrees=there != SessionState(session=session),
    )


@contextmanager
def editing(project: Project, session: str) -> Iterator[SessionState]:
    """The session's state, saved on the way out."""
    with locks.locked(project.state_path("sessions", "lock")):
        state = _read_at(project.root, session)
        before = json.dumps(state)
        yield (state := state or _first_state(project, session))
        if json.dumps(state) != before:
            _write_at(project.root, state)


def register(project: Project, session: str, pid: int, agent: str | None = None) -> None:
    """Note that the session is alive in the process `pid`."""
    with editing(project, session) as state:
        state.agent, state.ended = agent, None
        state.process, state.namespace = (pid, processes.identity(pid)), processes.namespace()


def forget(project: Project, session: str) -> None:
    files.remove(Path(layout.session_file(str(project.root), session)))


def _has_process(state: SessionState) -> bool:
    pid, identity = state.process or (0, None)
    return identity is not None and processes.is_running(pid, identity)


def in_sandbox(project: Project) -> bool:
    """Whether this runs in an agent's shell call that sees no process outside it, and so can leave
    none running either.
    """
    with suppress(Unreadable):
        for session in agents.sessions_in_environment():
            if namespace := _anywhere(project, session).namespace:
                return bool(namespace != processes.namespace())
    return False


def is_live(project: Project, session: str | None) -> bool:
    try:
        state = _anywhere(project, session) if session else None
    except Unreadable:
        return True  # In doubt, leave its claim alone.
    if not state or state.ended or not state.process:
        return False
    # A sandbox must trust the hooks, which run outside it and call `note_deaths`.
    return in_sandbox(project) or _has_process(state)


def _all_at(root: Path) -> Iterator[SessionState]:
    for file in sorted(root.glob(f"{layout.STATE}/sessions/*.json")):
        with suppress(Unreadable):
            if state := _read_at(root, file.stem):
                yield state


def others_live(project: Project, session: str | None) -> list[SessionState]:
    """The live sessions of other clients in this checkout."""
    own = state_of(project, session).process if session else None
    return [
        state
        for state in _all_at(project.root)
        if state.process != own and is_live(project, state.session)
    ]


def note_deaths(project: Project) -> None:
    """Mark the sessions whose process is gone, and forget those that ended a month ago."""
    for root in [project.root, *worktrees.siblings(project.root)]:
        for state in _all_at(root):
            path = Path(layout.session_file(str(root), state.session))
            if not state.ended and not _has_process(state):
                state.ended = "gone"
                _write_at(root, state)
            elif state.ended and path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                files.remove(path.with_suffix(".prompts"))
                files.remove(path.with_suffix(".stop"))
                files.remove(path)


class Prompt(NamedTuple):
    at: float  # in seconds
    text: str


def prompts(project: Project, session: str) -> list[Prompt]:
    """What the person typed in a session, oldest first."""
    found = []
    for root in [project.root, *worktrees.siblings(project.root)]:
        with suppress(OSError), open(layout.prompts_file(str(root), session), "rb") as file:
            for line in file:
                with suppress(ValueError):
                    found.append(Prompt(**json.loads(line)))
    return sorted(found, key=lambda prompt: prompt.at)


def tell_person(project: Project, session: str, *parts: Sequence[str]) -> None:
    """Add to the person's line at the next Stop. Each part has its wordings, the longest first."""
    with editing(project, session) as state:
        state.to_tell = [*state.to_tell, *parts]


def note_work(project: Project, caller: Caller, name: str) -> None:
    """An agent's turn has worked on that item. Stop clears the note."""
    with suppress(Unreadable):
        if caller.session and is_known(project, caller.session):
            with editing(project, caller.session) as state:
                state.worked_on = sorted({*state.worked_on, name})


def all_here(project: Project) -> list[SessionState]:
    """The sessions that this checkout knows, whether or not they have ended."""
    return list(_all_at(project.root))


def names_here(project: Project) -> list[str]:
    return [state.session for state in all_here(project)]


def cache_name(session: str, what: str) -> str:
    """For what is too large for the session's state, which every hook reads."""
    return f"sessions/{fingerprint(session)}-{what}"


def remove_old_files(project: Project, *folders: str) -> None:
    """What sessions left in the cache, or in those folders of `.gatework/`, a month ago."""
    for folder in ("cache/sessions", *folders):
        for file in (project.state / folder).rglob("*"):
            with suppress(OSError):
                if file.is_file() and file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    files.remove(file)


def _by_process(project: Project, clients: list[str]) -> str | None:
    """The latest session of the nearest such client that this process descends from."""
    import psutil

    def changed(state: SessionState) -> list[int]:
        return layout.signature(layout.session_file(str(project.root), state.session))

    roots = [project.root, *worktrees.siblings(project.root)]
    states = [s for root in roots for s in _all_at(root) if s.agent in clients]
    live = [state for state in states if not state.ended and _has_process(state)]
    for parent in psutil.Process().parents():
        if own := [state for state in live if state.process and state.process[0] == parent.pid]:
            return max(own, key=changed).session
    return None


def caller(project: Project) -> Caller:
    """Who runs this command. Any sign of an agent counts, whether or not a hook has seen it."""
    names = agents.sessions_in_environment()
    for session in names:
        if _anywhere(project, session).process:
            return Caller(session)
    clients = agents.unnamed_in_environment()
    if clients and (found := _by_process(project, clients)):
        return Caller(found)
    return Caller(names[0], unseen=True) if names else PERSON


def agent_of(project: Project, caller: Caller) -> Agent:
    """The caller's client, as far as the hooks know it."""
    name = _anywhere(project, caller.session).agent if caller.session else None
    return agents.named(name) if name and name in agents.NAMES else agents.DEFAULT


def reviewing_agent(project: Project, caller: Caller) -> Agent | None:
    """The caller's client, if a hook would hear the verdict of a subagent that it starts."""
    if caller.session is None or caller.unseen:
        return None
    is_unable = _anywhere(project, caller.session).no_subagent
    return None if is_unable else agent_of(project, caller)


def note_written(project: Project, name: str, owned: str) -> None:
    """Remember the owned keys as the writer left them, to tell its changes from a shell's."""
    files.write(project.state_path("written", name), owned, sync=False)


def written_note(project: Project, name: str) -> Path:
    return project.state / "written" / name


def last_written(project: Project, name: str) -> str | None:
    path = written_note(project, name)
    return path.read_text("utf-8", "replace") if path.is_file() else None


def note_ticked_by_person(project: Project, name: str) -> None:
    files.write(project.state_path("ticked", name), "", sync=False)


def ticked_by_person_since(project: Project, name: str, nanoseconds: int) -> bool:
    return sum(layout.signature(str(project.state / "ticked" / name))[:1]) >= nanoseconds


def call_deadline(project: Project, caller: Caller, started: float) -> float:
    """Until when, by `time.monotonic`, a call that began at `started` can safely wait."""
    if not caller.has_call_timeout:
        return float("inf")
    wait: float = project.config.thresholds.agent_wait
    if (limit := os.environ.get("BASH_DEFAULT_TIMEOUT_MS", "")).isdecimal():
        wait = min(wait, int(limit) / 1000 * 0.6)
    return started + wait


def _is_over(project: Project, session: str) -> bool:
    return not is_live(project, session)


def end_of(project: Project, caller: Caller) -> Callable[[], bool]:
    """Tells when the caller's session has ended, so that its runs end too. It can be pickled."""
    if caller.session and is_live(project, caller.session):
        return partial(_is_over, project, caller.session)
    return bool
