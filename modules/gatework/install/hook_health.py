"""`doctor`'s examinations of each agent's hooks: how they are registered, and that they answer."""

import json
import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gatework import agents
from gatework.agents.interface import Agent, text_at
from gatework.engine.plugins import discover
from gatework.install import cloud, copies, hook_commands, installer, report, settings
from gatework.install.plan import Plan
from gatework.support import files, layout, prose, shell
from gatework.support.errors import GateworkError


class Fault(NamedTuple):
    code: str
    path: str | None
    message: str
    fix: str


class Remark(NamedTuple):
    """Neither sound nor a fault: a project may leave its hooks to the plugin."""

    text: str


# An examination yields findings, notes, and text for what it saw to be sound.
Seen = Iterator[Fault | Remark | str]


PROBE_TIMEOUT = 20


def _fault(root: Path, agent: Agent, scratch: str, event: str, command: str) -> str | None:
    session = os.urandom(8).hex()
    stdin, env = (
        json.dumps(agent.sample(event, session, scratch)),
        agent.hook_environment(str(root)) | {cloud.REMOTE: ""},  # It must install nothing.
    )
    done = shell.run(command, root, PROBE_TIMEOUT, stdin=stdin, env=env, apart=True)
    said = "".join(done.tail(1))
    if done.code is None:
        return f"no answer in {PROBE_TIMEOUT} s"
    if done.code:
        return f"exit code {done.code}: {said}"
    try:
        first = dict(json.JSONDecoder().raw_decode(done.out.strip() or "{}")[0])
    except (ValueError, TypeError):
        return f"its answer is not JSON: {done.out[:200]}"
    warning = text_at(first, "systemMessage") or text_at(first, "message")
    # Exit code 0 proves little, since the command gives that when the program is missing.
    if not os.path.exists(layout.session_file(scratch, session)):
        return f"gatework did not run: {warning or said or 'no output'}"
    return warning or None


def probe(root: Path, agent: Agent, hooks: list[tuple[str, str]]) -> list[str | None]:
    """For each event and command, what went wrong, if anything did."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = os.path.realpath(folder)
        # The shipped handlers only: a team's own commands may have effects.
        Path(scratch, "config").mkdir()
        Path(scratch, "config", layout.MARKER).write_text("version: 1\n", "utf-8")
        return [_fault(root, agent, scratch, *hook) for hook in hooks]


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
    answering = (hook for hook in found if hook.slot != hook_commands.WAKE)
    return list(dict.fromkeys((hook.event, hook.command) for hook in answering))


def _twice(root: Path, agent: Agent, events: Counter[str]) -> Seen:
    path = agent.settings_file
    if twice := [event for event, count in events.items() if count > 1]:
        message = f"Two gatework hooks are registered for {prose.some(twice)}."
        fix = f"Keep one for each event, in {' or '.join(_files(agent))}."
        yield Fault("hook-twice", path, message, fix)
    for file in sorted(root.glob(agent.more_hook_files)) if agent.more_hook_files else ():
        name = file.relative_to(root).as_posix()
        if events and name != path and hook_commands.PROGRAM in files.read_text(file, name):
            message = f"{agent.title} runs gatework's hooks from both {path} and {name}."
            yield Fault("hook-twice", name, message, f"Remove them from {name}.")


def _registered_for(plan: Plan, agent: Agent) -> Seen:
    root, path = plan.root, agent.settings_file
    for name in _files(agent):
        if key := agent.switches_hooks_off(_values(root, name, agent)):
            message = f"{key} in {name} switches every hook off."
            yield Fault("hooks-off", name, message, f"Remove it from {name}.")
    events = Counter(event for event, _ in _commands(root, agent))
    yield from _twice(root, agent, events)
    if not events and not plan.manifest.commands_for(agent):
        how = f"No hook is registered for {agent.title}. `gatework init` adds them."
        yield Remark(UNREGISTERED if agent is agents.DEFAULT else how)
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
        yield Fault("hooks-out-of-date", path, message, "gatework init")
    whose = f" for {agent.title}" if plan.manifest.agents != [agents.DEFAULT.name] else ""
    yield f"{prose.count(len(events), 'event')}{whose}, as hook-handlers.yaml needs"


def registered(root: Path) -> Seen:
    plan = Plan(root)
    for agent in plan.manifest.clients:
        yield from _registered_for(plan, agent)
    notes = (*report.governed(plan.manifest), *report.first_steps(plan.manifest))
    yield from map(Remark, (*notes, *report.ungoverned(plan)))


def _faults(plan: Plan, agent: Agent, hooks: list[tuple[str, str]]) -> list[Fault]:
    failed, found = defaultdict(list), []
    for hook, fault in zip(hooks, probe(plan.root, agent, hooks), strict=True):
        if fault:
            failed[fault].append(hook)
    for fault, some in failed.items():
        fix = hook_commands.HOW_TO_REINSTALL
        if not all(hook_commands.is_usual(*h, agent, plan.manifest.setup) for h in some):
            fix = "Mend the command in the settings, or delete it and run `gatework init`."
        events = prose.some([event for event, _ in some])
        found.append(Fault("hook-fails", agent.settings_file, f"{events}: {fault}", fix))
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
        yield Remark("None to run here. The command that they would call works.")
