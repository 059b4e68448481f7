"""Running the tests that are nearest to a change, to find a failure before the whole suite does.

It can only find failures. A pass comes from the whole command alone.
"""

import time
from collections.abc import Callable, Iterator
from itertools import chain

from gatework.config.project import Project
from gatework.git import tree
from gatework.git.file_kinds import PROGRAM_SUFFIXES
from gatework.running import activity, result_store
from gatework.running.base import Base
from gatework.running.nearest import Nearest
from gatework.running.result_store import Job
from gatework.running.results import NEW, RunResult, file_of, identity
from gatework.running.runners.interface import FAILED, PASSED, QUARANTINED, SKIPPED, Case
from gatework.running.suites import Choice, Tests
from gatework.running.timings import Timings

QUICK_SUITE = 3  # seconds; such a one has ended before a part of it would have
_TIME_FOR_A_PART, _TIME_FOR_ALL = 10, 12  # seconds
_SHARE_OF_THE_SUITE = 1 / 6  # for all the parts, once its time is known
_SIZES = (3, 6, 12)  # in files, of the parts that follow the closest
_MOST_CONFIRMED = 20  # failing tests
_MOST_TRIES = 3  # of one part, which stops at its first failures


class Sample:
    """Of a job's tests, on that code."""

    def __init__(
        self, project: Project, job: Job, code: tree.Tree, stop: Callable[[], bool]
    ) -> None:
        self._project, self._code, self._stop = project, code, stop
        self._job = job._replace(timeout=min(job.timeout, _TIME_FOR_A_PART))
        self._timings = Timings.of(project, job.command)
        self._tests = Tests(self._job, project.root, code.files, stop)

    def _parts(self, near: Nearest) -> Iterator[list[str]]:
        """The nearest first, for as long as there is time."""
        is_known = self._timings.runners is not None
        share = self._timings.seconds * _SHARE_OF_THE_SUITE if is_known else _TIME_FOR_ALL
        deadline = time.monotonic() + min(share, _TIME_FOR_ALL)
        first = near.closest()
        if set(first) <= set(self._timings.failing_files):  # Those alone are not worth a start.
            first += near.further[: _SIZES[0]]
        done = near.fitting(first, (deadline - time.monotonic()) / 2)
        yield done
        for size in _SIZES:
            if (left := deadline - time.monotonic()) > 0 and not self._stop():
                part = near.fitting(
                    (path for path in near.further if path not in done), left / 2, size
                )
                done = [*done, *part]
                yield part

    def parts(self) -> Iterator[list[str]]:
        """The files of each part that is worth a run."""
        job, timings = self._job, self._timings
        is_quick = timings.runners is not None and timings.seconds < QUICK_SUITE
        if job.suite is None or job.change is None or job.files or is_quick:
            return
        near, count = Nearest(self._project.root, self._code.files, job.change, job.cwd, timings), 0
        for part in filter(None, self._parts(near)):
            files = part[: len(near.test_files) - count - 1]  # All of them is the whole run's job.
            if not (files and near.can_be_chosen(job.script, job.cwd, files)):
                return
            count += len(files)
            yield files

    def _passing_at_base(self, tests: list[str], part: list[str], timeout: float) -> set[str]:
        """Those that pass in that part. A file or a folder does if none in it fails."""
        job = self._job._replace(timeout=timeout)
        with Base(self._project, job, self._code, self._stop) as base:
            # One that the change brought may need other tests beside it, for all that is known.
            old = [test for test in tests if "::" not in test or not base.has_edited(test)]
            run = base.of_tests(part) if old else None
        if run is None:
            return set()

        def passes(test: str) -> bool:
            inside = (t for t in run.tests if t == test or t.startswith((f"{test}::", f"{test}/")))
            return {run.tests[one] for one in inside} - {SKIPPED} == {PASSED}

        return set(filter(passes, old))

    def _confirmed(self, run: RunResult, failing: list[str], files: list[str]) -> RunResult:
        """Those are new that fail again, and that pass without the change when run the same way."""
        if not failing:  # What hangs must be far quicker there, and not only a little.
            hanging = list(run.hanging)
            real = self._passing_at_base(hanging, hanging, self._job.timeout / 2)
            return run._replace(kinds=dict.fromkeys(sorted(real), NEW))
        suspects = [test for test in failing if "::" in test][:_MOST_CONFIRMED] or failing[:1]
        is_folder = not file_of(suspects[0]).endswith(PROGRAM_SUFFIXES)  # that did not load
        part = files[:1] if is_folder else suspects
        again = self._tests.some(Choice.of(part)._replace(is_sample=True))
        repeated = sorted(again.having(FAILED).intersection(suspects))
        real = self._passing_at_base(repeated, part, self._job.timeout)
        return again._replace(kinds=dict.fromkeys(sorted(real), NEW))

    def _harmless(self) -> list[Case]:
        """The tests that failed the last time, and not because of a change."""
        last = result_store.of_command(self._project, self._job.command) or RunResult(0, [])
        old = (test for test, kind in last.kinds.items() if kind != NEW and test in last.tests)
        return list(map(last.case, chain(old, last.having(QUARANTINED))))

    def _tried(self, files: list[str]) -> RunResult:
        assert self._job.suite
        left_out, accepted = self._harmless(), set(map(identity, self._job.suite.quarantine))
        for _ in range(_MOST_TRIES):
            run = self._tests.some(Choice((), files, is_sample=True), left_out)
            fresh = sorted(run.having(FAILED) - {case.test for case in left_out})
            failing = [test for test in fresh if identity(test) not in accepted]
            if (failing or run.hanging) and (found := self._confirmed(run, failing, files)).kinds:
                self._timings.with_failures_of(found).save(self._project, self._job.command)
                return found
            if not fresh or run.exit_code is None:
                break
            left_out += map(run.case, fresh)
        if run.exit_code is not None and not set(files).isdisjoint(self._timings.failing_files):
            self._timings._replace(failing_files=()).save(self._project, self._job.command)
        return run._replace(kinds={})

    def run(self, files: list[str]) -> RunResult:
        """Those files' tests. Only the failures that have a kind are real."""
        with activity.of_tests(self._project, self._job.command, self._stop):
            return self._tried(files)
