"""What the loop has put into a worktree. It is no work, and some of it is secret."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gatework.support import files, layout, worktrees

_FILE = "gatework-provided.json"  # in git's folder for the worktree


class Provided(NamedTuple):
    """Paths are from the top of the worktree."""

    copied: Sequence[str] = ()  # from the person's checkout
    dependencies: Sequence[str] = ()
    files: Mapping[str, list[int]] = {}  # the signature of each that a set-up copied or made
    contents: Mapping[str, int] = {}  # the size of each copied file, by its blob ID
    ignored: Sequence[str] = ()  # the copied files that git ignored when they came
    how: str = ""  # the settings of the last set-up that came to its end
    has_moved: bool = False  # the branch has moved, and the submodules have not yet followed
    loose_before: Sequence[str] | None = None  # while a set-up runs: what was there before it

    @classmethod
    def of(cls, top: Path) -> Provided:
        file = worktrees.git_folder(top) / _FILE
        return cls(*json.loads(file.read_bytes())) if file.exists() else cls()

    def save(self, top: Path) -> None:
        files.write(worktrees.git_folder(top) / _FILE, json.dumps(self), sync=False)

    def is_as_provided(self, top: Path, path: str) -> bool:
        """Whether another set-up would bring the file back."""
        is_unchanged = path in self.files and self.files[path] == signature(top / path)
        return is_unchanged or is_under(path, self.dependencies)

    def is_private(self, top: Path, path: str) -> bool:
        """Whether no commit may hold the file."""
        return is_under(path, self.copied) or self.is_as_provided(top, path)


def signature(file: Path) -> list[int]:
    """Git may rewrite a repository's own files as it looks, so those do not count."""
    return [] if file.name == ".git" else layout.signature(str(file))


def is_under(path: str, places: Sequence[str]) -> bool:
    return any(map(PurePosixPath(path).is_relative_to, places))
