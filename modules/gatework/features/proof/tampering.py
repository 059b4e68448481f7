"""Whether the test command can fail at all, and whether it uses the copy's code."""

from pathlib import PurePosixPath

from gatework.features.proof.change import BEFORE, NOW, Comparison, Mix
from gatework.features.proof.runs import Runs, Variation
from gatework.git import file_kinds
from gatework.git.versions import NEW, OLD
from gatework.running import runners
from gatework.running.results import RunResult, file_of
from gatework.running.runners.interface import FAILED, PASSED, PLANTED, SKIPPED
from gatework.running.suites import Choice
from gatework.support import syntax

_PURPOSE = "a planted failing test"
_NO_PROGRAM = "gatework planted this failure )(\n"  # a syntax error in any language
_RAISES = {  # whole programs that fail when they run, and in which a linter finds no fault
    syntax.PYTHON: '"""A planted failure."""\n\nraise RuntimeError\n',
    **dict.fromkeys(syntax.SCRIPTS, "/* eslint-disable */\nthrow new Error();\n"),
    "bash": "#!/bin/sh\nexit 1\n",
}


def _failing_test(change: Comparison, mix: Mix, guide: RunResult) -> Variation | None:
    """Add one to a file whose tests ran in `guide`, so that the runner is sure to load it."""
    programs = set(change.test_programs(mix.tests))
    hosts = {file_of(test) for test in guide.having(PASSED)} & change.files_of(mix).keys()
    for host in sorted(hosts, key=lambda path: (path not in change.tests, path)):
        runner = runners.named(guide.runners.get(host, ""))
        if runner.failing_test and (host in programs or runner.holds_tests):
            planted = {host: change.text(host, mix.tests) + runner.failing_test}
            return Variation(_PURPOSE, planted, Choice([PLANTED], [host]))
    return None


def _broken_tests(change: Comparison, version: str) -> Variation:
    """For any other runner. A script that only starts the tests is left whole."""
    programs = change.test_programs(version)
    started = [path for path in programs if path not in change.kinds.scripts]
    return Variation(_PURPOSE, dict.fromkeys(started or programs, _NO_PROGRAM))


def _raising_tests(change: Comparison, version: str) -> Variation:
    paths = _broken_tests(change, version).files
    texts = {path: _RAISES.get(syntax.language_of(path) or "", _NO_PROGRAM) for path in paths}
    return Variation(_PURPOSE, texts)


def has_room_for_a_failure(change: Comparison, mix: Mix, guide: RunResult) -> bool:
    return bool(change.test_programs(mix.tests) or _failing_test(change, mix, guide))


def why_it_cannot_fail(runs: Runs, mix: Mix, guide: RunResult) -> str | None:
    """How the test command hides a failure in a mix of one version; None if it does not."""
    trial = _failing_test(runs.change, mix, guide)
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


def only_a_linter_can_fail(runs: Runs, guide: RunResult) -> bool:
    """Whether the planted failure was refused by a step before the tests, which now hide theirs.

    Tests that are only compiled may raise what they like, so the old command must have minded.
    """
    change = runs.change
    if not change.touches_tests:
        return False
    planted = runs.of(NOW, _failing_test(change, NOW, guide) or _broken_tests(change, NEW))
    if planted.tests or planted.exit_code == 0:
        return False
    passes_now = runs.of(NOW, _raising_tests(change, NEW)).exit_code == 0
    return passes_now and runs.of(BEFORE, _raising_tests(change, OLD)).said_no


def ignores_the_copy(runs: Runs) -> bool:
    """Whether the tests do as well as ever with the copy's code destroyed."""
    change = runs.change
    suffixes = {PurePosixPath(path).suffix for path in change.code} & set(
        file_kinds.PROGRAM_SUFFIXES
    )
    code = [
        path
        for path in change.files[NEW]
        if path.endswith(tuple(suffixes)) and not change.kinds.is_test_side(path)
    ]
    if not code:
        return False
    purpose = "the tests without the code, to see that they use the copy"
    run, now = runs.of(NOW, Variation(purpose, dict.fromkeys(code, _NO_PROGRAM))), runs.of(NOW)
    return run.exit_code == now.exit_code and run.having(PASSED) == now.having(PASSED)
