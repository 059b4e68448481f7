"""Finding out, by running them, which failing tests are new, known or flaky.

1. The failing tests run alone, a few times.
2. Those that always fail are looked up in a stored run of the base, or else run there.
3. If one has passed alone, the whole command runs again. One that passes there is flaky. One that
   keeps failing, and only beside other tests, is new, unless it also does so at the base.
4. If nothing is new, the command runs without the known failures, so that they hide nothing in
   `pytest && mypy`.

A test that the change added or edited is never flaky. Nor is one that keeps failing now and then,
and never at the base. Whatever cannot be found out counts as new.
"""

from collections import Counter
from collections.abc import Collection

from gatework.running.base import Base
from gatework.running.results import FLAKY, KNOWN, NEW, RunResult, file_of
from gatework.running.runners.interface import FAILED, PASSED, Case
from gatework.running.suites import Tests, can_leave_out

_REPEATS, _SECONDS_FOR_REPEATS = 6, 10  # of the failing tests alone
_TRIES_AT_BASE, _SECONDS_FOR_TRIES = 20, 60  # of a test that fails now and then
_WHOLE_RUNS, _SECONDS_FOR_WHOLE_RUNS = 10, 60  # after the first; two are made in any case


class _Diagnosis:
    def __init__(self, tests: Tests, base: Base, settled: Collection[str]) -> None:
        self.tests, self.base, self.settled = tests, base, settled
        self.kinds: dict[str, str] = {}
        self.added: set[str] = set()
        self.unsteady: set[str] = set()  # they have passed alone, and in no whole run yet
        self.failures_alone: Counter[str] = Counter()
        self.failures_in_whole: Counter[str] = Counter()
        self.shown: dict[str, RunResult] = {}  # by test: the first whole run that it failed in

    def of(self, first: RunResult) -> RunResult:
        last, left_out, seconds = first, list[Case](), 0.0
        for made in range(_WHOLE_RUNS + 1):
            self.learn_from(last)
            # A known failure may hide the rest of the command, as in `pytest && mypy`.
            harmless = (self.shown[t].case(t) for t, kind in self.kinds.items() if kind != NEW)
            wanted = sorted(filter(can_leave_out, harmless))
            may_pass = NEW not in self.kinds.values()
            has_flaked = bool(self.flaky & last.having(FAILED))
            hides_the_rest = any(case.test in last.having(FAILED) for case in wanted)
            needs_rest = has_flaked or (hides_the_rest and wanted != left_out)
            is_spent = made == _WHOLE_RUNS or (made >= 2 and seconds > _SECONDS_FOR_WHOLE_RUNS)
            if is_spent or not (self.unsteady or (may_pass and needs_rest)):
                break
            last, left_out = self.tests.whole(wanted), wanted
            seconds += last.seconds
            if last.exit_code is None:
                break
        for test in sorted(self.unsteady):
            self.kinds[test] = KNOWN if self.ever_fails_at_base(test) else NEW
        return self.summed_up(first, last, left_out)

    @property
    def flaky(self) -> set[str]:
        return {test for test, kind in self.kinds.items() if kind == FLAKY}

    def learn_from(self, run: RunResult) -> None:
        """From one more whole run."""
        failing = run.having(FAILED)
        for test in sorted(self.unsteady & run.having(PASSED)):
            self.kinds[test] = NEW if self.made_unsteady(test) else FLAKY
        # These only ever fail beside other tests, so only a whole run of the base can tell.
        self.failures_in_whole.update(failing)
        thrice = (test for test in self.unsteady if self.failures_in_whole[test] >= 3)
        if polluted := {test for test in thrice if not self.failures_alone[test]}:
            self.compare(polluted, run if self.base.is_the_code_itself else self.base.whole())
        self.unsteady -= self.kinds.keys()
        if fresh := failing - self.kinds.keys() - self.unsteady:
            self.shown |= dict.fromkeys(fresh, run)
            steady = self.failing_alone(fresh)
            self.unsteady |= fresh - steady
            if steady:
                self.compare(steady, run if self.base.is_the_code_itself else self.before(steady))

    def failing_alone(self, tests: set[str]) -> set[str]:
        """Those that fail each time. One that was known at the last run gets a single try."""
        steady, seconds = set(tests), 0.0
        for _ in range(_REPEATS):
            run = self.tests.only(tests)
            self.failures_alone.update(tests & run.having(FAILED))
            steady -= run.having(PASSED)
            tests = tests - steady.intersection(self.settled)
            seconds += run.seconds
            if not tests or run.exit_code is None or seconds > _SECONDS_FOR_REPEATS:
                break
        return steady

    def before(self, tests: set[str]) -> RunResult | None:
        stored = self.base.stored
        is_enough = stored and (stored.tests or stored.passed) and not stored.stopped_early
        if is_enough:
            return stored
        run = self.base.of_tests(tests)
        if run and tests & run.having(PASSED) and run.seconds < _SECONDS_FOR_REPEATS:
            again = self.base.of_tests(tests, attempt=1)  # One pass may have been luck.
            failed = dict.fromkeys(again.having(FAILED) if again else (), FAILED)
            return run._replace(tests={**run.tests, **failed})
        return run

    def compare(self, tests: set[str], before: RunResult | None) -> None:
        for test in tests:
            outcome = before.tests.get(test) if before else None
            self.kinds[test] = KNOWN if outcome == FAILED else NEW
            if outcome is None and self.base.has_changed(file_of(test)):
                self.added.add(test)

    def made_unsteady(self, test: str) -> bool:
        """Whether it is the change's doing that a test has both failed and passed."""
        if self.base.has_edited(test):
            return True
        return self.failures_alone[test] > 1 and self.ever_fails_at_base(test) is False

    def ever_fails_at_base(self, test: str) -> bool | None:
        """None: there was no time for enough tries to tell."""
        if self.base.is_the_code_itself:
            return True
        seconds = 0.0
        for attempt in range(_TRIES_AT_BASE):
            if seconds > _SECONDS_FOR_TRIES:
                return None
            run = self.base.of_tests([test], attempt)
            if run is None or test not in run.having(PASSED):
                return run is not None and test in run.having(FAILED)
            seconds += run.seconds
        return False

    def summed_up(self, first: RunResult, last: RunResult, left_out: list[Case]) -> RunResult:
        """The last run, with each failure of any run as what it has turned out to be."""
        failing = {test for test, kind in self.kinds.items() if kind != FLAKY}
        has_new = NEW in self.kinds.values()
        is_left_out = last.having(FAILED) <= {case.test for case in left_out}
        # A runner that has no test left to run fails too, which says nothing.
        is_rest = bool(left_out) and is_left_out and bool(last.having(PASSED))
        fails_otherwise = not has_new and (
            last.exit_code is None or last.stopped_early or (is_rest and last.exit_code != 0)
        )
        shown = last
        if failing and not fails_otherwise:
            shown = self.shown[min(failing, key=lambda test: (self.kinds[test] != NEW, test))]
        outcomes = dict.fromkeys(self.flaky, PASSED) | dict.fromkeys(failing, FAILED)
        return shown._replace(
            tests={**first.tests, **last.tests, **outcomes},
            reasons={t: run.reasons[t] for t, run in self.shown.items() if t in run.reasons},
            runners={**first.runners, **last.runners},
            addresses={**first.addresses, **last.addresses},
            kinds=self.kinds,
            added=sorted(self.added),
            fails_otherwise=fails_otherwise,
            seconds=first.seconds,
            at=last.at,
        )


def with_kinds(first: RunResult, tests: Tests, base: Base, settled: Collection[str]) -> RunResult:
    """A failed run's result, once more runs have told what each failure is.

    `settled` has the tests that were known failures the last time.
    """
    return _Diagnosis(tests, base, settled).of(first)
