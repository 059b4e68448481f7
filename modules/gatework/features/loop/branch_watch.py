"""What happens to the other branches while an agent works. A worktree shares them all."""

from __future__ import annotations

import threading
from collections.abc import Callable

from gatework.config.project import Project
from gatework.features.loop import branches
from gatework.features.loop.target import Target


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
        del tips[self._target.ref]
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
