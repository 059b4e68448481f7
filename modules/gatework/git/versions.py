"""The files before and after a change."""

import contextlib
from functools import cached_property

from gatework.config.project import Project
from gatework.git import file_kinds, tree, uncommitted
from gatework.git.change import Change
from gatework.git.command import Git
from gatework.support import files
from gatework.support.errors import BadFile

OLD, NEW = "old", "new"


class Versions:
    """The old tree is today's, with the change's own files put back."""

    def __init__(self, project: Project, code: tree.Tree, change: Change) -> None:
        self.project, self.change, self.base = project, change, change.base
        self._nested = code.nested
        strays = {path for path in code.untracked if file_kinds.is_left_by_tools(path)}
        present = code.without(tree.byproducts(project))
        new = {path: blob for path, blob in present.items() if path not in strays}
        self._committed = tree.at(Git(project.root), change.base)
        known = {**self._committed, **change.before}
        at_base = {path: blob for path, blob in known.items() if blob}
        self.paths = sorted(  # those that really differ
            path
            for path in set(change.own) - strays
            if at_base.get(path) != new.get(path)
            and not at_base.get(path, "").startswith(tree.SUBMODULE)
        )
        self.files = {NEW: new, OLD: self._put_back(new, at_base)}

    def _put_back(self, now: tree.Files, old: tree.Files) -> tree.Files:
        changed = set(self.paths)
        kept = {path: blob for path, blob in now.items() if path not in changed}
        return kept | {path: old[path] for path in changed if path in old}

    def old_form_of(self, now: tree.Files) -> tree.Files:
        """Another list of today's files, as it would have been before the change."""
        return self._put_back(now, self.files[OLD])

    @property
    def paths_beyond_commit(self) -> list[str]:
        """Its paths, but for those where it only undoes what no commit ever held."""
        return [p for p in self.paths if self._committed.get(p) != self.files[NEW].get(p)]

    @property
    def nested_paths(self) -> list[str]:
        """The changed files in repositories inside this one, which cannot be put back."""
        return sorted(set(self.change.every_path) - set(self.change.own))

    @cached_property
    def git(self) -> Git:
        """One that has the old files' content."""
        if self.change.before:
            return uncommitted.git_of(self.project, self._nested)
        return Git(self.project.root)

    def text(self, path: str, version: str) -> str:
        """A file's text; empty if it is absent or no text."""
        blob = self.files[version].get(path)
        if blob is None:
            return ""
        if blob != self.files[NEW].get(path):
            return self.git.run("cat-file", "blob", blob.split()[1])
        with contextlib.suppress(BadFile):
            return files.read_text(self.project.root / path, path)
        return ""
