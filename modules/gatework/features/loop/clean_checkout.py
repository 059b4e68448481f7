"""Running command gates on a commit and nothing else. No agent has ever worked in this checkout."""

import filecmp
import os
from collections.abc import Callable
from pathlib import Path

from gatework.checks import Context, Mode
from gatework.checks.context import Busy
from gatework.config.project import Project
from gatework.engine import gates
from gatework.engine.gates import GateReport
from gatework.features.loop import rechecking
from gatework.features.loop.outcomes import LOOP, CannotSetUp
from gatework.features.loop.provided import Copied, Spares
from gatework.features.loop.setting_up import SetUp
from gatework.features.loop.worktree import Worktree
from gatework.git import change
from gatework.running.workspace import Origin
from gatework.service.opening import open_at
from gatework.work import store

_FIX = (
    "Install what is missing in your checkout, start the loop in a shell where the gates run, "
    "or set loop.setup or loop.copy."
)


class CleanCheckout:
    """Hold the merge queue to use it."""

    def __init__(
        self, home: Project, origin: Origin, copied: Copied, stop: Callable[[], bool]
    ) -> None:
        self._worktree = Worktree(home, "-clean")  # No ID begins with a dash.
        self._copied = copied
        self._origin, self._stop, self._is_made = origin, stop, False

    def remove(self, spares: Spares) -> None:
        self._worktree.discard(spares)

    def _at(self, commit: str, name: str, busy: Busy) -> Context:
        """The item at that commit. Nothing is left of the last one, not even a stored result."""
        worktree = self._worktree
        if self._is_made and worktree.is_whole:
            worktree.reset_to(commit, kept=self._origin.dependencies)
            worktree.take_config_cache()
        else:
            worktree.discard()
            worktree.make(commit)
            self._is_made = True
        SetUp(worktree, self._origin, self._copied, self._stop).afresh()
        ctx = gates.context(store.find(open_at(worktree.root), name), LOOP, Mode.CHECK)
        ctx.busy = busy
        return ctx

    def recheck(self, commit: str, name: str, busy: Busy) -> GateReport:
        """The command gates of an item that is closed in that commit. Raises CannotSetUp."""
        ctx = self._at(commit, name, busy)
        ctx.given_change = change.of_branch(ctx.project, f"{commit}^")
        return rechecking.commands_again(ctx)

    def has(self, path: str) -> bool:
        """Whether the last run there had the file, or made it."""
        return os.path.lexists(self._worktree.top / path)

    def has_same(self, path: str, top: Path) -> bool:
        """Whether it had just what the checkout at `top` has."""
        files = (self._worktree.top / path, top / path)
        return all(map(Path.is_file, files)) and filecmp.cmp(*files, shallow=False)

    def try_gates(self, commit: str, name: str, busy: Busy, names: list[str]) -> GateReport:
        """Before any work on the item. Raises CannotSetUp if one of them cannot run at all."""
        ctx = self._at(commit, name, busy)
        ctx.given_change = change.of_branch(ctx.project, commit)
        report = rechecking.commands_alone(ctx, names)
        for line in report.lines:
            if line.blocking and line.found.could_not_start:
                cause, said = f"{line.name}: {line.found.summary}", line.found.shown
                raise CannotSetUp(cause, _FIX, said, " ".join(said[-2:]))
        return report
