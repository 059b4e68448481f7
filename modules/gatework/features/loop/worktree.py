"""One of the loop's worktrees: making it, committing what is in it, and removing it."""

from __future__ import annotations

import contextlib
import shutil
from pathlib import Path

from gatework import agents
from gatework.config.project import Project
from gatework.features.loop.repository import ALL_WORKTREES, Repository, remove_dead_locks
from gatework.features.proof import copying
from gatework.features.proof.sides import is_left_by_tools
from gatework.git import tree
from gatework.git.command import GitError
from gatework.service import checkouts
from gatework.support import worktrees
from gatework.work import loop_branches

# Marks, kept in git's folder for the worktree, of how far something got before a kill.
CHECKED_OUT = "checked-out"
SET_UP = "set-up"
ON_TRIAL = "on-trial"  # it holds a trial merge, and all the work is safe on the branch
# What git keeps in that folder while one of its commands waits for a conflict to be settled.
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Worktree:
    def __init__(self, home: Project, name: str) -> None:
        self.home = home
        self.top = loop_branches.worktree_top(home, name)
        self.root = loop_branches.worktree_root(home, name)
        self.branch = loop_branches.branch_prefix(home) + name.lower()
        self.ref = f"refs/heads/{self.branch}"
        # Should its .git file go, git must not carry on in the person's checkout above it.
        self.git = Repository(self.top, GIT_CEILING_DIRECTORIES=str(self.top.parent))

    @property
    def as_home(self) -> Project:
        """The project in it, under the person's config: the one there may have been broken."""
        return Project(self.root, self.home.config_folder, self.home.config)

    def _mark_file(self, name: str) -> Path:
        return worktrees.git_folder(self.top) / f"gatework-{name}"

    def has(self, mark: str, about: str = "") -> bool:
        file = self._mark_file(mark)
        return file.exists() and file.read_text("utf-8") == about

    def mark(self, mark: str, about: str = "") -> None:
        self._mark_file(mark).write_text(about, "utf-8")

    def unmark(self, mark: str) -> None:
        self._mark_file(mark).unlink(missing_ok=True)

    def make(self, commit: str) -> None:
        """Afresh, on no branch."""
        self.remove()
        checkouts.ignore_worktrees(self.home)
        with ALL_WORKTREES:
            adding = ("worktree", "add", "--quiet", "--detach", "--no-checkout")
            Repository(self.home.root).run(*adding, str(self.top), commit)
        self.git.run("reset", "--quiet", "--hard")
        with contextlib.suppress(OSError):  # It saves checking the config again, if it is the same.
            (cache := self.as_home.state_path("cache")).mkdir(exist_ok=True)
            shutil.copy(self.home.state / "cache" / "config", cache)
        self.mark(CHECKED_OUT)

    def remove(self) -> None:
        """Also what a kill left of it. `git worktree prune` would touch the person's own."""
        entries = loop_branches.folder(self.home).parents[1] / "worktrees"
        with ALL_WORKTREES:
            for entry in entries.glob(f"{self.top.name}*"):
                link = entry / "gitdir"
                points_to = link.read_text("utf-8").strip() if link.exists() else ""
                is_half_made = not points_to and entry.name == self.top.name
                if is_half_made or (entry / points_to).resolve() == (self.top / ".git").resolve():
                    (entry / f"gatework-{CHECKED_OUT}").unlink(missing_ok=True)
                    copying.remove(entry)
        copying.remove(self.top)

    def remove_dead_locks(self) -> None:
        remove_dead_locks(worktrees.git_folder(self.top).glob("*.lock"))

    def unfinished_command(self) -> str | None:
        folder = worktrees.git_folder(self.top)
        return next((_UNFINISHED[name] for name in _UNFINISHED if (folder / name).exists()), None)

    def forget_unfinished_command(self) -> None:
        """One that an agent has left. Its files stay as they stand."""
        if command := self.unfinished_command():
            self.git.ask(command, "--quit")

    def go_to(self, commit: str) -> None:
        """Leave the branch. What is not committed is lost."""
        self.git.run("update-ref", "--no-deref", "HEAD", commit)
        self.git.run("reset", "--quiet", "--hard")

    def attach(self) -> None:
        """Be on the branch, with the files as they stand, wherever an agent has switched to."""
        self.git.run("symbolic-ref", "HEAD", self.ref)

    def end_trial(self) -> None:
        """Put back the files as the branch has them."""
        self.attach()
        self.git.run("reset", "--quiet", "--hard")
        self.git.run("clean", "--quiet", "-f", "-d")
        self.unmark(SET_UP)
        self.unmark(ON_TRIAL)

    def squash(self, commit: str) -> list[str]:
        """Add that commit's work to what is checked out. Returns the files that conflict."""
        try:
            self.git.run("merge", "--quiet", "--ff", "--squash", commit)
        except GitError:
            if not (conflicts := self.git.conflicts()):
                raise
            return conflicts
        return []

    def unsaved(self) -> list[str]:
        """The files that a commit would change. What tools and test runs left is no work."""
        project, prefix = self.as_home, Repository(self.root).prefix
        states = self.git.uncommitted()
        left_out = {prefix + agent.local_settings_file for agent in agents.every()}
        if any(prefix + path in states for path in tree.byproducts(project)):
            code = tree.read(project)
            counting = code.without(tree.byproducts(project))
            left_out.update(prefix + path for path in code.files.keys() - counting.keys())
        return [
            path
            for path, state in states.items()
            if state != "??" or not (path in left_out or path[-1] == "/" or is_left_by_tools(path))
        ]

    def commit(self, message: str, *, even_if_empty: bool = False) -> str:
        """Commit the files as they stand, with no hooks. Returns the commit that is checked out."""
        paths, parent = self.unsaved(), self.git.run("rev-parse", "HEAD").strip()
        if not paths and not even_if_empty:
            return parent
        adding = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        self.git.run(*adding, stdin="".join(f"{path}\0" for path in paths))
        files = self.git.run("write-tree").strip()
        made = self.git.run("commit-tree", files, "-p", parent, stdin=f"{message}\n").strip()
        self.git.run("update-ref", "-m", "commit: by the loop", "HEAD", made, parent)
        return made
