"""Finding an item by ID, and changing any part of it that the writer does not own."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from gatework.config.project import Project
from gatework.support import files, frontmatter
from gatework.support.errors import BadFile, GateworkError, NewerFormat
from gatework.work import ids, index
from gatework.work.item import FILE, OWNED_KEYS, Item

RUN_PREFIX = "RUN-"


def load(project: Project, row: index.Row) -> Item:
    folder = (project.root / row.path).parent
    if row.is_broken and row.problem:
        if not (folder.is_symlink() or (folder / FILE).is_symlink()):
            Item(project, folder).require_known_formats()  # It raises the very error.
        raise BadFile(*row.problem)
    return Item(project, folder)


def find(project: Project, name: str, rows: list[index.Row] | None = None) -> Item:
    """The item or run with that ID, wherever it is, in any spelling."""
    if not ids.is_id(name.strip()):
        raise GateworkError("bad-id", f"'{name[:80]}' is no ID.", "Give one such as WORK-012.")
    try:
        item = _find(project, name, rows)
        item.require_known_formats()
        return item
    except NewerFormat:
        raise
    except GateworkError:  # Another process may have been moving it.
        with contextlib.suppress(OSError), project.lock():
            return _find(project, name, None)
        raise


def _how_to_settle(twins: list[index.Row]) -> str:
    renumber = f"gatework renumber {twins[-1].path}"
    if len({row.title for row in twins}) == 1 and len({row.is_closed for row in twins}) > 1:
        return (
            "If this is one item, and a merge missed that a close had moved it, abort the merge "
            f"and make it again with `-X find-renames=20%`. If they are two: {renumber}"
        )
    return f"Give one of them a new ID: {renumber}"


def _find(project: Project, name: str, rows: list[index.Row] | None) -> Item:
    key = ids.key(name)
    if key.startswith(RUN_PREFIX) and (project.runs / name.upper() / FILE).is_file():
        return Item(project, project.runs / name.upper())
    rows = index.items(project) if rows is None else rows
    if key.startswith(RUN_PREFIX) and not any(row.key == key for row in rows):
        raise GateworkError("not-found", f"No run has the ID {name}.", "gatework runs")
    found = [row for row in rows if row.key == key] or [row for row in rows if key in row.aliases]
    if not found and key.isdecimal():
        found = [row for row in rows if row.key.rpartition("-")[2] == key]
        if len({row.key for row in found}) > 1:
            message = f"{name} could be {' or '.join(row.id for row in found)}."
            raise GateworkError("ambiguous-id", message, "Give the whole ID.")
    if len(found) > 1:
        message = f"{name} is the ID of {' and '.join(row.path for row in found)}."
        raise GateworkError("duplicate-id", message, _how_to_settle(found))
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
    """Replace a file's text with `change(text)`. In a WORK.md, the owned keys must stay."""

    def checked(before: str) -> str:
        after = change(before)
        if path.name == FILE and _owned_keys(after, label) != _owned_keys(before, label):
            raise RuntimeError("Only the writer changes an item's status and history.")
        return after

    files.rewrite(path, label, checked)


def _owned_keys(text: str, label: str) -> dict[str, object]:
    meta = {frontmatter.plain_key(k): v for k, v in frontmatter.read(text, label)[0].items()}
    return {key: meta.get(key) for key in ("id", *OWNED_KEYS)}


def update(item: Item, change: Callable[[Item], str]) -> Item:
    """Give `change` the item as it is under the lock, and save the text that it returns."""
    project = item.project

    def changed(text: str) -> str:
        return Item(project, item.folder, change(Item(project, item.folder, text))).text

    with project.lock():
        item = current(item)
        item.require_known_formats()
        rewrite(item.file, item.path, changed)
        return item.reread()


def current(item: Item) -> Item:
    """The item as it is now, also if another process has moved its folder."""
    try:
        return item.reread()
    except BadFile:
        if item.file.exists():
            raise
        return find(item.project, item.id)
