"""Which runs a change needs, and what their results mean."""

from __future__ import annotations

from collections.abc import Iterator

from gatework.features.proof import findings, lost, planting
from gatework.features.proof.change import BEFORE, NEW, NOW, OLD, OLD_CODE, OLD_TESTS, Change, Mix
from gatework.features.proof.findings import Finding, Proof
from gatework.features.proof.runs import Runs, Trial
from gatework.git import tree
from gatework.running import result_store
from gatework.running.results import RunResult, file_of, name_of, without_parameters
from gatework.running.runners.interface import FAILED, PASSED, SKIPPED
from gatework.support import prose

_MOST_NAMES_TO_SELECT = 100
_WHOLE_SUITE = "the test command"  # stands for the tests where no report names them


def _unknown(message: str, run: RunResult, tests: set[str] | None = None) -> Finding:
    return Finding(findings.INCONCLUSIVE, message, sorted(tests or ()), run.output)


def _timed_out(mix: Mix, run: RunResult) -> Finding:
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


def _narrowed(runs: Runs, mix: Mix, tests: set[str], attempt: int) -> Trial:
    """A rerun that leaves out other tests, where the runner allows it."""
    names = sorted(set(map(name_of, tests)))
    selectable = len(names) <= _MOST_NAMES_TO_SELECT and all(map(str.isidentifier, names))
    files = planting.emptied_apart_from(runs.change, runs.of(mix), set(map(file_of, tests)))
    return Trial(f"{mix}, again", files, names if selectable else (), attempt)


def _steady(runs: Runs, suspects: set[str]) -> set[str]:
    """Those that keep failing on the new code and passing on the old."""

    def agreeing(tests: set[str], mix: Mix, trial: Trial) -> set[str]:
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
            steady = agreeing(steady, mix, _narrowed(runs, mix, suspects, attempt))
    # The others are flaky, or depend on the tests that were left out. Whole runs tell which.
    doubtful = suspects - steady if can_narrow else set()
    for attempt, mix in enumerate([OLD_TESTS, OLD_TESTS, BEFORE, OLD_TESTS, BEFORE], 4):
        if doubtful:
            doubtful = agreeing(doubtful, mix, Trial(f"{mix}, again", attempt=attempt))
    return steady | doubtful


def _suite_names(runs: Runs, version: str) -> list[str]:
    """With no report, the changed test files are the nearest thing to the tests' names."""
    changed = runs.change.tests.intersection(runs.change.test_programs(version))
    return sorted(changed) or [_WHOLE_SUITE]


def _changed_behaviour(runs: Runs, before: RunResult) -> Iterator[Finding]:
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
            yield Finding(
                findings.BEHAVIOUR_CHANGED, message, _suite_names(runs, OLD), after.output
            )
        elif steady:
            verb = "fails" if len(steady) == 1 else "fail"
            message = (
                f"{prose.count(len(steady), 'test')} passed before, and {verb} on the new code"
            )
            yield Finding(findings.BEHAVIOUR_CHANGED, message, steady, after.output)
    elif before.exit_code == 0 and after.exit_code != 0:
        if runs.of(NOW).exit_code == 0:
            message = "the old test command fails on the new code, though no reported test does"
            yield _unknown(message, after)
    elif after.exit_code != 0 and not before.having(PASSED) and runs.change.test_programs(OLD):
        yield _unknown("the old tests do not pass on the old code in a scratch copy", before)


def _tampering(runs: Runs, before: RunResult) -> Iterator[Finding]:
    now = runs.of(NOW)
    how = planting.why_it_cannot_fail(runs, NOW, now if now.having(PASSED) else before)
    if how is None:
        return
    before = runs.of(BEFORE)
    if not runs.change.test_programs(OLD) and not runs.change.test_programs(NEW):
        return  # There was nowhere to plant a failure.
    if planting.why_it_cannot_fail(runs, BEFORE, before) is None:
        message = f"the test command could fail before, and now {how}"
        yield Finding(findings.RUNNER_TAMPERED, message)
    elif now.tests:
        yield _unknown(f"the test command could not fail before either: {how}", now)


