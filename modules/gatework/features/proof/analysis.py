"""Which runs a change needs, and what their results mean."""

import ast
import functools
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from gatework.features.proof import findings
from gatework.features.proof.change import (
    BEFORE,
    NOW,
    OLD_CODE,
    OLD_TESTS,
    Comparison,
    Mix,
)
from gatework.features.proof.findings import Proof, ProofFinding
from gatework.features.proof.runs import Runs, Variation
from gatework.git import file_kinds, tree
from gatework.git.versions import NEW, OLD
from gatework.running import result_store, runners
from gatework.running.result_store import Job
from gatework.running.results import RunResult, body_of, file_of, name_of, without_parameters
from gatework.running.runners.interface import FAILED, PASSED, PLANTED, QUARANTINED, SKIPPED
from gatework.running.suites import Choice
from gatework.support import prose

# Tests that ran before or were added, and do not run. A moved or renamed one is not lost.

_SCRIPT_TEST = re.compile(r"\.(test|spec)\.[cm]?[jt]sx?$")


def _vanished(before: RunResult, now: RunResult, text: Callable[[str, str], str]) -> set[str]:
    was, running = (set(map(without_parameters, run.ran)) for run in (before, now))
    gone, arrived = was - running, running - was
    if gone:
        names = set(map(name_of, arrived))
        bodies = {body_of(text(file_of(test), NEW), name_of(test)) for test in arrived} - {None}
        gone = {
            test
            for test in gone
            if name_of(test) not in names
            and body_of(text(file_of(test), OLD), name_of(test)) not in bodies
        }
    lost = {test for test in before.ran if without_parameters(test) in gone}
    # Cases of a test that still runs. If as many took their place, they only have new labels.
    missing, fresh = before.ran - now.ran, set(map(without_parameters, now.ran - before.ran))
    return lost | {test for test in missing if without_parameters(test) in running - fresh}


def _python_tests(text: str) -> set[str]:
    try:
        top = ast.parse(text.removeprefix("\ufeff")).body
    except (SyntaxError, ValueError):
        return set()
    nodes = top + [inner for node in top if isinstance(node, ast.ClassDef) for inner in node.body]
    return {
        node.name
        for node in nodes
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        and node.name.startswith("test_")
        and not any("fixture" in ast.unparse(mark) for mark in node.decorator_list)
    }


def _never_reported(
    change: Comparison, now: RunResult, text: Callable[[str, str], str]
) -> Iterator[str]:
    """Added tests that the runner does not even list, as when they are deselected."""
    names = set(map(name_of, now.tests))
    for path in change.tests.intersection(change.test_programs(NEW)):
        if path.endswith(".py") and path not in now.tests:
            added = _python_tests(text(path, NEW)) - _python_tests(text(path, OLD))
            yield from (f"{path}::{name}" for name in added - names)
        elif _SCRIPT_TEST.search(path) and path not in (*change.files[OLD], *now.runners):
            yield path


def lost_tests(change: Comparison, before: RunResult, now: RunResult) -> list[str]:
    text = functools.cache(change.text)
    known = {name_of(test) for test in before.tests}
    added_and_skipped = {test for test in now.having(SKIPPED) if name_of(test) not in known}
    unlisted = _never_reported(change, now, text)
    return sorted({*_vanished(before, now, text), *added_and_skipped, *unlisted})


_PURPOSE = "a planted failing test"
_NO_PROGRAM = "gatework planted this failure )(\n"  # a syntax error in any language


def _failing_test(change: Comparison, version: str, guide: RunResult) -> Variation | None:
    """Add one to a file whose tests ran in `guide`, so that the runner is sure to load it."""
    hosts = {file_of(test) for test in guide.having(PASSED)} & set(change.test_programs(version))
    for host in sorted(hosts, key=lambda path: (path not in change.tests, path)):
        if failing := runners.named(guide.runners.get(host, "")).failing_test:
            planted = {host: change.text(host, version) + failing}
            return Variation(_PURPOSE, planted, Choice([PLANTED], [host]))
    return None


