"""The runs of one proof. Each is stored as it ends, so that a later call goes on from there."""

import math
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gatework.checks.context import Busy
from gatework.features.proof.change import NOW, Comparison, Mix
from gatework.git import tree
from gatework.running import activity, result_store, scratch
from gatework.running.result_store import Job, Suite
from gatework.running.results import RunResult
from gatework.running.scratch import Scratch
from gatework.running.suites import Choice, Tests
from gatework.support.hashing import fingerprint


class OutOfTime(Exception):
    """The caller can wait no longer. The runs so far are stored."""


class Limits(NamedTuple):
    timeout: float = 1800  # for one run
    deadline: float = math.inf  # by time.monotonic; no further run starts that would pass it
    stop: Callable[[], bool] = bool  # once it is true, a run ends and gives no result
    is_thorough: bool = False  # run the whole suite on the old code before saying `unproven`
    needs_proof: bool = False  # `unproven` is said even where no behaviour was added
    mutate_seconds: float = 0  # for breaking the changed lines; none unless it was asked for
    busy: Busy = nullcontext
    is_outdated: Callable[[], bool] = bool  # whether the code, which the copy is made from, changed
    since: float = 0  # no run that ended before this time is used


class Variation(NamedTuple):
    """How a run differs from the plain run of its mix."""

    purpose: str
    files: dict[str, str] = {}  # noqa: RUF012 - written over the copy's; never changed
    only: Choice | None = None
    attempt: int = 0


_PLAIN = Variation("")


class Runs:
    def __init__(self, change: Comparison, limits: Limits, cleanup: ExitStack) -> None:
        """`cleanup` removes the scratch copy, if one is needed."""
        self.change, self.limits, self._cleanup = change, limits, cleanup
        self._scratch: Scratch | None = None
        self._known: dict[str, RunResult] = {}
        self._longest: float | None = None  # of the runs that this call made
        self._digests: dict[Mix, str] = {}
        self._room, self._import_roots = scratch.room(), scratch.import_roots(change, change.code)
        self.files: Sequence[str] = ()  # if given, it is as if the suite had no others
        self.may_borrow = True

    @cached_property
    def _in_checkout(self) -> RunResult | None:
        """The whole run of today's code that a gate has made."""
        change, project = self.change, self.change.project
        job = self.job(NOW)._replace(about="", in_workspace=False)
        found = result_store.find_whatever_its_paths(project, job, change.checkout)
        if found is None or found.stopped_early:
            return None
        if not (found.passed or (found.said_no and not found.has_unnamed_failure)):
            return None
        tests = {t.replace(f"{project.root}/", ""): outcome for t, outcome in found.tests.items()}
        return found._replace(tests=tests, output=found.output[-6:])

    @property
    def borrowed(self) -> RunResult | None:
        """It stands in for the run of the new tests on the new code."""
        return self._in_checkout if self.may_borrow and not self.files else None

    def job(self, mix: Mix, trial: Variation = _PLAIN) -> Job:
        command = self.change.commands[mix.tests]
        # A run from another virtual environment, or on a fuller disk, says nothing about this one.
        setting = [self.change.report, list(map(shutil.which, command.split())), self._room]
        part = [trial.files, trial.only or self.files, trial.attempt]
        about = fingerprint([setting, self._import_roots, part])
        quarantine = self.change.project.config.settings.quarantine
        # Old tests cover less of new code, which says nothing about either.
        suite = Suite(self.change.report or "", quarantine, ignores_coverage=True)
        job = Job(command, about=about, since=self.limits.since, in_workspace=True)
        return job._replace(cwd=self.change.cwd, suite=suite)

    def of(self, mix: Mix, trial: Variation | None = None, timeout: float = math.inf) -> RunResult:
        """Two mixes that come to the same files share one run."""
        is_plain, project, trial = trial is None, self.change.project, trial or _PLAIN
        for one in {mix, NOW} - self._digests.keys():
            self._digests[one] = tree.digest(self.change.files_of(one))
        job, digest = self.job(mix, trial), self._digests[mix]
        is_now = (digest, job.key) == (self._digests[NOW], self.job(NOW, trial).key)
        if is_plain and is_now and self.borrowed:
            return self.borrowed
        if (key := job.key + digest) not in self._known:
            if (result := result_store.find(project, job, digest)) is None:
                result = self._make(mix, trial, min(timeout, self.limits.timeout))
                result_store.add(project, job, result := result._replace(digest=digest))
            self._known[key] = result
        return self._known[key]

    def _checkpoint(self) -> None:
        if self.limits.stop():
            raise OutOfTime

    def _make(self, mix: Mix, trial: Variation, timeout: float) -> RunResult:
        def run_tests(job: Job, root: Path) -> RunResult:
            tests = Tests(job, root, self.change.files_of(mix), limits.stop)
            with activity.of_tests(project, job.command, limits.stop):
                return tests.some(trial.only) if trial.only else tests.whole(files=self.files)

        limits, project = self.limits, self.change.project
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
            job = self.job(mix, trial)._replace(timeout=timeout)
            run = self._scratch.run(job, self.change.code, run_tests)
        if run.exit_code is None:
            self._checkpoint()
        self._longest = max(self._longest or 0, run.seconds)
        return run
