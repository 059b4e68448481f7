"""Running a test command so that no failure hides another: whole, in part, or less some tests."""

import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gatework.git.file_kinds import PROGRAM_SUFFIXES
from gatework.running import execution, runners
from gatework.running.result_store import Job, Suite
from gatework.running.results import RunResult, file_of, identity, name_of
from gatework.running.runners.interface import (
    FAILED,
    NO_TEST,
    PASSED,
    QUARANTINED,
    Case,
    ReportRequest,
)
from gatework.support import cache, layout

_MOST_RESUMES = 20  # of a run that stops at its first failure


class Choice(NamedTuple):
    """Some of the tests. Where the runner cannot choose, more of them run."""

    names: Sequence[str] = ()  # none for any
    files: Sequence[str] = ()  # none for any
    is_sample: bool = False  # see ReportRequest

    @classmethod
    def of(cls, tests: Collection[str]) -> "Choice":
        """A file stands for all that it holds. A folder that did not load fails with any name."""
        files = sorted(set(map(file_of, tests)))
        if not all(file.endswith(PROGRAM_SUFFIXES) for file in files):  # Or a report's own names.
            return cls(sorted({name_of(test) if "::" in test else NO_TEST for test in tests}))
        has_whole_file = not set(files).isdisjoint(tests)
        return cls([] if has_whole_file else sorted(set(map(name_of, tests))), files)


def can_leave_out(case: Case) -> bool:
    return runners.named(case.runner).can_leave_out


def _with_tests_of(result: RunResult, other: RunResult, tests: Collection[str]) -> RunResult:
    """The result, with those tests as they went in the other run."""
    fails = not other.having(FAILED).isdisjoint(tests)
    shown = other if fails and result.exit_code == 0 else result
    return shown._replace(
        tests={**result.tests, **{test: other.tests[test] for test in tests}},
        runners={**other.runners, **result.runners},
        addresses={**other.addresses, **result.addresses},
        reasons={**other.reasons, **result.reasons},
        seconds=result.seconds + other.seconds,
    )


class Tests:
    """A job's tests, in the checkout or in a copy. `files` are those of the code there."""

    def __init__(
        self, job: Job, root: Path, files: Iterable[str], stop: Callable[[], bool] = bool
    ) -> None:
        self._job, self._suite = job, job.suite or Suite()
        self._root, self._files, self._stop = root, list(files), stop

    def whole(self, left_out: Sequence[Case] = (), files: Sequence[str] = ()) -> RunResult:
        """The quarantined tests run apart, and the command must pass without them.

        With `files`, it is as if the suite had no others.
        """
        apart, accepted = self._quarantined
        accepted = {test for test in accepted if not files or file_of(test) in files}
        left_out, deadline = [*left_out, *map(apart.case, accepted)], self._deadline()
        result = self._past_failures(Choice(files=files), left_out, deadline)
        outcomes = {t: QUARANTINED if apart.tests[t] == FAILED else PASSED for t in accepted}
        result = _with_tests_of(result, apart._replace(tests=outcomes), outcomes)
        return result._replace(recovered=sorted(accepted & apart.having(PASSED)))

    def some(self, choice: Choice, left_out: Sequence[Case] = ()) -> RunResult:
        if choice.is_sample:
            return self._once(choice, left_out, self._deadline())
        return self._past_failures(choice, list(left_out), self._deadline())

    def once(self, choice: Choice) -> RunResult:
        """One run, even if a failure ends it early."""
        return self._once(choice, (), self._deadline())

    def only(self, tests: Collection[str]) -> RunResult:
        return self.some(Choice.of(tests))

    def _deadline(self) -> float:
        return time.monotonic() + self._job.timeout

    @cached_property
    def _quarantined(self) -> tuple[RunResult, set[str]]:
        """Only a run can tell which case a name stands for, once its parameters are a hash."""
        inside = f"{self._job.cwd}/" if self._job.cwd else ""
        listed = [test for test in self._suite.quarantine if test.startswith(inside)]
        if not listed:
            return RunResult(0, []), set()
        run, wanted = self.only(listed), set(map(identity, listed))
        found = (test for test in run.having(PASSED, FAILED) if identity(test) in wanted)
        return run, {test for test in found if can_leave_out(run.case(test))}

    def _once(self, only: Choice, left_out: Sequence[Case], deadline: float) -> RunResult:
        job, report = self._job._replace(timeout=deadline - time.monotonic()), self._suite.report
        # Not the system's temporary folder, where a kill would leave what the tests printed.
        (reports := Path(cache.state_folder(str(self._root)), layout.REPORTS)).mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=reports, ignore_cleanup_errors=True) as folder:
            is_part = bool(only.names or only.files)
            request = ReportRequest(
                job.script,
                self._root,
                Path(folder),
                self._files,
                report,
                only=only.names,
                only_files=only.files,
                left_out=left_out,
                cwd=job.cwd,
                ignores_coverage=is_part or self._suite.ignores_coverage,
                is_sample=only.is_sample,
            )
            return execution.execute(job, self._root, stop=self._stop, request=request)

    def _past_failures(self, only: Choice, left_out: list[Case], deadline: float) -> RunResult:
        """Where the runner stops at a failure, as `pytest -x` does, it runs again without that."""
        result = last = self._once(only, left_out, deadline)
        for _ in range(_MOST_RESUMES):
            failed = [last.case(test) for test in sorted(last.having(FAILED))]
            fresh = [case for case in failed if can_leave_out(case) and case not in left_out]
            if not (last.stopped_early and last.exit_code and fresh):
                break
            left_out = [*left_out, *fresh]
            last = self._once(only, left_out, deadline)
            result = _with_tests_of(result, last, last.tests.keys() - result.having(FAILED))
        is_unfinished = last.stopped_early or (last is not result and last.exit_code is None)
        return self._with_shadowed(
            result._replace(stopped_early=is_unfinished), only, left_out, deadline
        )

    def _with_shadowed(
        self, result: RunResult, only: Choice, left_out: list[Case], deadline: float
    ) -> RunResult:
        """Run the tests that were left out only for their likeness to another."""
        names = {
            name
            for case in left_out
            for name in runners.named(case.runner).shadowed(case, self._root, result.tests)
        }
        if not names or result.exit_code is None:
            return result
        apart = self._past_failures(Choice(sorted(names), only.files), [], deadline)
        if apart.exit_code is None:
            return result._replace(exit_code=None)
        missed = apart.ran - result.ran - {case.test for case in left_out}
        return _with_tests_of(result, apart, {test for test in missed if name_of(test) in names})