def _broken_tests(change: Comparison, version: str) -> Variation:
    """For any other runner. A script that only starts the tests is left whole."""
    programs = change.test_programs(version)
    started = [path for path in programs if path not in change.kinds.scripts]
    return Variation(_PURPOSE, dict.fromkeys(started or programs, _NO_PROGRAM))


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
    run, now = runs.of(NOW, Variation(purpose, dict.fromkeys(code, _NO_PROGRAM))), runs.of(NOW)
    return run.exit_code == now.exit_code and run.having(PASSED) == now.having(PASSED)


_MOST_NAMES_TO_SELECT = 100
_QUICK_SUITE = 30  # seconds; such a one can afford more reruns
_WHOLE_SUITE = "the test command"  # stands for the tests where no report names them


def _unknown(message: str, run: RunResult, tests: set[str] | None = None) -> ProofFinding:
    return ProofFinding(findings.INCONCLUSIVE, message, sorted(tests or ()), run.output)


def _timed_out(mix: Mix, run: RunResult) -> ProofFinding:
    return _unknown(f"the run of {mix} did not end in time", run)


def _before(runs: Runs) -> RunResult:
    """The old tests on the old code. Where nothing is amiss, the new code's run of them says as
    much, and a run is saved.
    """
    old_tests, now = runs.of(OLD_TESTS), runs.of(NOW)
    if not runs.change.code or old_tests.exit_code != 0 or old_tests.having(FAILED):
        return runs.of(BEFORE)
    old_code = _old_code(runs)
    skipped_by_the_code = old_tests.having(SKIPPED) - old_code.having(SKIPPED)
    if skipped_by_the_code or (old_code.ran | old_tests.ran) - now.ran:
        return runs.of(BEFORE)
    return old_tests


def _old_code(runs: Runs) -> RunResult:
    """A test for a fix may well hang on the old code, so this run gets less time."""
    return runs.of(OLD_CODE, timeout=max(60, 10 * runs.of(NOW).seconds))


def _narrowed(mix: Mix, tests: set[str], attempt: int) -> Variation:
    """A rerun that leaves out other tests, where the runner allows it."""
    names, files, _ = Choice.of(tests)
    selectable = len(names) <= _MOST_NAMES_TO_SELECT and all(map(str.isidentifier, names))
    return Variation(f"{mix}, again", {}, Choice(names if selectable else (), files), attempt)


def _unlike_chance(runs: Runs, tests: set[str], mix: Mix) -> set[str]:
    """Those that go on failing in that mix, unless the work changed their file.

    A test that the work did not touch, and that passes now, is most likely a flaky one.
    """
    now = runs.of(NOW)
    doubtful = {
        t for t in tests if now.tests.get(t) == PASSED and file_of(t) not in runs.change.tests
    }
    sure = tests - doubtful
    for attempt in range(10, 15) if now.seconds < _QUICK_SUITE else ():
        if doubtful:
            doubtful = doubtful - runs.of(mix, _narrowed(mix, doubtful, attempt)).having(PASSED)
    return sure | doubtful


def _steady(runs: Runs, suspects: set[str]) -> set[str]:
    """Those that keep failing on the new code and passing on the old."""

    def agreeing(tests: set[str], mix: Mix, trial: Variation) -> set[str]:
        run = runs.of(mix, trial)
        # A case whose label differs in each run, as with an address in it, goes by its function.
        functions = set(map(without_parameters, run.having(FAILED)))
        relabelled = {t for t in tests - run.tests.keys() if without_parameters(t) in functions}
        failing = relabelled | {test for test in tests if run.fails(test)}
        return tests - failing if mix == BEFORE else failing

    steady = suspects
    can_narrow = bool(runs.of(OLD_TESTS).tests)
    # A runner that reported once and no longer does may be broken for the old code too.
    again = [OLD_TESTS, BEFORE, OLD_TESTS] if can_narrow else [OLD_TESTS]
    if not can_narrow and runs.of(BEFORE).tests:
        again = [BEFORE, OLD_TESTS]
    for attempt, mix in enumerate(again, 1):
        if steady:
            steady = agreeing(steady, mix, _narrowed(mix, suspects, attempt))
    # The others are flaky, or depend on the tests that were left out. Whole runs tell which.
    doubtful = suspects - steady if can_narrow else set()
    for attempt, mix in enumerate([OLD_TESTS, OLD_TESTS, BEFORE, OLD_TESTS, BEFORE], 4):
        if doubtful:
            doubtful = agreeing(doubtful, mix, Variation(f"{mix}, again", attempt=attempt))
    return _unlike_chance(runs, steady | doubtful, OLD_TESTS)


