"""Planning an install, an upgrade and an uninstall."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import gatework
from gatework.config import load, shipped
from gatework.config.project import Project
from gatework.engine.catalog import discover
from gatework.engine.opening import root_of
from gatework.hooks import dispatch
from gatework.install import appended, copies, hook_commands, manifest, merging, recipe, settings
from gatework.install.plan import Plan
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
    return Project(root, None, load.validate(Path(shipped.ROOT), None, discover())[0])


def as_planned(plan: Plan, folder: str) -> Project:
    """Only the two files that an install depends on: a fault in another must not stop it."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        for name in (f"{folder}/gatework.yaml", f"{folder}/hook-handlers.yaml"):
            if (text := plan.read(name)) is not None:
                files.write(root / name, text, sync=False)
        config, problems = load.validate(root, folder, discover())
    if problems:
        raise load.invalid(problems)
    return Project(plan.root, folder, config)


def hook_entries(project: Project, *, plugin: bool = False) -> dict[str, dict[str, object]]:
    handlers = {event: dispatch.enabled(project, event) for event in project.config.events}
    return hook_commands.entries(handlers, plugin=plugin)


def require_current(plan: Plan) -> None:
    """An older gatework would put older files and hooks in place of the project's."""
    if plan.manifest.is_newer:
        message = (
            f"The project uses gatework {plan.manifest.version}; this is {gatework.__version__}."
        )
        raise GateworkError("newer-install", message, hook_commands.HOW_TO_REINSTALL)


def _install(plan: Plan, *, upgrade: bool, hooks: bool, test_command: str | None) -> Installed:
    require_current(plan)
    folder = copies.config_folder(plan.root)
    outdated = copies.sync(plan, folder, upgrade=upgrade)
    if test_command is not None:
        copies.set_test_command(plan, f"{folder}/gatework.yaml", test_command)
        plan.kept.pop(f"{folder}/gatework.yaml", None)
    project = as_planned(plan, folder)
    if hooks:
        settings.sync(plan, hook_entries(project))
    recipe.sync(plan)
    appended.sync(plan, ".gitignore", [f"{layout.STATE}/"])
    appended.sync(plan, ".gitattributes", merging.attributes(project.relative(project.work)))
    merging.sync(plan)
    if upgrade or not outdated:
        plan.manifest.version = gatework.__version__
    stored = plan.read(manifest.PATH)
    if stored is None or manifest.parse(stored) != plan.manifest:
        plan.put(manifest.PATH, plan.manifest.text())
    return Installed(plan, project, outdated)


def init(root: Path, *, hooks: bool = True, test_command: str | None = None) -> Installed:
    return _install(Plan(root), upgrade=False, hooks=hooks, test_command=test_command)


def upgrade(root: Path) -> Installed:
    if not (plan := Plan(root)).installed:
        message = f"There is nothing to upgrade: {manifest.PATH} is not here."
        raise GateworkError("not-installed", message, "gatework init")
    return _install(plan, upgrade=True, hooks=bool(plan.manifest.commands), test_command=None)


def _refuse_mid_work(root: Path) -> None:
    """With its hooks and its session's state gone, an agent would count as a person."""
    session = os.environ.get("CLAUDE_CODE_SESSION_ID")
    if session and (sessions.read(with_defaults(root), session) or {}).get("items"):
        message = "This session holds an item, so only a person can remove gatework."
        raise Refused("person-only", message, "Ask the user to run it in their own terminal.")


def uninstall(root: Path) -> Plan:
    _refuse_mid_work(root)
    plan = Plan(root)
    settings.sync(plan, {})
    recipe.sync(plan, wanted=False)
    for name in list(plan.manifest.lines):
        appended.sync(plan, name, [])
    copies.remove(plan, list(plan.manifest.files))
    merging.sync(plan, wanted=False)
    plan.put(manifest.PATH, None)
    return plan
