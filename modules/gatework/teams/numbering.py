"""Handing out IDs that were never used before."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from gatework.config.project import Project
from gatework.git.command import Git
from gatework.git.remote import Unreachable
from gatework.support import files, sealed, worktrees
from gatework.teams import reservations
from gatework.work import ids, index, records, store
from gatework.work.drafts import Draft, render
from gatework.work.item import FILE, Item

# Memories have no numbers of their own.
_RECORDS = [f"records/{name}" for kind, name in records.FOLDERS.items() if kind != "memory"]


def _folders(work: Path) -> Iterator[str]:
    for place in (work / name for name in ("active", "archive", *_RECORDS)):
        with contextlib.suppress(OSError):
            yield from os.listdir(place)


def _in_git_history(project: Project) -> list[str]:
    """Items and records that were ever committed, on any branch: a deleted ID stays taken."""
    options = ("--all", "--format=", "--name-only", "--no-renames", "--diff-filter=A")
    paths = Git(project.root).ask("log", *options, "--", project.relative(project.work)) or ""
    places = (path.rpartition("/") for path in paths.splitlines())
    return [
        folder.rpartition("/")[2] if name == "WORK.md" else name
        for folder, _, name in places
        if name == "WORK.md" or folder.endswith(tuple(_RECORDS))
    ]


def _reserved(project: Project, prefix: str, first: int, count: int) -> int:
    """The first of `count` numbers, from `first` up, that no other clone has or will get."""

    def take(state: sealed.Json) -> int:
        nonlocal first  # A remote that rejects our push has still told us what is taken.
        first = max(first, state["highest"].get(prefix, 0) + 1)
        state["highest"][prefix] = first + count - 1
        return first

    try:
        return reservations.change(project, take)
    except Unreachable as cause:
        import logging  # With no handler set, a warning goes to stderr, whichever door called.

        logging.getLogger("gatework").warning(
            "%s: %s-%03d is reserved in this clone only, so another may draw it too.",
            cause,
            prefix,
            first,
        )
        return first


def allocate(project: Project, prefix: str, count: int = 1, *, thorough: bool = False) -> list[str]:
    """Take the next `count` IDs with that prefix, across all worktrees of this clone.

    With `team.reserve`, across all clones. `thorough` looks at every fetched branch again.
    """
    with project.lock():
        marks = [project.state_path("ids.json")]
        clone = worktrees.clone_folder(project.root)
        # It is made once there is a second worktree, and still counts after that is removed.
        if clone and (clone.exists() or worktrees.shared_folder(project.root)):
            marks.append(clone / "ids.json")
        names = [*_folders(project.work)]
        names += (name for row in index.items(project) for name in (row.id, *row.aliases))
        saved = [sealed.read(mark) for mark in marks]
        if thorough or saved[0] is None:
            names += _in_git_history(project)
        for sibling in worktrees.siblings(project.root):
            names += _folders(sibling / project.relative(project.work))
            saved.append(sealed.read(sibling / project.relative(marks[0])))
        names += (name for found in saved if found for name in found["highest"])
        highest = {prefix: 0}
        for other, number in filter(None, map(ids.numbered, names)):
            highest[other] = max(highest.get(other, 0), number)
        first = highest[prefix] + 1
        if count and project.config.settings.team.reserve:
            first = _reserved(project, prefix, first, count)
        highest[prefix] = first + count - 1
        text = sealed.render({"highest": [f"{name}-{n}" for name, n in highest.items()]})
        for mark in marks[:1] if clone and worktrees.is_read_only(clone) else marks:
            files.write(mark, text, sync=False)
        return [f"{prefix}-{number:03}" for number in range(first, first + count)]


def create(project: Project, draft: Draft) -> Item:
    """Write a new item. The items that it links to must exist."""

    draft = draft._replace(
        blocked_by=[store.find(project, name).id for name in draft.blocked_by],
        spawned_by=draft.spawned_by and store.find(project, draft.spawned_by).id,
    )
    render(project, f"{draft.prefix}-000", draft)  # Bad input must not use up an ID.
    (name,) = allocate(project, draft.prefix)
    folder = files.inside(project.root, project.active / name)
    files.write(folder / FILE, render(project, name, draft))
    return Item(project, folder)
