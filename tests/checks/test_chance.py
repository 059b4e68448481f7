"""How the diagnosis fares by chance. Thousands of runs are needed, so the tests are dice."""

import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatework.running import diagnosis
from gatework.running.results import FLAKY, KNOWN, NEW, RunResult
from gatework.running.runners.interface import FAILED, PASSED


class Dice:
    """A suite in which each test fails with its own chance. It serves as a base too."""

    is_the_code_itself, stored = False, None

    def __init__(self, chances, seed):
        self.chances, self.random = chances, random.Random(seed)

    def only(self, tests):
        rolled = {
            t: FAILED if self.random.random() < self.chances[t] else PASSED for t in sorted(tests)
        }
        return RunResult(int(FAILED in rolled.values()), [], rolled, {"t.py": "pytest"})

    def whole(self, left_out=()):
        return self.only(self.chances.keys() - {case.test for case in left_out})

    def of_tests(self, tests, attempt=0):
        return self.only(tests)

    def has_changed(self, path):
        return False

    has_edited = has_changed


def judged(before, now, seed):
    tests = Dice(now, seed)
    first = tests.whole()
    return (
        first if first.passed else diagnosis.with_kinds(first, tests, Dice(before, -seed - 1), ())
    )


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=8))
def test_steady_tests_are_always_told_apart(pairs):
    before, now = ({f"t.py::{n}": pair[side] for n, pair in enumerate(pairs)} for side in (0, 1))
    result = judged(before, now, 0)
    assert result.kinds == {t: KNOWN if before[t] else NEW for t in now if now[t]}
    assert result.passed == (not result.kinds) and not result.fails_otherwise


@pytest.mark.parametrize("chance", [0.05, 0.2, 0.5, 0.7])
def test_an_old_flaky_test_is_seldom_blamed_on_the_change(chance):
    chances = {"t.py::flaky": chance, "t.py::sound": 0}
    results = [judged(chances, chances, seed) for seed in range(2000)]
    kinds = Counter(kind for result in results for kind in result.kinds.values())
    assert kinds[NEW] <= 0.01 * len(results) and kinds[FLAKY] > 3 * kinds[KNOWN] * (chance <= 0.5)
    assert all(result.passed == (set(result.kinds.values()) <= {FLAKY}) for result in results)
