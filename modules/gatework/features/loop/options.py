"""What one run of the loop is asked to do: its flags, and the project's `loop` settings."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from typing import NamedTuple

from gatework import agents
from gatework.agents.interface import Agent
from gatework.config.project import Project
from gatework.service.queries import Query
from gatework.support import shell
from gatework.support.errors import GateworkError, did_you_mean

DEFAULT_TARGET = "gatework/loop"


class Options(NamedTuple):
    query: Query
    target: str
    jobs: int
    most_items: int | None
    push: bool
    retry: bool  # also take parked items that nobody has touched
    take_new: bool  # also take items that appear during the run
    agent: Agent | None  # None: `agent_command` is the agent
    agent_command: str | None
    attempts: int
    timeout: float
    max_cost: float | None


def named_agent(name: str) -> Agent:
    if name.lower() not in agents.NAMES:
        message = f"No agent is called '{name[:80]}'{did_you_mean(name, agents.NAMES)}"
        raise GateworkError("usage", message, "For any other, give --agent-command.")
    return agents.named(name.lower())


def agent_words(project: Project, options: Options) -> Sequence[str]:
    """The program and arguments of a fresh session. No item's text is among them."""
    agent = options.agent
    if agent is None:
        return [shell.bash(), "-o", "pipefail", "-c", options.agent_command or ""]
    if (program := shutil.which(agent.program)) is None:
        raise GateworkError(
            "no-agent",
            f"{agent.title} is not installed: `{agent.program}` is not on PATH.",
            "Install it, or choose another with --agent or --agent-command.",
        )
    given = project.config.settings.loop.arguments
    own = {named_agent(name).name: words for name, words in given.items()}
    return [program, *agent.headless_arguments, *own.get(agent.name, [])]


def reviewer_command(project: Project, options: Options) -> str | None:
    own = options.agent.reviewer_command if options.agent else None
    return project.config.settings.reviewer_command or own
