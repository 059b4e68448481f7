"""Telling a person's edits from the writes of git and gatework, and feeding them to the writer."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from gatework.config.project import Project
from gatework.engine.moves import Event
from gatework.git.command import Git
from gatework.service import steps
from gatework.service.results import Step
from gatework.support import layout, worktrees
from gatework.support.errors import BadFile, GateworkError, Refused
from gatework.work import sessions, store
from gatework.work.item import EVIDENCE, Item

_GIT_PATIENCE = 30  # seconds; a lock that is older was left by a git that died


def _written_at(path: Path) -> int:
    return next(iter(layout.signature(str(path))[1:2]), 0)


def _git_finished_at(project: Project) -> int:
    """When git last wrote its index, which it does after the files that it checks out."""
    top = layout.repository_top(str(project.root))
    if top is None:
        return 0
    folder = worktrees.git_folder(Path(top))
    while 0 <= time.time() - _written_at(folder / "index.lock") / 1e9 < _GIT_PATIENCE:
        time.sleep(0.05)
    return _written_at(folder / "index")


def _is_content(folder: Path, path: Path) -> bool:
    """Not evidence, and not a file that an editor makes while it works."""
    parts = path.relative_to(folder).parts
    if not parts or parts[0] == EVIDENCE or path.name[0] in ".#" or path.name[-1] == "~":
        return False
    return path.is_file() or path.suffix.lower() == ".md"


def _was_edited(item: Item, paths: list[Path]) -> bool:
    project = item.project
    # A deleted file has no time of its own. Git's is read last: it may be at work right now.
    saved = max(_written_at(path) or _written_at(path.parent) for path in paths)
    with project.lock():
        if saved <= _written_at(sessions.written_note(project, item.id)):
            return False
    by_git = _git_finished_at(project)
    if saved == by_git:  # Within one tick of the clock, only the content can tell.
        unlike = ("ls-files", "--modified", "--others", "--", *(f":(literal){p}" for p in paths))
        return bool(Git(project.root).ask(*unlike))
    return saved > by_git


def feed(project: Project, changed: Iterable[Path]) -> Iterator[Step | GateworkError]:
    """For each edited item that moved, its step; for each that could not be tried, why."""
    edits: dict[Path, list[Path]] = {}
    for path in changed:
        folder = store.folder_of(project, path)
        if folder and path.is_relative_to(folder) and _is_content(folder, path):
            edits.setdefault(folder, []).append(path)
    for folder, paths in sorted(edits.items()):
        try:
            # A broken item is shown as one, and the hooks move an item that a session holds.
            with contextlib.suppress(BadFile, Refused):
                item = Item(project, folder)
                if item.entry.get("phase") and not item.is_run and _was_edited(item, paths):
                    step = steps.take(item, Event("edit", sessions.PERSON))
                    if step.moved:
                        yield step
        except GateworkError as error:
            yield error
