"""The branch that work lands on, and the items as that branch has them."""

from __future__ import annotations

import shlex
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from gatework.config.project import Project
from gatework.features.loop.repository import ALL_WORKTREES, Repository
from gatework.features.loop.worktree import Worktree
from gatework.git.command import GitError
from gatework.service.opening import open_at
from gatework.support import files, prose
from gatework.support.errors import GateworkError, Refused
from gatework.support.sealed import Json
from gatework.work import loop_branches
from gatework.work.item import CLOSING


class Target:
    def __init__(self, home: Project, name: str) -> None:
        self.home, self.name, self.ref = home, name, f"refs/heads/{name}"
        self.git = Repository(home.root)
        if self.git.ask("check-ref-format", "--branch", name) != name:
            message = f"'{name[:80]}' cannot be the name of a branch."
            raise GateworkError("usage", message, "Give --into a name such as agents/tonight.")
        self._view = Worktree(home, "-target")  # No ID begins with a dash.
        self._viewed = ""
        self._lock = threading.RLock()

    @property
    def exists(self) -> bool:
        return self.git.commit_at(self.ref) is not None

    def tip(self) -> str:
        return self.git.run("rev-parse", "--verify", self.ref).strip()

    @contextmanager
    def opened(self) -> Iterator[None]:
        """For the length of a run. The branch begins at HEAD if it is new."""
        if self.name not in (known := loop_branches.targets(self.home)):
            files.write(loop_branches.folder(self.home) / "targets", "\n".join([*known, self.name]))
        if not self.exists:
            self.git.run("update-ref", self.ref, "HEAD", "")
        try:
            self._viewed = self.tip()
            self._view.make(self._viewed)
            yield
        finally:
            with self._lock:
                self._view.remove()

    @contextmanager
    def project(self) -> Iterator[Project]:
        """The project as the branch has it now, to be read and not changed."""
        with self._lock:
            self._view_tip()
            yield open_at(self._view.root)

    def _view_tip(self) -> str:
        if (tip := self.tip()) != self._viewed:
            self._view.go_to(tip)
            self._viewed = tip
        return tip

    def merge(self, commit: str, label: str) -> None:
        """Take in what the person's branch, or the remote's copy of the target, has gained."""
        with self._lock:
            while not self.git.contains(self.ref, commit):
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
        unmerged = loop_branches.unmerged(self.home, self.name)
        commits = [one["commit"] for one in takewhile(self._is_in_history, unmerged)]
        if not commits:
            return self.git.run("rev-parse", "HEAD").strip()
        said = loop_branches.trailer({"state": loop_branches.SQUASHED, "commits": commits})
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

    def _checkout(self) -> Path | None:
        """The checkout that is on the branch, if one is."""
        with ALL_WORKTREES:
            found = self.git.ask("for-each-ref", "--format=%(worktreepath)", self.ref)
        return Path(found) if found and Path(found).is_dir() else None

    def move(self, old: str, new: str) -> bool:
        """Move the branch forward. False if it is no longer at `old`."""
        with self._lock:
            try:
                if checkout := self._checkout():  # Its files must move with it.
                    Repository(checkout).run("merge", "--quiet", "--ff-only", new)
                else:
                    self.git.run("update-ref", "-m", "gatework loop", self.ref, new, old)
            except GitError as error:
                if self.tip() != old:
                    return False
                raise CannotMove(
                    "git",
                    f"{self.name} could not be moved: {prose.one_line(error.message)}",
                    "Commit or stash the changes in its checkout, and run the loop again.",
                ) from error
        return True


class CannotMove(Refused):
    """Nothing can land until a person has seen to it."""
