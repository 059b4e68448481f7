"""The branch that work lands on, its items, and what happens to the other branches meanwhile."""

import json
import shlex
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from gatework.config.project import Project
from gatework.features.loop import branches
from gatework.features.loop.repository import ALL_WORKTREES, Repository
from gatework.features.loop.worktree import Worktree
from gatework.git.command import GitError
from gatework.service.opening import open_at
from gatework.support import files, layout, prose
from gatework.support.errors import GateworkError, Refused
from gatework.support.sealed import Json
from gatework.work.item import CLOSING


class Target:
    def __init__(self, home: Project, name: str, warn: Callable[[str], None]) -> None:
        self.home, self.name, self.ref = home, name, f"refs/heads/{name}"
        self.git = Repository(home.root)
        if self.git.ask("check-ref-format", "--branch", name) != name:
            message = f"'{name[:80]}' cannot be the name of a branch."
            raise GateworkError("usage", message, "Give --into a name such as agents/tonight.")
        self._viewed = ""
        self._lock, self._warn = threading.RLock(), warn
        self._trusted: str | None = None  # during a run: where the loop has left the branch
        self._trust_file = branches.folder(home) / "trusted"  # the same, for after a kill

    @cached_property
    def _view(self) -> Worktree:
        return Worktree(self.home, "-target")  # No ID begins with a dash.

    @property
    def exists(self) -> bool:
        return self.git.commit_at(self.ref) is not None

    def tip(self) -> str:
        """During a run, only the loop moves the branch. Any other move has passed no gate."""
        with self._lock:
            if self._trusted is None:
                return self.git.run("rev-parse", "--verify", self.ref).strip()
            if (now := self.git.commit_at(self.ref)) == self._trusted:
                return self._trusted
            if now and self._checkout():  # A person works on it.
                self._warn(f"{self._moved(self._trusted, now)} Check that you did that.")
                self._trust(now)
            else:
                self._put_back(self.ref, self._trusted, now)
            return self._trusted

    def _moved(self, old: str, new: str | None, ref: str = "") -> str:
        how = f"moved from {old[:12]} to {new[:12]}" if new else "deleted"
        return f"{(ref or self.ref).removeprefix('refs/heads/')} was {how}, and not by the loop."

    def _put_back(self, ref: str, trusted: str, now: str | None) -> None:
        self.git.run("update-ref", "--create-reflog", "-m", "gatework loop: put back", ref, trusted)
        self._warn(f"{self._moved(trusted, now, ref)} It is put back.")

    def _trust(self, *commits: str) -> None:
        files.write(self._trust_file, json.dumps([self.ref, commits]), sync=False)
        self._trusted = commits[-1]

    def recover(self, agents_ended: float) -> None:
        """After a kill: undo what an agent did to that run's target. A later move is a person's."""
        if not self._trust_file.exists():
            return
        ref, trusted = json.loads(self._trust_file.read_bytes())
        now = self.git.commit_at(ref)
        logged = self.git.ask("log", "-g", "-1", "--date=unix", "--format=%gd", ref, "--") or ""
        moved_at = int(logged.rpartition("{")[2].rstrip("}") or 0)
        if now not in trusted and moved_at <= agents_ended and not self._checkout(ref):
            self._put_back(ref, trusted[-1], now)
        files.remove(self._trust_file)

    def _make(self) -> None:
        """The branch begins at HEAD if it is new."""
        if self.name not in (known := branches.targets(self.home)):
            files.write(branches.folder(self.home) / "targets", "\n".join([*known, self.name]))
        if not self.exists:
            self.git.run("update-ref", "--create-reflog", self.ref, "HEAD", "")

    @contextmanager
    def opened(self) -> Iterator[None]:
        """For the length of a run."""
        self._make()
        try:
            self._viewed = self.tip()
            self._trust(self._viewed)
            self._view.discard()
            self._view.make(self._viewed)
            yield
        finally:
            with self._lock:
                self._view.discard()
                self.tip()
                self._trusted = None
                files.remove(self._trust_file)

    @contextmanager
    def project(self) -> Iterator[Project]:
        """The project as the branch has it now, to be read and not changed."""
        with self._lock:
            self._view_tip()
            yield open_at(self._view.root)

    def _show(self, commit: str) -> None:
        if not self._view.is_whole:
            self._view.discard()
            self._view.make(commit)
        self._view.reset_to(commit, kept=[self.git.prefix + layout.STATE])

    def _view_tip(self) -> str:
        if (tip := self.tip()) != self._viewed or not self._view.is_whole:
            self._show(tip)
            self._viewed = tip
        return tip

    @contextmanager
    def scratch(self, commit: str) -> Iterator[Worktree]:
        """That commit, checked out where another can be put together. Be brief: others wait."""
        with self._lock:
            self._viewed = ""
            self._show(commit)
            yield self._view

    def merge(self, commit: str, label: str) -> None:
        """Take in what the person's branch, or the remote's copy of the target, has gained."""
        with self._lock:
            while not self.git.contains(self.tip(), commit):
                tip, self._viewed = self._view_tip(), ""
                message = f"Merge {label} into {self.name}"
                try:
                    self._view.git.run("merge", "--quiet", "--ff", "-m", message, commit)
                except GitError as error:
                    raise self._cannot_merge(label, error) from error
                self.move(tip, self._view.git.run("rev-parse", "HEAD").strip())

    def _is_in_history(self, landing: Json) -> bool:
        """Whether the person's branch has had the closing record of that landing."""
        record = f"{self.home.relative(self.home.archive)}/{landing['item']}/{CLOSING}"
        blob = self.git.ask("rev-parse", "--verify", "--quiet", f"{landing['commit']}:./{record}")
        span = f"{landing['commit']}..HEAD"
        return bool(blob and self.git.ask("log", "-1", f"--find-object={blob}", span, "--", record))

    def persons_commit(self) -> str:
        """HEAD, to be merged. After a squash or a rebase, git cannot tell which landings it has,
        and would merge them a second time. Then this is a commit on top of HEAD that says so."""
        unmerged = branches.unmerged(self.home, self.name)
        commits = [one["commit"] for one in takewhile(self._is_in_history, unmerged)]
        if not commits:
            return self.git.run("rev-parse", "HEAD").strip()
        said = branches.trailer({"state": branches.SQUASHED, "commits": commits})
        message = f"Note the landed work that was squashed or rebased\n\n{said}\n"
        parents = ("-p", "HEAD", "-p", commits[-1])
        return self.git.run("commit-tree", "HEAD^{tree}", *parents, stdin=message).strip()

    def _cannot_merge(self, label: str, error: GitError) -> GateworkError:
        conflicts = self._view.git.conflicts()
        why = f"they conflict in {prose.some(conflicts)}" if conflicts else error.message
        both = shlex.quote(self.name) + (f" and {label}" if "/" in label else "")
        return Refused(
            "conflict",
            f"{label} cannot be merged into {self.name}: {why}.",
            f"Merge {both} into your branch, settle the conflict, and run the loop again.",
        )

    def _checkout(self, ref: str = "") -> Path | None:
        """The person's checkout that is on the branch, if one is."""
        with ALL_WORKTREES:
            found = self.git.ask("for-each-ref", "--format=%(worktreepath)", ref or self.ref)
        is_persons = found and not Path(found).is_relative_to(branches.place(self.home))
        return Path(found) if found and is_persons and Path(found).is_dir() else None

    def move(self, old: str, new: str) -> bool:
        """Move the branch forward. False if it is no longer at `old`."""
        with self._lock:
            if self.tip() != old:
                return False
            self._trust(old, new)
            try:
                if checkout := self._checkout():  # Its files must move with it.
                    forward = ("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", new)
                    Repository(checkout).run(*forward)
                else:
                    self.git.run("update-ref", "-m", "gatework loop", self.ref, new, old)
            except GitError as error:
                self._trust(old)
                if self.tip() != old:
                    return False
                raise CannotMove(
                    "git",
                    f"{self.name} could not be moved: {prose.one_line(error.message)}",
                    "Commit or stash the changes in its checkout, and run the loop again.",
                ) from error
            self._trust(new)
        return True