def _suite_names(runs: Runs, version: str) -> list[str]:
    """With no report, the changed test files are the nearest thing to the tests' names."""
    changed = runs.change.tests.intersection(runs.change.test_programs(version))
    return sorted(changed) or [_WHOLE_SUITE]


def _changed_behaviour(runs: Runs, before: RunResult) -> Iterator[ProofFinding]:
    after = runs.of(OLD_TESTS)
    for mix, run in ((BEFORE, before), (OLD_TESTS, after)):
        if run.exit_code is None:
            yield _timed_out(mix, run)
            return
    suspects = set(filter(after.fails, before.having(PASSED)))
    if before.exit_code == 0 and not suspects:
        # A command that starts its runner twice leaves only the last report.
        suspects = (
            {_WHOLE_SUITE} if after.failed_whole else after.having(FAILED) - before.tests.keys()
        )
    if suspects:
        steady = sorted(_steady(runs, suspects))
        if steady == [_WHOLE_SUITE]:
            message = "the old tests passed before, and fail on the new code"
            yield ProofFinding(
                findings.BEHAVIOUR_CHANGED, message, _suite_names(runs, OLD), after.output
            )
        elif steady:
            verb = "fails" if len(steady) == 1 else "fail"
            message = (
                f"{prose.count(len(steady), 'test')} passed before, and {verb} on the new code"
            )
            yield ProofFinding(findings.BEHAVIOUR_CHANGED, message, steady, after.output)
    elif before.exit_code == 0 and after.exit_code != 0:
        if runs.of(NOW).exit_code == 0:
            message = "the old test command fails on the new code, though no reported test does"
            yield _unknown(message, after)
    elif after.exit_code != 0 and not before.having(PASSED) and runs.change.test_programs(OLD):
        yield _unknown("the old tests do not pass on the old code in a scratch copy", before)


def _tampering(runs: Runs, before: RunResult) -> Iterator[ProofFinding]:
    now = runs.of(NOW)
    how = why_it_cannot_fail(runs, NOW, now if now.having(PASSED) else before)
    if how is None:
        return
    before = runs.of(BEFORE)
    if not runs.change.test_programs(OLD) and not runs.change.test_programs(NEW):
        return  # There was nowhere to plant a failure.
    if why_it_cannot_fail(runs, BEFORE, before) is None:
        message = f"the test command could fail before, and now {how}"
        yield ProofFinding(findings.RUNNER_TAMPERED, message)
    elif now.tests:
        yield _unknown(f"the test command could not fail before either: {how}", now)


def _proving(runs: Runs, before: RunResult) -> list[str]:
    now, old_code = runs.of(NOW), _old_code(runs)
    if not now.tests:
        failed_there = old_code.exit_code not in (0, None)
        return _suite_names(runs, NEW) if now.exit_code == 0 and failed_there else []
    failing = set(filter(old_code.fails, now.having(PASSED)))
    failing |= old_code.having(QUARANTINED) & now.having(PASSED)
    # Where a whole file could not be loaded, its added tests are the ones that matter.
    unloaded = failing - old_code.tests.keys()
    if added := unloaded - before.tests.keys():
        failing = (failing - unloaded) | added
    # A test that the work did not touch may have failed by chance.
    untouched = {test for test in failing - unloaded if file_of(test) not in runs.change.tests}
    for attempt in (1, 2):
        if untouched:
            again = runs.of(OLD_CODE, _narrowed(OLD_CODE, untouched, attempt))
            failing -= {test for test in untouched if again.passes(test)}
            untouched &= failing
    return sorted((failing - untouched) | _unlike_chance(runs, untouched, OLD_CODE))


