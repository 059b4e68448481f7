"""Planting failures in the scratch copy, to see whether the test command notices them."""

from __future__ import annotations

from pathlib import PurePosixPath

from gatework.features.proof import results, sides
from gatework.features.proof.change import NEW, NOW, Change, Mix
from gatework.features.proof.results import FAILED, PASSED, SKIPPED, Run, file_of
from gatework.features.proof.runners import PLANTED
from gatework.features.proof.runs import Runs, Trial

_PURPOSE = "a planted failing test"
_NO_PROGRAM = "gatework planted this failure )(\n"  # a syntax error in any language
_FAILING_TESTS = {
    results.PYTEST: f"""

import unittest as _unittest


def test_{PLANTED}():
    assert 1 == 2


class Test_{PLANTED}(_unittest.TestCase):
    def test_{PLANTED}(self):
        self.assertEqual(1, 2)
""",
    results.JEST: f'\n;test.only("{PLANTED}", () => {{ expect(1).toBe(2); }});\n',
    results.VITEST: f"""
;import * as {PLANTED} from "vitest";
{PLANTED}.test.only("{PLANTED}", () => {{ {PLANTED}.expect(1).toBe(2); }});
""",
    results.NODE: f"""
;process.getBuiltinModule("node:test").only("{PLANTED}", () => {{
  process.getBuiltinModule("node:assert").strictEqual(1, 2);
}});
""",
}


def emptied_apart_from(change: Change, run: Run, wanted: set[str]) -> dict[str, str]:
    """JavaScript runners load each test file alone, so emptying the others only saves time."""
    scripted = (results.JEST, results.VITEST, results.NODE)
    others = (file for file, runner in run.runners.items() if runner in scripted)
    return {f: "" for f in others if f not in wanted and change.sides.is_test_program(f)}


def _failing_test(change: Change, version: str, guide: Run) -> Trial | None:
    """Add one to a file whose tests ran in `guide`, so that the runner is sure to load it."""
    hosts = {file_of(test) for test in guide.having(PASSED)} & set(change.test_programs(version))
    for host in sorted(hosts, key=lambda path: (path not in change.tests, path)):
        if failing := _FAILING_TESTS.get(guide.runners.get(host, "")):
            files = emptied_apart_from(change, guide, {host})
            return Trial(_PURPOSE, files | {host: change.text(host, version) + failing}, [PLANTED])
    return None


def _broken_tests(change: Change, version: str) -> Trial:
    """For any other runner. A script that only starts the tests is left whole."""
    programs = change.test_programs(version)
    started = [path for path in programs if path not in change.sides.scripts]
    return Trial(_PURPOSE, dict.fromkeys(started or programs, _NO_PROGRAM))


def why_it_cannot_fail(runs: Runs, mix: Mix, guide: Run) -> str | None:
    """How the test command hides a failure in that mix; None if it does not."""
    trial = _failing_test(runs.change, mix.tests, guide)
    plain = runs.of(mix)
    if plain.exit_code == 0 and plain.having(FAILED):
        return "it exits with 0 though its report shows failed tests"
    run = runs.of(mix, trial or _broken_tests(runs.change, mix.tests))
    planted = {outcome for test, outcome in run.tests.items() if PLANTED in test}
    if PASSED in planted:
        return "a planted failing test is reported as passed"
    if run.exit_code != 0:
        return None
    if trial is None:
        return "it exits with 0 though no test can be loaded"
    if planted == {SKIPPED}:
        return "a planted failing test is reported as skipped"
    if planted or not run.ran:
        return "it exits with 0 though a planted test fails"
    return None  # Other tests ran, and the planted one was not among those chosen.


def ignores_the_copy(runs: Runs) -> bool:
    """Whether the tests do as well as ever with the copy's code destroyed."""
    change = runs.change
    suffixes = {PurePosixPath(path).suffix for path in change.code} & set(sides.PROGRAM_SUFFIXES)
    code = [
        path
        for path in change.files[NEW]
        if path.endswith(tuple(suffixes)) and not change.sides.is_test_side(path)
    ]
    if not code:
        return False
    purpose = "the tests without the code, to see that they use the copy"
    run, now = runs.of(NOW, Trial(purpose, dict.fromkeys(code, _NO_PROGRAM))), runs.of(NOW)
    return run.exit_code == now.exit_code and run.having(PASSED) == now.having(PASSED)