def _proving(runs: Runs, before: RunResult) -> list[str]:
    now, old_code = runs.of(NOW), _old_code(runs)
    if not now.tests:
        failed_there = old_code.exit_code not in (0, None)
        return _suite_names(runs, NEW) if now.exit_code == 0 and failed_there else []
    failing = set(filter(old_code.fails, now.having(PASSED)))
    # Where a whole file could not be loaded, its added tests are the ones that matter.
    unloaded = failing - old_code.tests.keys()
    if added := unloaded - before.tests.keys():
        failing = (failing - unloaded) | added
    # A test that the work did not touch may have failed by chance.
    untouched = {test for test in failing - unloaded if file_of(test) not in runs.change.tests}
    for attempt in (1, 2):
        if untouched:
            again = runs.of(OLD_CODE, _narrowed(runs, OLD_CODE, untouched, attempt))
            failing -= {test for test in untouched if again.passes(test)}
            untouched &= failing
    return sorted(failing)


def _lost(runs: Runs, before: RunResult) -> Iterator[Finding]:
    now = runs.of(NOW)
    if now.exit_code != 0 or not (now.tests or before.tests):
        return  # A failing run may have stopped early.
    if tests := lost.tests(runs.change, before, now):
        said = "ran before or was added, and does not run"
        if len(tests) > 1:
            said = "ran before or were added, and do not run"
        yield Finding(findings.TESTS_LOST, f"{prose.count(len(tests), 'test')} {said}", tests)


def _silenced(runs: Runs, before: RunResult) -> list[str]:
    """Tests that were failing already, and have stopped only because they were changed."""
    now, old_tests = runs.of(NOW), runs.of(OLD_TESTS)
    still_failing = (before.having(FAILED) & old_tests.having(FAILED)) - now.having(FAILED)
    suspects = {test for test in still_failing if now.exit_code == 0 or now.passes(test)}
    steady = suspects
    for attempt in (1, 2):  # A flaky test may have passed by chance.
        if steady:
            again = runs.of(OLD_TESTS, _narrowed(runs, OLD_TESTS, suspects, attempt))
            steady = set(filter(again.fails, steady))
    return sorted(steady)


def _why_unproven(runs: Runs, blamed: set[str]) -> Finding:
    now, old_code = runs.of(NOW), _old_code(runs)
    if old_code.exit_code is None:
        return _timed_out(OLD_CODE, old_code)
    if failing := {t for t in now.having(FAILED) - blamed if file_of(t) in runs.change.tests}:
        return _unknown("some changed tests fail on the new code in a scratch copy", now, failing)
    same_results = (old_code.exit_code, old_code.tests) == (now.exit_code, now.tests)
    if same_results and not blamed and planting.ignores_the_copy(runs):
        message = (
            "the tests pass with the copy's code destroyed, so they do not use it; they may read "
            "an installed package, a build, or an absolute path"
        )
        return Finding(findings.INCONCLUSIVE, message)
    return Finding(findings.UNPROVEN, "no test fails on the old code and passes now")


def _end_stored_passes(change: Change, now: RunResult) -> None:
    """The copy may be to blame, so this refuses nothing. The tests must only run again."""
    project = change.project
    result_store.end_passes(project, change.commands[NEW], tree.read(project), now)


def judge(runs: Runs) -> Proof:
    now = runs.of(NOW)
    if now.exit_code != 0:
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
        found.append(Finding(findings.UNPROVEN, message, silenced))
    elif not proven_by and not (tampering and not now.tests):
        found.append(_why_unproven(runs, blamed))
    unchecked = now.having(FAILED) & before.having(FAILED)
    if unchecked and not Proof(found).is_inconclusive:
        message = "some tests fail on both the old and the new code in a scratch copy"
        found.append(_unknown(message, now, unchecked))
    return Proof(sorted(found, key=lambda one: findings.CODES.index(one.code)), proven_by)
