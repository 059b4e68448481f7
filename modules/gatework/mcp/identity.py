"""Which session an MCP call belongs to. It is always an agent's."""

from __future__ import annotations

import os
import uuid

from gatework import agents
from gatework.config.project import Project
from gatework.support import layout
from gatework.work import sessions
from gatework.work.sessions import Caller

_OWN = f"mcp-{uuid.uuid4()}"


def _of_the_client(project: Project, named: str | None) -> str | None:
    """The live session that the hooks know for the client that started this server.

    `/clear` gives the client a new session, and leaves the old ID in our environment.
    """
    if named and sessions.is_live(project, named):
        return named
    earlier = sessions.state_of(project, named).process if named else None
    clients = {os.getppid(), *(earlier or ())[:1]}
    folder = project.root / os.path.dirname(layout.session_file(str(project.root), ""))
    for file in sorted(folder.glob("*.json"), key=lambda file: layout.signature(str(file)))[::-1]:
        try:
            state = sessions.state_of(project, file.stem)
        except sessions.Unreadable:
            continue  # Another session's damage is not this one's concern.
        if (
            state.process
            and state.process[0] in clients
            and sessions.is_live(project, state.session)
        ):
            return state.session
    return None


def caller(project: Project) -> Caller:
    """The hooks' session, so that they govern what is done here; or else one of our own.

    Our own lives as long as this process, and so do its claims. Once used, it is kept.
    """
    if not sessions.is_live(project, _OWN):
        if session := _of_the_client(project, agents.session_in_environment()):
            return Caller(session)
        sessions.register(project, _OWN, os.getpid())
    return Caller(_OWN, unseen=True)
