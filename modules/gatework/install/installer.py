"""Planning an install, an upgrade and an uninstall."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import gatework
from gatework import agents, migrations
from gatework.agents.interface import Agent
from gatework.checks.context import Busy
from gatework.config import load, shipped, validation
from gatework.config.model import Table
from gatework.config.project import Project
from gatework.engine.plugins import discover
from gatework.evidence import gate_config, ledgers
from gatework.install import (
    appended,
    cloud,
    copies,
    hook_commands,
    manifest,
    merge_driver,
    on_request,
    permissions,
    project_checks,
    recipe,
)
from gatework.install.plan import Plan
from gatework.install.settings import SettingsFile
from gatework.service.opening import root_of
from gatework.support import files, layout
from gatework.support.errors import GateworkError, Refused
from gatework.work import sessions


class Installed(NamedTuple):
    plan: Plan
    project: Project  # with the settings and handlers that the plan leaves
    outdated: list[str]


def root_here() -> Path:
    """A repository inside another project is a project of its own."""
    root, top = root_of(or_new=True), layout.repository_top(os.getcwd())
    return Path(top) if top and Path(top).is_relative_to(root) else root


def with_defaults(root: Path) -> Project:
    """For what must work whatever state the project's own config is in."""
    return Project(root, None, validation.validate(Path(shipped.ROOT), None, discover())[0])


def as_planned(plan: Plan, folder: str) -> Project:
    """Only the two files that an install depends on: a fault in another must not stop it."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        for name in (f"{folder}/gatework.yaml", f"{folder}/hook-handlers.yaml"):
            if (text := plan.read(name)) is not None:
                files.write(root / name, text, sync=False)
        config, problems = validation.validate(root, folder, discover())
    if problems:
        raise load.invalid(problems)
    return Project(plan.root, folder, config)


def handlers_of(project: Project) -> dict[str, list[Table]]:
    return {event: project.config.handlers(event) for event in project.config.events}


def register_hooks(plan: Plan, project: Project, agent: Agent) -> None:
    wanted = hook_commands.entries(handlers_of(project), agent, plan.manifest.setup)
    SettingsFile(plan, agent).sync(wanted)


def _choose_checks(
    plan: Plan, folder: str, busy: Busy | None, *, has_test_command: bool
) -> str | None:
    """Returns the test command, if one is to be set. Call it before the files are planned."""
    taken, name = set(with_defaults(plan.root).config.gates), f"{folder}/{copies.GATES}"
    chosen = project_checks.find(plan.root, taken, busy, has_test_command=has_test_command)
    if chosen.test_command:
        plan.notes.append(
            f"The test command is `{chosen.test_command}`, going by the project's files. "
            "To change it: gatework init --test-command CMD"
        )
    text = plan.read(name)
    if text is not None and manifest.content_hash(text) != plan.manifest.files.get(name):
        if chosen.lines:
            plan.notes += [f"{name} is edited, so add what you want of these:", *chosen.lines]
        return chosen.test_command
    plan.manifest.checks = chosen.lines
    if text is not None:
        plan.put(name, new := copies.wanted_texts(plan, folder)[name])
        plan.manifest.files[name] = manifest.content_hash(new)
    if chosen.notes:
        tried = "" if busy else "; none was tried"
        plan.notes += [f"Checks for every change, in {name}{tried}:", *chosen.notes]
    return chosen.test_command


def _save_manifest(plan: Plan) -> None:
    """With this version, also where older files are left: an older gatework then keeps off."""
    plan.manifest.version = gatework.__version__
    stored = plan.read(manifest.PATH)
    if stored is None or manifest.parse(stored) != plan.manifest:
        plan.put(manifest.PATH, plan.manifest.text())


def _install(plan: Plan, *, upgrade: bool, hooks: bool, test_command: str | None) -> Installed:
    folder = copies.config_folder(plan.root)
    outdated = copies.sync(plan, folder, upgrade=upgrade)
    settings = f"{folder}/{copies.SETTINGS}"
    if test_command is not None:
        copies.set_setting(plan, settings, "test_command", test_command)
        plan.kept.pop(settings, None)
    if upgrade:
        copies.migrate(plan, folder)
    project = as_planned(plan, folder)
    for agent in plan.manifest.clients:
        if hooks and (not upgrade or plan.manifest.commands_for(agent)):
            register_hooks(plan, project, agent)
            if agent is agents.DEFAULT and (not upgrade or plan.manifest.permissions):
                permissions.add(plan)
    if copies.AGENTS_FILE in plan.manifest.lines:
        appended.sync(plan, copies.AGENTS_FILE, [copies.AGENTS_BLOCK])
    recipe.sync(plan)
    appended.sync(plan, ".gitignore", [f"{layout.STATE}/"])
    appended.sync(plan, ".gitattributes", merge_driver.attributes(project.relative(project.work)))
    merge_driver.sync(plan)
    _save_manifest(plan)
    return Installed(plan, project, outdated)


def _set_cloud_source(plan: Plan, url: str, *, hooks: bool) -> None:
    if not hooks or agents.DEFAULT.name not in plan.manifest.agents:
        message = "--install-from works through Claude Code's hooks, which this would not register."
        raise GateworkError(
            "needs-hooks", message, "gatework init --agent claude --install-from URL"
        )
    if url.lower() == cloud.NONE:
        plan.manifest.install_from = ""
        copies.remove(plan, [name for name in plan.manifest.files if name == cloud.SCRIPT])
    else:
        plan.manifest.install_from, said = cloud.pinned(url, plan.root)
        plan.notes.append(said)


def init(
    root: Path,
    *,
    hooks: bool = True,
    test_command: str | None = None,
    names: Sequence[str] = (),
    agents_file: bool = False,
    install_from: str | None = None,
    find_checks: bool = False,
    trying: Busy | None = None,
) -> Installed:
    """`names` are agents to set up, besides those that are. With no `trying`, no linter is run."""
    plan = Plan(root)
    earlier = plan.manifest.agents if plan.installed or not names else []
    plan.manifest.agents = [name for name in agents.NAMES if name in (*earlier, *names)]
    if agents_file:
        plan.manifest.lines.setdefault(copies.AGENTS_FILE, [])
    if install_from is not None:
        _set_cloud_source(plan, install_from, hooks=hooks)
    folder = copies.config_folder(root)
    if find_checks or not (plan.installed or layout.config_folder(str(root))):
        # A file that was here already, perhaps left by `uninstall`, keeps its settings.
        is_there = plan.stored(f"{folder}/{copies.SETTINGS}") is not None
        is_set = is_there and bool(as_planned(plan, folder).config.settings.test_command)
        found = _choose_checks(plan, folder, trying, has_test_command=bool(test_command or is_set))
        test_command = test_command or found
    return _install(plan, upgrade=False, hooks=hooks, test_command=test_command)


def upgrade(root: Path) -> Installed:
    if not (plan := Plan(root)).installed:
        message = f"There is nothing to upgrade: {manifest.PATH} is not here."
        raise GateworkError("not-installed", message, "gatework init")
    was_older = plan.manifest.version != gatework.__version__
    installed = _install(plan, upgrade=True, hooks=True, test_command=None)
    for name, text in migrations.outdated_evidence(installed.project):
        plan.put(name, text)
    if (source := plan.manifest.install_from) and (was_older or installed.outdated):
        plan.notes.append(f"Cloud sessions still install {source}: `init --install-from` moves it.")
    return installed


def copy_config(root: Path, given: str) -> Plan:
    if (folder := layout.config_folder(str(root))) is None:
        raise GateworkError("not-installed", "This project has no config yet.", "gatework init")
    on_request.copy(plan := Plan(root), folder, given)
    if plan.installed:
        _save_manifest(plan)
    return plan


def _gate_config(root: Path) -> tuple[Project, dict[str, str]] | None:
    folder = layout.config_folder(str(root))
    config, problems = validation.validate(root, folder, discover())
    project = Project(root, folder, config)
    return None if problems else (project, gate_config.fingerprints(project))


def apply_upgrade(plan: Plan) -> None:
    """The gate config that a person's upgrade brings is no item's work, and needs no sign-off."""
    before = None if agents.session_in_environment() else _gate_config(plan.root)
    plan.apply()
    if before and (after := _gate_config(plan.root)):
        ledgers.follow_gate_config(after[0], before[1], after[1])


def _refuse_mid_work(root: Path) -> None:
    """With its hooks and its session's state gone, an agent would count as a person."""
    if not agents.session_in_environment():
        return
    session = sessions.caller(project := with_defaults(root)).session
    if session and sessions.state_of(project, session).held:
        message = "This session holds an item, so only a person can remove gatework."
        raise Refused("person-only", message, "Ask the user to run it in their own terminal.")


