"""The coding agents that gatework governs. Each has one module here, and a name in NAMES.

Nothing outside this package knows an agent's payloads, replies, variables or files.
"""

import os

from gatework.agents import claude
from gatework.agents.interface import Agent

NAMES = ("claude", "codex", "copilot", "gemini")
DEFAULT = claude.AGENT

# A driver sets this for each agent that it runs, so that any command counts as an agent.
DRIVEN_SESSION = "GATEWORK_LOOP_SESSION"
# For an agent's shell that no module here covers: a variable with its session's ID…
_OTHER_SESSIONS = ("CURSOR_CONVERSATION_ID", DRIVEN_SESSION)
# …or one that only shows whose shell it is.
_OTHER_SIGNS = ("OPENCODE_PID", "CURSOR_AGENT")
# Claude Code's editor extensions also set this in a person's terminal.
_SIGN_UNLESS_A_TERMINAL = "CLAUDECODE"


def named(name: str) -> Agent:
    """Imported only now, since a hook needs just one; and without `importlib`, which is slow."""
    if name not in NAMES:
        raise LookupError(f"no agent is called '{name}'")
    agent: Agent = __import__(f"gatework.agents.{name}", fromlist=["AGENT"]).AGENT
    return agent


def every() -> list[Agent]:
    return [named(name) for name in NAMES]


def instruction_files() -> list[str]:
    """Globs for every skill and subagent in Markdown."""
    skills = sorted({f"{agent.skills_folder}/*/SKILL.md" for agent in every()})
    return [*skills, f"{DEFAULT.subagents_folder}/*.md"]


def _session_variables() -> list[str]:
    return [*(name for agent in every() for name in agent.session_variables), *_OTHER_SESSIONS]


def _signs() -> list[str]:
    return [*(name for agent in every() for name in agent.shell_signs), *_OTHER_SIGNS]


def variables() -> tuple[str, ...]:
    """Each variable that marks a shell as an agent's."""
    return (*_session_variables(), *_signs(), _SIGN_UNLESS_A_TERMINAL)


def sessions_in_environment() -> list[str]:
    """A name for each agent's session whose shell this process runs in. Empty for a person."""
    signs = _signs() if os.isatty(0) else [*_signs(), _SIGN_UNLESS_A_TERMINAL]
    found = [os.environ[name] for name in _session_variables() if os.environ.get(name)]
    return found + [name.lower() for name in signs if os.environ.get(name)]


def session_in_environment() -> str | None:
    return next(iter(sessions_in_environment()), None)


def is_driven() -> bool:
    """Whether a driver, such as `gatework loop`, has started this agent."""
    return bool(os.environ.get(DRIVEN_SESSION))


def unnamed_in_environment() -> list[str]:
    """The agents whose shell this is, and whose variables may not name the hooks' session."""
    return [agent.name for agent in every() if any(map(os.environ.get, agent.shell_signs))]
