"""Finding an item by ID, and changing any part of it that the writer does not own."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from gatework.config.project import Project
from gatework.support import files
from gatework.support.errors import BadFile, GateworkError
from gatework.work import ids, index
from gatework.work.item import FILE, Item

RUN_PREFIX = "RUN-"


def load(project: Project, row: index.Row) -> Item:
    if row.is_broken and row.problem:
        raise BadFile(*row.problem)
    return Item(project, (project.root / row.path).parent)


def find(project: Project, name: str, rows: list[index.Row] | None = None) -> Item:
    """The item or run with that ID, wherever it is, in any spelling."""
    if not ids.is_id(name.strip()):
        raise GateworkError("bad-id", f"'{name[:80]}' is no ID.", "Give one such as WORK-012.")
    try:
        return _find(project, name, rows)
    except GateworkError:  # Another process may have been moving it.
        with contextlib.suppress(OSError), project.lock():
            return _find(project, name, None)
        raise


def _find(project: Project, name: str, rows: list[index.Row] | None) -> Item:
    key = ids.key(name)
    if key.startswith(RUN_PREFIX) and (project.runs / name.upper() / FILE).is_file():
        return Item(project, project.runs / name.upper())
    rows = index.items(project) if rows is None else rows
    if key.startswith(RUN_PREFIX) and not any(row.key == key for row in rows):
        raise GateworkError("not-found", f"No run has the ID {name}.", "gatework runs")
    found = [row for row in rows if row.key == key] or [row for row in rows if key in row.aliases]
    if len(found) > 1:
        raise GateworkError(
            "duplicate-id",
            f"{name} is the ID of {' and '.join(row.path for row in found)}.",
            f"Give one of them a new ID: gatework renumber {found[-1].path}",
        )
    if not found:
        raise GateworkError("not-found", f"No item has the ID {name}.", "gatework list --all")
    return load(project, found[0])


def folder_of(project: Project, path: str | Path) -> Path | None:
    """The folder of the item or run that `path` is in."""
    path = Path(os.path.realpath(path))
    for place in (project.active, project.archive, project.runs):
        if path != place and path.is_relative_to(place):
            return place / path.relative_to(place).parts[0]
    return None


def rewrite(path: Path, label: str, change: Callable[[str], str]) -> None:
    """Replace a file's text with `change(text)`, again if an editor saves meanwhile."""
    while True:
        before = files.read_text(path, label)
        after = change(before)
        if len(after.encode()) > files.MAX_BYTES:
            raise BadFile(label, 1, "this change would take it past the limit of 1 MiB")
        with contextlib.suppress(files.Changed):
            if after != before:
                files.write(path, after, was=before)
            return


def update(item: Item, change: Callable[[Item], str]) -> Item:
    """Give `change` the item as it is under the lock, and save the text that it returns."""

    def checked(text: str) -> str:
        before = Item(item.project, folder, text)
        after = Item(item.project, folder, change(before))
        if after.owned != before.owned:
            raise RuntimeError("Only the writer changes an item's status and history.")
        return after.text

    with item.project.lock():
        folder = item.folder if item.file.exists() else find(item.project, item.id).folder
        rewrite(folder / FILE, item.path, checked)
        return Item(item.project, folder)
