"""The files before and after a change."""

import contextlib
from functools import cached_property

from gatework.config.project import Project
from gatework.git import file_kinds, inline_tests, tree, uncommitted
from gatework.git.change import Change
from gatework.git.command import Git
from gatework.support import files
from gatework.support.errors import BadFile

OLD, NEW = "old", "new"


def _text_now(project: Project, path: str) -> str:
    with contextlib.suppress(BadFile):
        return files.read_text(project.root / path, path)
    return ""


def may_touch_inline_tests(project: Project, change: Change) -> bool:
    """A quick look at the changed files, as they are and as they were."""
    paths = [path for path in change.own if inline_tests.can_be_in(path) and "\n" not in path]
    if not paths or any(inline_tests.may_be_in(_text_now(project, path)) for path in paths):
        return bool(paths)
    blobs = [entry.split()[1] for entry in map(change.before.get, paths) if entry]
    blobs += (f"{change.base}:./{path}" for path in paths if path not in change.before)
    asked = "".join(f"{blob}\n" for blob in blobs)
    git = uncommitted.git_of(project, ()) if change.before else Git(project.root)
    return inline_tests.may_be_in(git.run("cat-file", "--batch", stdin=asked))


class Versions:
    """The old tree is today's, with the change's own files put back."""

    def __init__(self, project: Project, code: tree.Tree, change: Change) -> None:
        self.project, self.change, self.base = project, change, change.base
        self._nested = code.nested
        self._parsed: dict[str, dict[str, inline_tests.Source]] = {}  # by path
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
        return _text_now(self.project, path)

    def is_unreadable(self, path: str) -> bool:
        """Whether it is there today, and too large or no text."""
        file = self.project.root / path
        return file.is_file() and file.stat().st_size > 0 and not self.text(path, NEW)

    def sources(self, path: str) -> dict[str, inline_tests.Source]:
        """Both versions of a file that has or had tests inside it. Empty for any other."""
        if path not in self._parsed:
            self._parsed[path] = self._parse(path)
        return self._parsed[path]

    def _parse(self, path: str) -> dict[str, inline_tests.Source]:
        if not inline_tests.can_be_in(path) or file_kinds.is_generated(path):
            return {}
        texts = {version: self.text(path, version) for version in (OLD, NEW)}
        if self.is_unreadable(path) or not any(map(inline_tests.may_be_in, texts.values())):
            return {}
        old, new = (inline_tests.read(path, texts[version]) for version in (OLD, NEW))
        return {OLD: old, NEW: new} if old and new else {}
