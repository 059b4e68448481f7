"""Planning an install, an upgrade and an uninstall."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import NamedTuple

import gatework
from gatework.config import load
from gatework.config.project import Project
from gatework.engine.catalog import discover
from gatework.hooks import dispatch
from gatework.install import appended, copies, hook_commands, manifest, merging, recipe, settings
from gatework.install.plan import Plan
from gatework.support import files, layout
from gatework.support.errors import GateworkError


class Installed(NamedTuple):
    plan: Plan
    project: Project  # with the settings and handlers that the plan leaves
    outdated: list[str]


def _as_planned(plan: Plan, folder: str) -> Project:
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


def _install(plan: Plan, *, upgrade: bool, hooks: bool, test_command: str | None) -> Installed:
    if plan.manifest.is_newer:
        raise GateworkError(
            "newer-install",
            f"gatework {plan.manifest.version} was used here; this is {gatework.__version__}.",
            "Pull in your clone of gatework, and run there: pipx install --force .",
        )
    folder = copies.config_folder(plan.root)
    outdated = copies.sync(plan, folder, upgrade=upgrade)
    if test_command is not None:
        copies.set_test_command(plan, f"{folder}/gatework.yaml", test_command)
        plan.kept.pop(f"{folder}/gatework.yaml", None)
    project = _as_planned(plan, folder)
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


def uninstall(root: Path) -> Plan:
    plan = Plan(root)
    settings.sync(plan, {})
    recipe.sync(plan, wanted=False)
    for name in list(plan.manifest.lines):
        appended.sync(plan, name, [])
    copies.remove(plan, list(plan.manifest.files))
    merging.sync(plan, wanted=False)
    plan.put(manifest.PATH, None)
    return plan
