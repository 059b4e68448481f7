"""A plan in words, and what a new project should know."""

import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gatework import agents
from gatework.checks.repository import ignored_by_git
from gatework.config.model import Config
from gatework.config.project import Project
from gatework.install import hook_commands, manifest, merge_driver
from gatework.install.plan import Plan
from gatework.running import runners

_VERBS = {"created": "create", "changed": "change", "removed": "remove"}
_GROUPS = ("config/gatework/", "config/", *(f"{folder}/" for folder in manifest.AGENT_FOLDERS))
_MOST_NAMED = 6


def values(plan: Plan, *, dry_run: bool) -> dict[str, Any]:
    kept = [{"path": name, "reason": why} for name, why in plan.kept.items()]
    return {"dry_run": dry_run, **plan.changes(), "kept": kept, "notes": plan.notes}


def _grouped(names: list[str]) -> list[str]:
    """Many files in one of gatework's folders are named by the folder."""
    groups = defaultdict(list)
    for name in names:
        groups[next((group for group in _GROUPS if name.startswith(group)), name)].append(name)
    return [
        said
        for group, some in groups.items()
        for said in (some if len(some) <= _MOST_NAMED else [f"{group} ({len(some)} files)"])
    ]


def lines(plan: Plan, done: str, nothing: str, *, dry_run: bool) -> list[str]:
    """Call it before the plan is applied."""
    rows = [
        (_VERBS[verb] if dry_run else verb, name)
        for verb, names in plan.changes().items()
        for name in _grouped(names)
    ]
    if plan.git:
        rows.append(("change" if dry_run else "changed", f"git config {merge_driver.KEY}"))
    first = nothing if not rows else "A dry run. It would:" if dry_run else done
    for why in dict.fromkeys(plan.kept.values()):
        names = [name for name in plan.kept if plan.kept[name] == why]
        shown = _grouped(names) if "before" in why else names
        rows += [("keep" if dry_run else "kept", f"{name} ({why})") for name in shown]
    return [first, *(f"  {verb:<7}  {what}" for verb, what in rows), *plan.notes]


def advice(project: Project, record: manifest.Manifest, *, hooks: bool) -> Iterator[str]:
    settings, git = project.config.settings, merge_driver.clone(project.root)
    if hooks and not shutil.which(hook_commands.PROGRAM):
        yield (
            f"Warning: {hook_commands.PROGRAM} is not on PATH, so the hooks will do nothing. "
            + hook_commands.HOW_TO_INSTALL
        )
    if not settings.test_command and not any("{check: tests" in line for line in record.checks):
        likely = shlex.quote(runners.likely_command(project.root) or "CMD")
        said = "No tests run, at the end of a turn or at a close, until you name them"
        yield f"{said}: gatework init --test-command {likely}"
    elif hooks and settings.govern == "all":
        yield (
            "gatework runs the project's checks without asking: when an agent stops after changing "
            "code, and when an item is closed."
        )
    if git and (warning := ignored_by_git(project)):
        yield f"Warning: {warning}. Add `!{project.relative(project.work)}/**` to .gitignore."
    if git is None:
        yield "This is not a git repository. After `git init`, run `gatework init` again."
    elif git.ask("remote") and not settings.team.reserve:
        yield (
            "If others work here too, `team: {reserve: true}` in "
            f"{project.config_folder}/gatework.yaml keeps clones from taking the same ID or item."
        )


def first_steps(record: manifest.Manifest) -> list[str]:
    """What each client needs of a person before its hooks run."""
    return [one.first_step for one in record.clients if one.first_step and record.commands_for(one)]


def governed(record: manifest.Manifest) -> list[str]:
    """A line that names the agents, unless it is just the usual one."""
    titles = ", ".join(agent.title for agent in record.clients) or "no agent"
    return [] if record.agents == [agents.DEFAULT.name] else [f"It is set up for {titles}."]


def ungoverned(plan: Plan) -> Iterator[str]:
    """The agents that have settings in the project, but were not set up."""
    for agent in agents.every():
        patterns = filter(None, (agent.settings_file, agent.more_hook_files))
        is_used = any(any(plan.root.glob(pattern)) for pattern in patterns)
        if is_used and agent.name not in plan.manifest.agents:
            yield f"{agent.title} is not set up here. To do so: gatework init --agent {agent.name}"


def switched_off(config: Config, folder: str, record: manifest.Manifest) -> Iterator[str]:
    """The defaults that this project goes without."""
    if config.settings.govern != "all":
        yield f"`govern: all` in {folder}/gatework.yaml also checks sessions that hold no item."
    if config.settings.prove == "off":
        yield f"`prove: on` in {folder}/gatework.yaml catches a test that was silenced."
    if record.lacks_permissions:
        yield "`gatework init` lets the agent run gatework's commands without asking."
