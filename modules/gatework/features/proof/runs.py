"""The runs of one proof. Each is stored as it ends, so that a later call goes on from there."""

import math
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import NamedTuple

from gatework.checks.context import Busy
from gatework.features.proof.change import Comparison, Mix
from gatework.git import tree
from gatework.running import result_store, scratch
from gatework.running.result_store import Job, Suite
from gatework.running.results import RunResult
from gatework.running.scratch import Scratch
from gatework.running.suites import Tests
from gatework.support.hashing import fingerprint


class OutOfTime(Exception):
    """The caller can wait no longer. The runs so far are stored."""


class Limits(NamedTuple):
    timeout: float = 1800  # for one run
    deadline: float = math.inf  # by time.monotonic; no further run starts that would pass it
    hard: bool = False  # end a run at the deadline, and do not insist on making one
    busy: Busy = nullcontext
    is_outdated: Callable[[], bool] = bool  # whether the code, which the copy is made from, changed
    since: float = 0  # no run that ended before this time is used


class Variation(NamedTuple):
    """How a run differs from the plain run of its mix."""

    purpose: str
    files: dict[str, str] = {}  # noqa: RUF012 - written over the copy's; never changed
    only: Sequence[str] = ()
    attempt: int = 0


class Runs:
    def __init__(self, change: Comparison, limits: Limits, cleanup: ExitStack) -> None:
        """`cleanup` removes the scratch copy, if one is needed."""
        self.change, self.limits, self._cleanup = change, limits, cleanup
        self._scratch: Scratch | None = None
        self._known: dict[str, RunResult] = {}
        self._longest: float | None = None  # of the runs that this call made
        self._digests: dict[Mix, str] = {}
        self._room = scratch.room()

    def _job(self, mix: Mix, trial: Variation) -> Job:
        command = self.change.commands[mix.tests]
        # A run from another virtual environment, or on a fuller disk, says nothing about this one.
        setting = [self.change.report, list(map(shutil.which, command.split())), self._room]
        about = fingerprint([setting, trial.files, trial.only, trial.attempt])
        suite = Suite(self.change.report or "", self.change.project.config.settings.quarantine)
        job = Job(command, about=about, since=self.limits.since, in_workspace=True)
        return job._replace(cwd=self.change.cwd, suite=suite)

    def of(self, mix: Mix, trial: Variation | None = None, timeout: float = math.inf) -> RunResult:
        """Two mixes that come to the same files share one run."""
        project, trial = self.change.project, trial or Variation("")
        if mix not in self._digests:
            self._digests[mix] = tree.digest(self.change.files_of(mix))
        job, digest = self._job(mix, trial), self._digests[mix]
        if (key := job.key + digest) not in self._known:
            if (result := result_store.find(project, job, digest)) is None:
                result = self._make(mix, trial, min(timeout, self.limits.timeout))
                result_store.add(project, job, result := result._replace(digest=digest))
            self._known[key] = result
        return self._known[key]

    def _checkpoint(self) -> None:
        if self.limits.hard and time.monotonic() > self.limits.deadline:
            raise OutOfTime

    def _make(self, mix: Mix, trial: Variation, timeout: float) -> RunResult:
        def run_tests(job: Job, root: Path) -> RunResult:
            tests = Tests(job, root, self.change.files_of(mix))
            return tests.named(trial.only) if trial.only else tests.whole()

        limits = self.limits
        self._checkpoint()  # Even the set-up runs the project's Python.
        # The first run of a call is always made, or a slow suite would never be proved.
        if self._longest is not None and time.monotonic() + self._longest > limits.deadline:
            raise OutOfTime
        if self._scratch is None:
            with limits.busy("the set-up of a scratch copy"):
                making = scratch.made(self.change, self.change.commands.values(), self._checkpoint)
                self._scratch = self._cleanup.enter_context(making)
        with limits.busy(trial.purpose or str(mix)):
            self._scratch.arrange(self.change.put_back(mix), self.change.blended(mix) | trial.files)
            if limits.is_outdated():
                raise OutOfTime
            if limits.hard:
                timeout = min(timeout, max(0, limits.deadline - time.monotonic()))
            job = self._job(mix, trial)._replace(timeout=timeout)
            run = self._scratch.run(job, self.change.code, run_tests)
        if run.exit_code is None:
            self._checkpoint()
        self._longest = max(self._longest or 0, run.seconds)
        return run