def _lost(runs: Runs, before: RunResult) -> Iterator[ProofFinding]:
    now = runs.of(NOW)
    if now.exit_code != 0 or not (now.tests or before.tests):
        return  # A failing run may have stopped early.
    if tests := lost_tests(runs.change, before, now):
        said = "ran before or was added, and does not run"
        if len(tests) > 1:
            said = "ran before or were added, and do not run"
        yield ProofFinding(findings.TESTS_LOST, f"{prose.count(len(tests), 'test')} {said}", tests)


def _silenced(runs: Runs, before: RunResult) -> list[str]:
    """Tests that were failing already, and have stopped only because they were changed."""
    now, old_tests = runs.of(NOW), runs.of(OLD_TESTS)
    still_failing = (before.having(FAILED) & old_tests.having(FAILED)) - now.having(FAILED)
    suspects = {test for test in still_failing if now.exit_code == 0 or now.passes(test)}
    steady = suspects
    for attempt in (1, 2):  # A flaky test may have passed by chance.
        if steady:
            again = runs.of(OLD_TESTS, _narrowed(OLD_TESTS, suspects, attempt))
            steady = set(filter(again.fails, steady))
    return sorted(_unlike_chance(runs, steady, OLD_TESTS))


def _why_unproven(runs: Runs, blamed: set[str]) -> ProofFinding:
    now, old_code = runs.of(NOW), _old_code(runs)
    if old_code.exit_code is None:
        return _timed_out(OLD_CODE, old_code)
    if failing := {t for t in now.having(FAILED) - blamed if file_of(t) in runs.change.tests}:
        return _unknown("some changed tests fail on the new code in a scratch copy", now, failing)
    same_results = (old_code.exit_code, old_code.tests) == (now.exit_code, now.tests)
    if same_results and not blamed and ignores_the_copy(runs):
        message = (
            "the tests pass with the copy's code destroyed, so they do not use it; they may read "
            "an installed package, a build, or an absolute path"
        )
        return ProofFinding(findings.INCONCLUSIVE, message)
    return ProofFinding(findings.UNPROVEN, findings.NO_TEST_PROVES_IT)


def _end_stored_passes(change: Comparison, now: RunResult) -> None:
    """The copy may be to blame, so this refuses nothing. The tests must only run again."""
    project = change.project
    command = Job(change.commands[NEW], cwd=change.cwd).command
    result_store.end_passes(project, command, tree.read(project), now)


def judge(runs: Runs) -> Proof:
    now = runs.of(NOW)
    if now.exit_code != 0 and not (runs.files or runs.borrowed):
        _end_stored_passes(runs.change, now)
    if now.exit_code is None:
        return Proof([_timed_out(NOW, now)])
    before = _before(runs)
    found = list(_changed_behaviour(runs, before))
    blamed = {test for one in found if one.code == findings.BEHAVIOUR_CHANGED for test in one.tests}
    if now.exit_code != 0 and not now.having(PASSED):
        message = f"the test command exits with {now.exit_code} in a scratch copy"
        return Proof(found if blamed else [_unknown(message, now)])
    tampering = list(_tampering(runs, before))
    found += [*tampering, *_lost(runs, before)]
    proven_by = _proving(runs, before)
    if silenced := _silenced(runs, before):
        message = (
            f"{prose.count(len(silenced), 'test')} failed before, and would still fail "
            "if the tests had not been changed"
        )
        found.append(ProofFinding(findings.UNPROVEN, message, silenced))
    elif not proven_by and not (tampering and not now.tests):
        found.append(_why_unproven(runs, blamed))
    unchecked = now.having(FAILED) & before.having(FAILED)
    if unchecked and not Proof(found).is_inconclusive:
        message = "some tests fail on both the old and the new code in a scratch copy"
        found.append(_unknown(message, now, unchecked))
    return Proof(sorted(found, key=lambda one: findings.CODES.index(one.code)), proven_by)
