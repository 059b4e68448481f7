"""What agents other than Claude Code are given to read: skills, a reviewer, or AGENTS.md."""

from __future__ import annotations

from gatework import agents
from gatework.agents.interface import Agent
from gatework.support import frontmatter

AGENTS_FILE = "AGENTS.md"
AGENTS_BLOCK = """<!-- gatework -->
## Work items
This project keeps its work in gatework. Each `gatework` command ends with the next one: follow it.
- To find work or resume it: `gatework status`, then `gatework start ID --through`.
- For a new change: `gatework new "TITLE" -d "CHECKABLE RESULT" --quick`.
- To finish: `gatework close-work ID --tick 1 --observe "what else you noticed, or none"`.
- Work is done when gatework has closed it, and not before. If it refuses, mend what it names.
- Leave `status`, `node_history` and `evidence/` to gatework, and approvals to the user.
<!-- /gatework -->"""

# These only tell Claude Code that its hook has heard a person, and another model could invoke them.
_PERSONS_SKILLS = ("approve", "reject", "sign-off")
# Codex starts a subagent only if a person or a skill asks for one.
_MAY_DELEGATE = "When gatework asks for a review by a subagent, start that subagent as it says.\n"


def _skill(name: str, text: str) -> str | None:
    """None for one that gatework itself reads, or that only a person may use."""
    keys, parts = frontmatter.read(text, name)
    if str(keys.get("user-invocable")).lower() == "false" or keys.get("name") in _PERSONS_SKILLS:
        return None
    body = parts.body.replace("$ARGUMENTS", "(what the user's message says)")
    return f"{parts.head}{body}\n{_MAY_DELEGATE}"


def texts(agent: Agent, claude_codes: dict[str, str]) -> dict[str, str]:
    """The agent's files by their paths, made from Claude Code's."""
    usual = agents.DEFAULT.skills_folder
    if agent.skills_folder == usual:
        return claude_codes
    found = {
        agent.skills_folder + name.removeprefix(usual): skill
        for name, text in claude_codes.items()
        if name.startswith(f"{usual}/") and (skill := _skill(name, text))
    }
    if definition := agent.reviewer_definition():
        found[agent.reviewer_file] = definition
    return found
