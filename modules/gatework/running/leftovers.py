"""What a checkout holds besides its commit: installed packages, caches, and loose files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from gatework.git import file_kinds, tree
from gatework.git.command import Git, names

DEPENDENCY, CACHE = "dependency", "cache"
IGNORED, UNTRACKED = "!!", "??"
_ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta")


def is_environment(folder: Path) -> bool:
    """Whether a Python environment is there, whatever its name."""
    return any(os.path.exists(folder / sign) for sign in _ENVIRONMENT_SIGNS)


class Leftovers:
    """One look at a checkout. Paths are from its top, and a folder's ends in a slash."""

    def __init__(self, top: Path) -> None:
        self.top, self._git = top, Git(top)
        self._kinds: dict[str, str | None] = {}

    @cached_property
    def _index(self) -> list[tuple[str, str, str]]:
        """The mode, object and path of each entry."""
        entries = (one.partition("\t") for one in names(self._git.run("ls-files", "-s", "-z")))
        return [(about[:6], about.split()[1], path) for about, _, path in entries]

    @cached_property
    def tracked(self) -> list[str]:
        return list(dict.fromkeys(path for *_, path in self._index))

    @cached_property
    def submodules(self) -> dict[str, str]:
        """The commit that the index has for each, by its path."""
        return {path: commit for mode, commit, path in self._index if mode == tree.SUBMODULE}

    @cached_property
    def inner(self) -> dict[str, Leftovers]:
        """The submodules that are checked out."""
        present = (path for path in self.submodules if (self.top / path / ".git").exists())
        return {path: Leftovers(self.top / path) for path in present}

    @cached_property
    def states(self) -> dict[str, str]:
        """Git's two letters for each path that is changed, untracked or ignored."""
        return self._git.uncommitted("--ignored=matching", "--ignore-submodules=dirty")

    @cached_property
    def _committed_folders(self) -> set[str]:
        listed = self._git.ask("ls-tree", "-r", "-d", "-z", "--name-only", "HEAD")
        return set(names(listed or ""))

    def _kind_of(self, path: str) -> str | None:
        name, place = PurePosixPath(path).name, self.top / path
        if name in file_kinds.CACHES:
            kind = CACHE
        elif file_kinds.is_installed(name) or is_environment(place):
            kind = DEPENDENCY
        elif os.path.exists(place / "CACHEDIR.TAG"):
            kind = CACHE
        else:
            return None
        return None if path in self._committed_folders else kind

    def tool_part(self, path: str) -> tuple[str, str] | None:
        """The dependency or cache that is `path`, or that holds it; and which of the two it is."""
        so_far = ""
        for name in path.rstrip("/").split("/"):
            so_far = f"{so_far}/{name}" if so_far else name
            if so_far not in self._kinds:
                self._kinds[so_far] = self._kind_of(so_far)
            if kind := self._kinds[so_far]:
                return so_far, kind
        return None

    def everywhere(self) -> Iterator[tuple[str, Leftovers]]:
        """This checkout and each submodule in it, with the way to each."""
        yield "", self
        for path, inner in self.inner.items():
            yield from ((f"{path}/{way}", found) for way, found in inner.everywhere())

    def dependencies(self) -> list[str]:
        parts = (
            (way, one.tool_part(path))
            for way, one in self.everywhere()
            for path, state in one.states.items()
            if state in (IGNORED, UNTRACKED)
        )
        return sorted({way + part[0] for way, part in parts if part and part[1] == DEPENDENCY})

    def _files_at(self, path: str) -> Iterator[str]:
        place = self.top / path
        if self.tool_part(path):
            return
        if place.is_dir() and not place.is_symlink() and place.name != ".git":
            for name in sorted(os.listdir(place)):
                yield from self._files_at(f"{path}/{name}")
        elif os.path.lexists(place):
            yield path

    def loose(self) -> dict[str, str]:
        """Each file that no commit has as it stands, and that no tool would make again.

        With git's two letters. A nested repository's `.git` counts as one file.
        """
        found = dict[str, str]()
        for way, one in self.everywhere():
            unopened = {path: UNTRACKED for path in one.submodules if path not in one.inner}
            for path, state in (one.states | unopened).items():
                if path not in one.inner:
                    found |= {way + file: state for file in one._files_at(path.rstrip("/"))}
        return found
