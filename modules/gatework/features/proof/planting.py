"""Planting failures in the scratch copy, to see whether the test command notices them."""

from __future__ import annotations

from pathlib import PurePosixPath

from gatework.features.proof.change import NEW, NOW, Change, Mix
from gatework.features.proof.runs import Runs, Trial
from gatework.git import file_kinds
from gatework.running import runners
from gatework.running.results import RunResult, file_of
from gatework.running.runners.interface import FAILED, PASSED, PLANTED, SKIPPED

_PURPOSE = "a planted failing test"
_NO_PROGRAM = "gatework planted this failure )(\n"  # a syntax error in any language


def emptied_apart_from(change: Change, run: RunResult, wanted: set[str]) -> dict[str, str]:
    """To empty the other test files saves time, where that changes nothing else."""
    others = (file for file, name in run.runners.items() if runners.named(name).loads_files_alone)
    return {f: "" for f in others if f not in wanted and change.kinds.is_test_program(f)}


def _failing_test(change: Change, version: str, guide: RunResult) -> Trial | None:
    """Add one to a file whose tests ran in `guide`, so that the runner is sure to load it."""
    hosts = {file_of(test) for test in guide.having(PASSED)} & set(change.test_programs(version))
    for host in sorted(hosts, key=lambda path: (path not in change.tests, path)):
        if failing := runners.named(guide.runners.get(host, "")).failing_test:
            files = emptied_apart_from(change, guide, {host})
            return Trial(_PURPOSE, files | {host: change.text(host, version) + failing}, [PLANTED])
    return None


def _broken_tests(change: Change, version: str) -> Trial:
    """For any other runner. A script that only starts the tests is left whole."""
    programs = change.test_programs(version)
    started = [path for path in programs if path not in change.kinds.scripts]
    return Trial(_PURPOSE, dict.fromkeys(started or programs, _NO_PROGRAM))


def why_it_cannot_fail(runs: Runs, mix: Mix, guide: RunResult) -> str | None:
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
    run, now = runs.of(NOW, Trial(purpose, dict.fromkeys(code, _NO_PROGRAM))), runs.of(NOW)
    return run.exit_code == now.exit_code and run.having(PASSED) == now.having(PASSED)
