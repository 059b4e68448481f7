"""Versions of files that no commit holds, such as a person's edits before an agent's.

They are git's objects, in a folder under `.gatework/`, so nothing is written into `.git`.
"""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from gatework.config.project import Project
from gatework.git import file_kinds, tree
from gatework.git.command import Git, GitError
from gatework.support import files, layout, worktrees

FOLDER = "objects"
_MOST_FILES = 2000  # at one time


def git_of(project: Project, nested: Sequence[str] = ()) -> Git:
    """Git with these objects beside the clone's own, and those of the repositories inside it."""
    (own := project.state_path(FOLDER)).mkdir(exist_ok=True)
    clones = (worktrees.clone_folder(project.root / path) for path in ("", *nested))
    others = (json.dumps(str(one.parent / "objects"), ensure_ascii=False) for one in clones if one)
    return Git(
        project.root,
        GIT_OBJECT_DIRECTORY=str(own),
        GIT_ALTERNATE_OBJECT_DIRECTORIES=os.pathsep.join(others),
    )


def keep(project: Project, paths: Iterable[str]) -> None:
    """Keep those files as they are now, unless they are very large or a tool made them."""
    wanted = [
        path
        for path in sorted(paths, key=len)
        if not file_kinds.is_left_by_tools(path)
        and sum(layout.signature(str(project.root / path))[2:3]) <= files.MAX_BYTES
    ]
    if wanted:
        with contextlib.suppress(GitError):  # Then the base cannot be run, which excuses nothing.
            tree.hashed(git_of(project), set(wanted[:_MOST_FILES]), {}, write=True)


def with_later_edit(
    project: Project, first: str | None, second: str | None, third: str | None
) -> str | None:
    """The version `first`, with the edit that led from `second` to `third`.

    Each is a mode and a blob ID, or None for no file. Where the edits clash, it is `third`.
    """
    if not (first and second and third) or first == third:
        return third
    git = git_of(project)
    with tempfile.TemporaryDirectory() as scratch:
        places = [Path(scratch, name) for name in ("first", "second", "third")]
        try:
            for place, version in zip(places, (first, second, third), strict=True):
                text = git.run("cat-file", "blob", version.split()[1])
                place.write_bytes(text.encode("utf-8", "surrogateescape"))
            merged = git.run("merge-file", "--stdout", *map(str, places))
        except GitError:
            return third
    return f"{third.split()[0]} {git.run('hash-object', '-w', '--stdin', stdin=merged).strip()}"
