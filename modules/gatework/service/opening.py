"""Opening a project: its root, its validated config, and any change that a kill interrupted."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING

from gatework.config import load
from gatework.config.project import Project
from gatework.support import layout
from gatework.support.errors import GateworkError

if TYPE_CHECKING:
    from gatework.config.registry import Catalog


def _discover() -> Catalog:
    from gatework.engine.plugins import discover

    return discover()


def root_of(start: str | Path | None = None, *, or_new: bool = False) -> Path:
    """The project's root. With `or_new`, where there is none: the top of git, or `start`."""
    start = os.fspath(start or os.getcwd())
    root = layout.find_root(start)
    if root is None and not or_new:
        raise GateworkError(
            "no-project",
            "No gatework project is here: no folder above has its config or docs/work/.",
            "gatework init",
        )
    return Path(root or layout.repository_top(start) or os.path.realpath(start))


def open_at(root: Path) -> Project:
    folder = layout.config_folder(str(root))
    project = Project(root, folder, load.load(root, folder, _discover))
    if (project.work / layout.JOURNAL).exists():
        from gatework.work import journal

        with contextlib.suppress(OSError):  # On a full disk, reading still works.
            journal.recover(project)
    return project


def open_project(start: str | Path | None = None, *, or_new: bool = False) -> Project:
    return open_at(root_of(start, or_new=or_new))


def project_of(project: Project, folder: Path) -> Project:
    """The checkout that has an item's folder. It is another one if the item is held elsewhere."""
    if folder.is_relative_to(project.work):
        return project
    return open_at(folder.parents[len(project.work.relative_to(project.root).parts) + 1])
