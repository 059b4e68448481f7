"""`doctor`'s examinations of each agent's hooks: how they are registered, and that they answer."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path

from gatework import agents
from gatework.agents.interface import Agent
from gatework.engine.plugins import discover
from gatework.install import copies, hook_commands, installer, probe, report, settings
from gatework.install.findings import Finding, Note, Seen
from gatework.install.plan import Plan
from gatework.support import files, prose
from gatework.support.errors import GateworkError

UNREGISTERED = (
    "No gatework hook is registered in this project. "
    "`gatework init` adds them, or the plugin does; doctor cannot see whether that is enabled."
)


def _files(agent: Agent) -> list[str]:
    return list(filter(None, (agent.settings_file, agent.local_settings_file)))


def _values(root: Path, name: str, agent: Agent) -> dict[str, object]:
    there = (root / name).exists()
    return settings.parse(files.read_text(root / name, name) if there else None, name, agent)


def _commands(root: Path, agent: Agent) -> list[tuple[str, str]]:
    """Events and commands. A client runs a command once, however often it is registered."""
    found = (
        hook for name in _files(agent) for hook in settings.registered(_values(root, name, agent))
    )
    return list(dict.fromkeys((hook.event, hook.command) for hook in found))


def _twice(root: Path, agent: Agent, events: Counter[str]) -> Seen:
    path = agent.settings_file
    if twice := [event for event, count in events.items() if count > 1]:
        message = f"Two gatework hooks are registered for {prose.some(twice)}."
        fix = f"Keep one for each event, in {' or '.join(_files(agent))}."
        yield Finding("hook-twice", path, message, fix)
    for file in sorted(root.glob(agent.more_hook_files)) if agent.more_hook_files else ():
        name = file.relative_to(root).as_posix()
        if events and name != path and hook_commands.PROGRAM in files.read_text(file, name):
            message = f"{agent.title} runs gatework's hooks from both {path} and {name}."
            yield Finding("hook-twice", name, message, f"Remove them from {name}.")


def _registered_for(plan: Plan, agent: Agent) -> Seen:
    root, path = plan.root, agent.settings_file
    for name in _files(agent):
        if key := agent.switches_hooks_off(_values(root, name, agent)):
            message = f"{key} in {name} switches every hook off."
            yield Finding("hooks-off", name, message, f"Remove it from {name}.")
    events = Counter(event for event, _ in _commands(root, agent))
    yield from _twice(root, agent, events)
    if not events and not plan.manifest.commands_for(agent):
        how = f"No hook is registered for {agent.title}. `gatework init` adds them."
        yield Note(UNREGISTERED if agent is agents.DEFAULT else how)
        return
    try:
        project = installer.as_planned(plan, copies.config_folder(root))
    except GateworkError:
        yield "not compared with hook-handlers.yaml until the config is sound"
        return
    if plan.manifest.commands_for(agent):
        installer.register_hooks(plan, project, agent)
    if path in plan.texts:
        message = f"The hooks in {path} are not those that hook-handlers.yaml needs."
        yield Finding("hooks-out-of-date", path, message, "gatework init")
    whose = f" for {agent.title}" if plan.manifest.agents != [agents.DEFAULT.name] else ""
    yield f"{prose.count(len(events), 'event')}{whose}, as hook-handlers.yaml needs"


def registered(root: Path) -> Seen:
    plan = Plan(root)
    for agent in plan.manifest.clients:
        yield from _registered_for(plan, agent)
    notes = (*report.governed(plan.manifest), *report.first_steps(plan.manifest))
    yield from map(Note, (*notes, *report.ungoverned(plan)))


def _faults(plan: Plan, agent: Agent, hooks: list[tuple[str, str]]) -> list[Finding]:
    failed, found = defaultdict(list), []
    for hook, fault in zip(hooks, probe.faults(plan.root, agent, hooks), strict=True):
        if fault:
            failed[fault].append(hook)
    for fault, some in failed.items():
        fix = hook_commands.HOW_TO_REINSTALL
        if not all(hook_commands.is_usual(*h, agent, plan.manifest.setup) for h in some):
            fix = "Mend the command in the settings, or delete it and run `gatework init`."
        events = prose.some([event for event, _ in some])
        found.append(Finding("hook-fails", agent.settings_file, f"{events}: {fault}", fix))
    return found


def answering(root: Path) -> Seen:
    discover()  # A plug-in that stops every command is no fault of the hooks.
    plan = Plan(root)
    by_agent = {agent: _commands(root, agent) for agent in plan.manifest.clients}
    for agent, hooks in by_agent.items():
        yield from _faults(plan, agent, hooks)
    if count := sum(map(len, by_agent.values())):
        yield f"{count} ran and answered"
        return
    plugins = [
        (
            "SessionStart",
            hook_commands.command("SessionStart", setup=hook_commands.Setup(plugin=True)),
        )
    ]
    yield from (faults := _faults(plan, agents.DEFAULT, plugins))
    if not faults:
        yield Note("None to run here. The command that they would call works.")