class RemoteBase(Target):
    """With --pr: the remote's base branch as last fetched. No branch of this clone stands for it,
    so it gets nothing of the person's, and no agent can move it. `ref` is its commit."""

    def tip(self) -> str:
        return self.ref

    def merge(self, commit: str, label: str) -> None:
        with self._lock:
            self.ref = commit

    def _make(self) -> None:
        pass

    def _trust(self, *commits: str) -> None:
        pass


class CannotMove(Refused):
    """Nothing can land until a person has seen to it."""


# What happens to the other branches while an agent works. A worktree shares them all.


class BranchWatch:
    """The target looks after itself, and each job after its own branch."""

    def __init__(self, home: Project, target: Target, warn: Callable[[str], None]) -> None:
        self._home, self._target, self._warn = home, target, warn
        self._persons: dict[str, str] = {}  # by ref: its commit, as last seen
        self._resting: dict[str, str] = {}  # the same, for the work of items that no job has
        self._lock = threading.Lock()

    def _tips(self) -> dict[str, str]:
        listed = self._target.git.run(
            "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads"
        )
        return dict(line.split(" ") for line in listed.splitlines())

    def begin(self) -> None:
        tips, prefix = self._tips(), f"refs/heads/{branches.branch_prefix(self._home)}"
        tips.pop(self._target.ref, None)
        items = {prefix + name for name in branches.of_items(self._home)}
        self._resting = {ref: commit for ref, commit in tips.items() if ref in items}
        self._persons = {ref: commit for ref, commit in tips.items() if ref not in items}

    def taken(self, ref: str) -> None:
        with self._lock:
            self._resting.pop(ref, None)

    def laid_down(self, ref: str, commit: str) -> None:
        with self._lock:
            self._resting[ref] = commit

    def check(self, name: str) -> None:
        """After an attempt on that item. Parked work is put back; a person's branch is reported."""
        self._target.tip()
        git, during = self._target.git, f"while the agent of {name} was at work"
        with self._lock:
            tips = self._tips()
            for ref, old in self._resting.items():
                if tips.get(ref) != old and not (ref in tips and git.contains(ref, old)):
                    git.run("update-ref", "-m", "gatework loop: put back", ref, old)
                    self._warn(f"{_short(ref)} lost its work {during}. It is put back.")
            for ref, old in list(self._persons.items()):
                if (now := tips.get(ref)) is None:
                    self._warn(f"Your branch {_short(ref)}, at {old[:12]}, was deleted {during}.")
                    del self._persons[ref]
                elif now != old:
                    self._warn(
                        f"Your branch {_short(ref)} was moved from {old[:12]} to {now[:12]} "
                        f"{during}. If you did not move it, no gate has passed that."
                    )
                    self._persons[ref] = now


def _short(ref: str) -> str:
    return ref.removeprefix("refs/heads/")
