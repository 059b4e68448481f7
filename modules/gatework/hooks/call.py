"""What a handler is given."""

from typing import NamedTuple

from gatework.agents.interface import Agent, HookEvent
from gatework.config.project import Project
from gatework.work import sessions
from gatework.work.sessions import Caller


class Call(NamedTuple):
    project: Project
    agent: Agent
    event: HookEvent
    from_plugin: bool  # the client's plugin registered the hook, and not `init`
    config_loads: bool = True  # if not, the project has the session's last sound config

    @property
    def session(self) -> str:
        return self.event.session

    @property
    def caller(self) -> Caller:
        return Caller(self.session)

    @property
    def is_one_shot(self) -> bool:
        """Whether the session ends with this turn, so that nothing could be told later."""
        is_unseen = not sessions.is_live(self.project, self.session)  # So would its end be.
        return is_unseen or self.agent.is_one_shot()

    @property
    def is_sandboxed(self) -> bool:
        """Whether the agent's shell is confined. If so, a hook must run no project code."""
        return self.agent.is_sandboxed(str(self.project.root), self.event)
