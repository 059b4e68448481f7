"""One of the loop's worktrees: making it, moving it to a commit, and removing it with no loss."""

import contextlib
import re
import shutil
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gatework import agents, migrations
from gatework.config.project import Project
from gatework.features.loop import branches
from gatework.features.loop.provided import Provided, Spares
from gatework.features.loop.repository import ALL_WORKTREES, Repository, remove_dead_locks
from gatework.git.command import GitError
from gatework.running import copying, submodules
from gatework.running.leftovers import Leftovers
from gatework.support import files, locks, prose, worktrees

# What git keeps in its folder while one of its commands waits for a conflict to be settled.
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class SetAside(NamedTuple):
    """Files that were in no commit, and so were moved and not deleted."""

    folder: str
    files: list[str]

    def __str__(self) -> str:
        return f"{prose.some(self.files, 10)}: in no commit, so set aside in {self.folder}"


def as_pattern(path: str) -> str:
    """The line of a .gitignore that matches just that path."""
    return "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path).replace("\n", "?")


class Worktree:
    def __init__(self, home: Project, name: str) -> None:
        self.home, self.name = home, name.lower()
        self.top = branches.worktree_top(home, name)
        self.root = branches.worktree_root(home, name)
        # For what belongs to it, and must not be in it.
        self.beside = branches.place(home) / "beside" / self.name
        self.branch = branches.item_branch(home, name)
        self.ref = f"refs/heads/{self.branch}"
        # Should its .git file go, git must not carry on in a repository above it.
        self.git = Repository(self.top, GIT_CEILING_DIRECTORIES=str(self.top.parent))
        self.set_aside: list[SetAside] = []

    @property
    def as_home(self) -> Project:
        """The project in it, under the person's config: the one there may have been broken."""
        return Project(self.root, self.home.config_folder, self.home.config)

    @property
    def is_whole(self) -> bool:
        """Whether it was made to the end, and is still a worktree of this clone."""
        return (worktrees.git_folder(self.top) / branches.WHOLE).exists()

    def make(self, commit: str) -> None:
        """Afresh, on no branch."""
        self.remove()
        files.write(unfinished := self.beside / "unfinished", "", sync=False)
        with ALL_WORKTREES:
            adding = ("worktree", "add", "--quiet", "--detach", "--no-checkout")
            Repository(self.home.root).run(*adding, str(self.top), commit)
        self.git.run("reset", "--quiet", "--hard")
        self.take_config_cache()
        (worktrees.git_folder(self.top) / branches.WHOLE).touch()
        unfinished.unlink()

    def take_config_cache(self) -> None:
        """It saves checking the config again, if that is the same."""
        with contextlib.suppress(OSError):
            (cache := self.as_home.state_path("cache")).mkdir(exist_ok=True)
            shutil.copy(self.home.state / "cache" / "config", cache)

    def loose(self) -> dict[str, str]:
        """The files that exist nowhere else, each with git's two letters for it."""
        provided = Provided.of(self.top)
        found = Leftovers(self.top).loose()
        return {p: state for p, state in found.items() if not provided.is_as_provided(self.top, p)}

    def put_aside(self, paths: Iterable[str]) -> None:
        if not (paths := sorted(paths)):
            return
        folder = _new_shelf(self.home, self.name)
        self.set_aside.append(SetAside(str(folder), paths))
        for path in paths:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.top / path, folder / path)

    def remove(self, spares: Spares | None = None) -> None:
        """What is in no commit is set aside first. If git cannot tell what that is, all of it."""
        try:
            unsaved = self._only_here() if self.is_whole else None
        except GitError:
            unsaved = None
        if unsaved is None and self.top.is_dir() and not (self.beside / "unfinished").exists():
            unsaved = [path.name for path in self.top.iterdir()]
        self.put_aside(unsaved or ())
        self.discard(spares)

    def _only_here(self) -> list[str]:
        own_commits = list(submodules.with_own_commits(self.home.top, Leftovers(self.top)))
        inside = tuple(f"{path}/" for path in own_commits)
        return [*own_commits, *(path for path in self.loose() if not path.startswith(inside))]

    def discard(self, spares: Spares | None = None) -> None:
        """Also what a kill left of it. `git worktree prune` would touch the person's own."""
        files.write(self.beside / "unfinished", "", sync=False)
        entries = branches.folder(self.home).parents[1] / "worktrees"
        with ALL_WORKTREES:
            for entry in entries.glob(f"{self.top.name}*"):
                link = entry / "gitdir"
                points_to = link.read_text("utf-8").strip() if link.exists() else ""
                is_half_made = not points_to and entry.name == self.top.name
                if is_half_made or (entry / points_to).resolve() == (self.top / ".git").resolve():
                    (entry / branches.WHOLE).unlink(missing_ok=True)
                    copying.remove(entry)
        if spares:
            spares.take_from(self.top)
        copying.remove(self.top)
        copying.remove(self.beside)

    def remove_dead_locks(self) -> None:
        remove_dead_locks(worktrees.git_folder(self.top).glob("*.lock"))

    def unfinished_command(self) -> str | None:
        folder = worktrees.git_folder(self.top)
        return next((_UNFINISHED[name] for name in _UNFINISHED if (folder / name).exists()), None)

    def forget_unfinished_command(self) -> None:
        """One that an agent has left. Its files stay as they stand."""
        if command := self.unfinished_command():
            self.git.ask(command, "--quit")

    def reset_to(self, commit: str, kept: Iterable[str] = ()) -> None:
        """Only for a worktree in which nobody works: all that is not in the commit is lost."""
        self.git.run("update-ref", "--no-deref", "HEAD", commit)
        self.git.run("reset", "--quiet", "--hard")
        self.git.run("clean", "-qffdx", *(f"--exclude={as_pattern(path)}" for path in kept))

    def attach(self) -> None:
        """Be on the branch, with the files as they stand, wherever an agent has switched to."""
        files.remove(self.beside / "unfinished")  # From here on it may hold work.
        self.git.run("symbolic-ref", "HEAD", self.ref)

    def move_to(self, commit: str) -> None:
        """Move the branch and its files. A loose file that is in the way is set aside."""
        changing = self.git.changed("HEAD", commit)
        places = {str(folder) for path in changing for folder in (path, *Path(path).parents)}
        below = tuple(f"{path}/" for path in changing)
        before = Leftovers(self.top)
        loose = before.loose()
        self.put_aside(path for path in loose if path in places or path.startswith(below))
        Provided.of(self.top)._replace(has_moved=True).save(self.top)
        self.git.run("checkout", "--quiet", "-B", self.branch, commit)
        gone = before.inner.keys() - Leftovers(self.top).submodules.keys()
        self.put_aside(path for path in gone if not self.git.ask("ls-files", "--", path))

    def squash(self, commit: str) -> list[str]:
        """Add that commit's work to what is checked out. Returns the files that conflict."""
        try:
            self.git.run("merge", "--quiet", "--ff", "--squash", commit)
        except GitError:
            if not (conflicts := self.git.conflicts()):
                raise
            return conflicts
        return []


