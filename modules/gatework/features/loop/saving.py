"""Committing what is in an item's worktree: all of the work, and nothing that the loop added."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from gatework.features.loop.provided import Copied, Provided
from gatework.features.loop.repository import Repository
from gatework.features.loop.worktree import Worktree, local_settings
from gatework.git import tree
from gatework.git.command import names
from gatework.running import submodules
from gatework.running.leftovers import DEPENDENCY, IGNORED, UNTRACKED, Leftovers

_LARGEST_SEARCHED = 64 * 1024**2  # bytes; a larger file is searched only once it is staged


class _Entry(NamedTuple):
    """One file of git's raw diff."""

    old: str  # mode and blob ID
    mode: str
    blob: str
    is_added: bool
    path: str


def _entries(raw: str) -> Iterator[_Entry]:
    fields = iter(names(raw))
    for about, path in zip(fields, fields, strict=True):
        old_mode, mode, old_blob, blob, status = about.lstrip(":").split()
        yield _Entry(f"{old_mode} {old_blob}", mode, blob, status == "A", path)


class Contents:
    """One look at a worktree."""

    def __init__(self, worktree: Worktree, copied: Copied) -> None:
        self._secrets = copied.secrets
        self.worktree, self.git, self.top = worktree, worktree.git, worktree.top
        self.files = Leftovers(self.top)
        provided = Provided.of(self.top)
        # A worktree that was made again has forgotten what was copied into it.
        private = [*provided.copied, *copied.paths, *local_settings(worktree.home)]
        self.provided = provided._replace(copied=private)

    def _made_by_gates(self, paths: set[str]) -> set[str]:
        """Those that a gate's run made, and that nothing has changed since."""
        project, prefix = self.worktree.as_home, Repository(self.worktree.root).prefix
        known = tree.byproducts(project)
        if paths.isdisjoint(prefix + path for path in known):
            return set()
        code = tree.read(project)
        return {prefix + path for path in code.files.keys() - code.without(known).keys()}

    def unsaved(self) -> list[str]:
        """The files that a commit would change."""
        return [path for path in self._changed if not self._gives_away(path)]

    def with_secrets(self) -> dict[str, str]:
        """The work's files that no commit may hold, each with what it gives away."""
        return {path: what for path in sorted(self._changed) if (what := self._gives_away(path))}

    def exposed(self) -> list[str]:
        """The copied files that git no longer ignores."""
        return [path for path in self.provided.ignored if self.files.states.get(path) == UNTRACKED]

    @cached_property
    def _changed(self) -> list[str]:
        states = self.files.states
        new = {path for path, state in states.items() if state == UNTRACKED and path[-1] != "/"}
        new = {path for path in new if not self.files.tool_part(path)}
        new -= self._made_by_gates(new)
        changed = (path for path, state in states.items() if state not in (UNTRACKED, IGNORED))
        held_back = set(submodules.with_own_commits(self.worktree.home.top, self.files))
        held_back.update(self.files.submodules if self.provided.has_moved else ())
        paths = (*new, *(path for path in changed if path not in held_back))
        is_own = self.provided.is_private
        return [p for p in paths if states[p][0] not in "?A" or not is_own(self.top, p)]

    def _gives_away(self, path: str) -> str | None:
        file, twins = self.top / path, self.provided.contents
        if not (twins or self._secrets) or file.is_symlink() or not file.is_file():
            return None
        size = file.stat().st_size
        if size in twins.values() and self.git.ask("hash-object", "--", path) in twins:
            return "all of a file"
        is_searched = self._secrets and size < _LARGEST_SEARCHED
        name = is_searched and self._secret_in(file.read_bytes().decode("utf-8", "replace"))
        return f"the value of {name}" if name else None

    def _secret_in(self, text: str) -> str | None:
        return next((name for secret, name in self._secrets.items() if secret in text), None)

    def stranded(self) -> list[str]:
        """The repositories inside this one that hold work. No commit of this one can hold that."""
        places = [
            p for p, state in self.files.states.items() if state == UNTRACKED and p[-1] == "/"
        ]
        places += (f"{path}/" for path in self.files.submodules)
        if not places:
            return []
        work = {path for path, state in self.worktree.loose().items() if state != IGNORED}
        work -= self._made_by_gates(work)
        work.update(  # `loose` has no file that is gone.
            way + path
            for way, inner in self.files.everywhere()
            for path, state in inner.states.items()
            if way and "D" in state
        )
        found = {place[:-1] for place in places if any(path.startswith(place) for path in work)}
        return sorted({*found, *submodules.with_own_commits(self.worktree.home.top, self.files)})

    def left_out(self) -> list[str]:
        """What the work may lean on, though no commit will hold it."""
        return sorted(self.worktree.loose().keys() - set(self.unsaved()))

    def barred(self, raw_diff: str) -> list[_Entry]:
        """What no commit of the loop may hold, even if an agent has added it."""
        entries, telling = list(_entries(raw_diff)), set(self.provided.contents)
        if self._secrets:
            mark = os.urandom(16).hex()
            blobs = "".join(f"{blob}\n" for blob in {one.blob for one in entries})
            texts = self.git.run("cat-file", f"--batch={mark}%(objectname)", stdin=blobs).split(
                mark
            )
            telling.update(text.partition("\n")[0] for text in texts if self._secret_in(text))
        return [one for one in entries if one.blob in telling or self._is_no_work(one)]

    def _is_no_work(self, entry: _Entry) -> bool:
        if not entry.is_added:
            return False
        if entry.mode == tree.SUBMODULE:
            listed = self.git.ask("config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$")
            return f"\n{entry.path}\0" not in (listed or "")
        part = self.files.tool_part(entry.path) if (self.top / entry.path).exists() else None
        is_installed = part is not None and part[1] == DEPENDENCY and "/" not in part[0]
        return is_installed or self.provided.is_private(self.top, entry.path)


def show_hidden_changes(worktree: Worktree) -> None:
    """Git does not look at a file that is marked assume-unchanged or skip-worktree."""
    listed = worktree.git.run("ls-files", "-v", "-z")
    marked = re.findall(r"(?:^|\0)[a-zS] ([^\0]*)", listed)
    if present := "".join(f"{path}\0" for path in marked if os.path.lexists(worktree.top / path)):
        for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
            worktree.git.run("update-index", flag, "-z", "--stdin", stdin=present)


def commit(contents: Contents, base: str, message: str, *, even_if_empty: bool = False) -> str:
    """Commit the files as they stand, with no hooks. Returns the commit that is checked out.

    If the branch has held something barred since `base`, this one commit replaces those.
    """
    git = contents.git
    parent = head = git.run("rev-parse", "HEAD").strip()
    history = git.run("rev-list", f"{base}..{head}")
    raw = ("--raw", "-r", "-z", "--no-renames", "--no-abbrev")
    earlier = git.run("diff-tree", *raw, "--stdin", "--no-commit-id", "-m", stdin=history)
    if contents.barred(earlier):
        parent = base
    paths = contents.unsaved()
    if not paths and not even_if_empty and parent == head:
        return head
    git.stage(paths)
    staged = git.run("diff-index", "--cached", *raw, base)
    if barred := "".join(f"{one.old}\t{one.path}\0" for one in contents.barred(staged)):
        git.run("update-index", "-z", "--index-info", stdin=barred)
    made = git.commit_index(parent, message)
    git.run("update-ref", "-m", "commit: by the loop", "HEAD", made, head)
    return made