def _remove_hooks(plan: Plan, agent: Agent) -> None:
    if agent is agents.DEFAULT:
        permissions.remove(plan)
    SettingsFile(plan, agent).sync({})


def uninstall_agents(root: Path, names: Sequence[str]) -> Plan:
    """Remove what only those agents need."""
    _refuse_mid_work(root)
    plan, folder = Plan(root), copies.config_folder(root)
    if not plan.installed:
        return plan
    record, wanted_before = plan.manifest, copies.wanted_texts(plan, folder)
    for agent in record.clients:
        if agent.name in names:
            _remove_hooks(plan, agent)
    record.agents = [name for name in record.agents if name not in names]
    if agents.DEFAULT.name in names:
        record.install_from = ""
    elif record.commands_for(agents.DEFAULT):  # Its commands name the others.
        register_hooks(plan, as_planned(plan, folder), agents.DEFAULT)
    unwanted = wanted_before.keys() - copies.wanted_texts(plan, folder).keys()
    copies.remove(plan, sorted(unwanted & record.files.keys()))
    _save_manifest(plan)
    return plan


def uninstall(root: Path) -> Plan:
    _refuse_mid_work(root)
    plan = Plan(root)
    for agent in plan.manifest.clients:
        _remove_hooks(plan, agent)
    recipe.sync(plan, wanted=False)
    for name in list(plan.manifest.lines):
        appended.sync(plan, name, [])
    copies.remove(plan, list(plan.manifest.files))
    merge_driver.sync(plan, wanted=False)
    plan.put(manifest.PATH, None)
    return plan