def gather(home: Project) -> list[str]:
    """Put each worktree in its place, and have git know it there. Says which have moved."""
    place, old_ones = branches.place(home), branches.misplaced_worktrees(home)
    for old in old_ones:
        branches.keep_place(home)
        if (place / old.name).exists():  # A move between two disks was cut off.
            shutil.move(place / old.name, _new_shelf(home, old.name))
        migrations.move_worktree(old, place / old.name)
    for top in place.glob(branches.worktree_name("*")):
        back = worktrees.git_folder(top) / "gitdir"
        if not (back.exists() and Path(back.read_text("utf-8").strip()) == top / ".git"):
            Repository(home.root).ask("worktree", "repair", str(top))  # Or the clone has moved.
    return [f"A worktree of the loop has moved to {place / old.name}." for old in old_ones]


def _new_shelf(home: Project, name: str) -> Path:
    (shelves := branches.place(home) / "set-aside").mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{name}-{time.strftime('%Y%m%d')}-", dir=shelves))


def local_settings(home: Project) -> list[str]:
    """Where each agent keeps a person's own settings, from the top of the checkout."""
    prefix = Repository(home.root).prefix
    return sorted({prefix + a.local_settings_file for a in agents.every() if a.local_settings_file})


def move_misplaced(home: Project) -> list[str]:
    """For `upgrade`. Returns a line for each worktree that has moved."""
    if not branches.misplaced_worktrees(home):
        return []
    with locks.locked(branches.lock(home), timeout=0.5):
        return gather(home)
