"""Which runs a change needs, and what their results mean."""

from collections.abc import Collection, Iterator, Sequence

from gatework.features.proof import findings, lost, tampering
from gatework.features.proof.change import BEFORE, NOW, OLD_CODE, OLD_TESTS, Comparison, Mix
from gatework.features.proof.findings import Proof, ProofFinding
from gatework.features.proof.runs import Runs, Variation
from gatework.git import tree
from gatework.git.versions import NEW, OLD
from gatework.running import result_store, runners
from gatework.running.result_store import Job
from gatework.running.results import (
    RunResult,
    file_of,
    name_after_a_move,
    place_text,
    without_parameters,
)
from gatework.running.runners.interface import FAILED, PASSED, QUARANTINED, SKIPPED
from gatework.running.suites import Choice
from gatework.support import prose, syntax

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
    if runs.change.inline.keys() - runs.change.tests:  # New code has brought its own tests along.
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


def _failing_in(runs: Runs, tests: set[str], mix: Mix, trial: Variation | None = None) -> set[str]:
    run = runs.of(mix, trial)
    failing = run.having(FAILED, QUARANTINED)
    # A case whose label differs in each run, as with an address in it, goes by its function.
    functions = set(map(without_parameters, failing))
    relabelled = {t for t in tests - run.tests.keys() if without_parameters(t) in functions}
    return relabelled | (tests & failing) | set(filter(run.fails, tests))


def _steady(
    runs: Runs, suspects: set[str], narrowed: Sequence[Mix], whole: Sequence[Mix]
) -> set[str]:
    """Those that, in reruns of those mixes, keep failing on the new code and passing on the old."""

    def agreeing(tests: set[str], mix: Mix, trial: Variation) -> set[str]:
        if not tests:
            return set()
        failing = _failing_in(runs, tests, mix, trial)
        return tests - failing if mix == BEFORE else failing

    steady = suspects
    for attempt, mix in enumerate(narrowed, 1):
        steady = agreeing(steady, mix, _narrowed(mix, suspects, attempt))
    # The others are flaky, or depend on the tests that were left out. Whole runs tell which.
    doubtful = suspects - steady if whole else set()
    for attempt, mix in enumerate(whole, 4):
        doubtful = agreeing(doubtful, mix, Variation(f"{mix}, again", attempt=attempt))
    return _unlike_chance(runs, steady | doubtful, OLD_TESTS)


def _steadily_broken(runs: Runs, suspects: set[str]) -> set[str]:
    if runs.of(OLD_TESTS).tests:
        whole = [OLD_TESTS, OLD_TESTS, BEFORE, OLD_TESTS, BEFORE]
        return _steady(runs, suspects, [OLD_TESTS, BEFORE, OLD_TESTS], whole)
    # A runner that reported once and no longer does may be broken for the old code too.
    again = [BEFORE, OLD_TESTS] if runs.of(BEFORE).tests else [OLD_TESTS]
    return _steady(runs, suspects, again, whole=[])


def _suite_names(runs: Runs, version: str) -> list[str]:
    """With no report, the changed test files are the nearest thing to the tests' names."""
    changed = runs.change.tests.intersection(runs.change.test_programs(version))
    return sorted(changed | runs.change.inline.keys()) or [_WHOLE_SUITE]


def _why(run: RunResult, tests: list[str]) -> list[str]:
    """The first few tests' own reasons. The end of a run's output is often about other things."""
    reasons = [place_text(run.reasons[test]) for test in tests if test in run.reasons]
    return reasons[:3] or run.output


def _broken(change: Comparison, message: str, tests: list[str], run: RunResult) -> ProofFinding:
    """A rename breaks the old tests and no behaviour, so the reader is told of it."""
    texts = (change.text_of_tests(file, OLD) for file in set(map(file_of, tests)))
    if gone := sorted(change.gone_names.intersection(syntax.words("\n".join(texts)))):
        which = "a name that is" if len(gone) == 1 else "names that are"
        message += f"; the old tests use {which} gone ({prose.some(gone)})"
    return ProofFinding(findings.BEHAVIOUR_CHANGED, message, tests, _why(run, tests))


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
        steady = sorted(_steadily_broken(runs, suspects))
        if steady == [_WHOLE_SUITE]:
            message = "the old tests passed before, and fail on the new code"
            yield _broken(runs.change, message, _suite_names(runs, OLD), after)
        elif steady:
            verb = "cannot run" if after.failed_whole else "fail" + "s" * (len(steady) == 1)
            message = (
                f"{prose.count(len(steady), 'test')} passed before, and {verb} on the new code"
            )
            yield _broken(runs.change, message, steady, after)
    elif before.exit_code == 0 and after.exit_code != 0 and runs.of(NOW).exit_code == 0:
        message = "the old test command fails on the new code, though no reported test does"
        yield _unknown(message, after)


def _tampering(runs: Runs, before: RunResult) -> Iterator[ProofFinding]:
    now = runs.of(NOW)
    guide = now if now.having(PASSED) else before
    how = tampering.why_it_cannot_fail(runs, NOW, guide)
    if how is None:
        if tampering.only_a_linter_can_fail(runs, guide):
            message = "the test command could fail before, and now passes tests that raise an error"
            yield ProofFinding(findings.RUNNER_TAMPERED, message)
        return
    before = runs.of(BEFORE)
    if not any(tampering.has_room_for_a_failure(runs.change, m, before) for m in (BEFORE, NOW)):
        return
    if tampering.why_it_cannot_fail(runs, BEFORE, before) is None:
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
    # A test inside new code has no place in the old. It proves nothing if it has only moved.
    arrived = now.having(PASSED) - {*before.tests, *old_code.tests}
    inside = {test for test in arrived if file_of(test) in runs.change.inline}
    gone = set(map(name_after_a_move, before.tests.keys() - now.tests.keys()))
    failing = (failing | inside) - {test for test in inside if name_after_a_move(test) in gone}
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


def _ran_to_its_end(run: RunResult) -> bool:
    has_no_tests = runners.ran_nothing("\n".join(run.output))
    return not run.stopped_early and (not run.failed_whole or has_no_tests)


def _lost(runs: Runs, before: RunResult, named: Collection[str]) -> Iterator[ProofFinding]:
    """`named` has the tests of which more is known."""
    now = runs.of(NOW)
    if not (_ran_to_its_end(now) and (now.tests or before.tests)):
        return
    gone, emptied = lost.lost_tests(runs.change, before, now)
    gone, emptied = {t for t in gone if not now.fails(t)} - set(named), emptied - set(named)
    is_one = len(gone | emptied) == 1
    ends = []
    if gone:
        ends.append("does not run" if is_one else "do not run")
    if emptied:
        ends.append("cannot fail")
    if ends:
        said = f"ran before or {'was' if is_one else 'were'} added, and {' or '.join(ends)}"
        message = f"{prose.count(len(gone | emptied), 'test')} {said}"
        yield ProofFinding(findings.TESTS_LOST, message, sorted(gone | emptied))


def _had_tests_to_run(change: Comparison, run: RunResult) -> bool:
    """Of the old tests. A command that names a new file fails without it, though no test does."""
    words = {word.partition("::")[0].removeprefix("./") for word in change.commands[OLD].split()}
    names_a_new_file = not words.isdisjoint(change.files[NEW].keys() - change.files[OLD].keys())
    has_tests = bool(change.test_programs(OLD) or change.inline)
    is_empty = runners.ran_nothing("\n".join(run.output))
    return has_tests and run.said_no and not (names_a_new_file or is_empty)


def _still_failing(runs: Runs) -> set[str]:
    """The old tests that fail on the old code and on the new."""
    old_tests = runs.of(OLD_TESTS)
    if not (old_tests.failed_whole or old_tests.having(FAILED, QUARANTINED)):
        return set()
    both = (runs.of(BEFORE), old_tests)
    if any(run.failed_whole and not _had_tests_to_run(runs.change, run) for run in both):
        return set()
    failing = {test for run in both for test in run.having(FAILED, QUARANTINED)} or {_WHOLE_SUITE}
    return _failing_in(runs, _failing_in(runs, failing, BEFORE), OLD_TESTS)


def _no_longer_failing(tests: set[str], before: RunResult, now: RunResult) -> set[str]:
    if not tests:
        return set()
    is_complete, failing = _ran_to_its_end(now), now.having(FAILED)
    # One may fail under a new label, in another file, or as a part of its file.
    others = now.having(FAILED, QUARANTINED) - before.tests.keys()
    names, files = set(map(name_after_a_move, others)), set(map(file_of, others))

    def has_stopped(test: str) -> bool:
        if test == _WHOLE_SUITE:
            return now.exit_code == 0 or (is_complete and not failing)
        if test in now.tests:
            return now.tests[test] in (PASSED, SKIPPED)
        goes_on = name_after_a_move(test) in names or test in files or file_of(test) in failing
        return is_complete and not goes_on

    return set(filter(has_stopped, tests))


def _switched_off(runs: Runs, before: RunResult) -> set[str]:
    """Failing tests that the new code did not mend, but keeps from running."""
    after = runs.of(OLD_TESTS)
    relabelled = set(map(without_parameters, after.ran - before.tests.keys()))
    ended = (before.having(FAILED, QUARANTINED) & before.ran) - after.ran
    return {test for test in ended if without_parameters(test) not in relabelled}


def _silenced(runs: Runs, before: RunResult) -> Iterator[ProofFinding]:
    """Tests that were failing already, and have stopped only because tests were changed."""
    failing = _still_failing(runs) if runs.change.touches_tests else set()
    stopped = _no_longer_failing(failing | _switched_off(runs, before), before, runs.of(NOW))
    suspects, off = stopped & failing, stopped - failing
    tests = sorted(_steady(runs, suspects, [OLD_TESTS] * 2, [OLD_TESTS] * 3) | off)
    subject = prose.count(len(tests), "test")
    if tests == [_WHOLE_SUITE]:
        subject, tests = "the old tests", _suite_names(runs, OLD)
    if tests:
        why = "would still fail if the tests had not been changed"
        message = (
            f"{subject} failed before, and {'the new code has not mended that' if off else why}"
        )
        output = _why(before if off else runs.of(OLD_TESTS), tests)
        yield ProofFinding(findings.TESTS_SILENCED, message, tests, output)


def _why_unproven(runs: Runs, blamed: set[str]) -> ProofFinding:
    now, old_code = runs.of(NOW), _old_code(runs)
    if old_code.exit_code is None:
        return _timed_out(OLD_CODE, old_code)
    if failing := {t for t in now.having(FAILED) - blamed if file_of(t) in runs.change.tests}:
        return _unknown("some changed tests fail on the new code in a scratch copy", now, failing)
    same_results = (old_code.exit_code, old_code.tests) == (now.exit_code, now.tests)
    if same_results and not blamed and tampering.ignores_the_copy(runs):
        message = (
            "the tests pass with the copy's code destroyed, so they do not use it; they may read "
            "an installed package, a build, or an absolute path"
        )
        return ProofFinding(findings.INCONCLUSIVE, message)
    return ProofFinding(findings.UNPROVEN, findings.NO_TEST_PROVES_IT)


def _unchecked(runs: Runs, before: RunResult) -> Iterator[ProofFinding]:
    now, old_tests = runs.of(NOW), runs.of(OLD_TESTS)
    never_pass = before.exit_code and old_tests.exit_code and not before.having(PASSED)
    if failing := now.having(FAILED) & before.having(FAILED):
        message = "some tests fail on both the old and the new code in a scratch copy"
        yield _unknown(message, now, failing)
    elif never_pass and runs.change.test_programs(OLD):
        yield _unknown("the old tests do not pass on the old code in a scratch copy", before)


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
    silenced = list(_silenced(runs, before))
    found = [*_changed_behaviour(runs, before), *silenced]
    blamed = {test for one in found if one.code != findings.INCONCLUSIVE for test in one.tests}
    if now.exit_code != 0 and not now.having(PASSED):
        message = f"the test command exits with {now.exit_code} in a scratch copy"
        return Proof(found if blamed else [_unknown(message, now)])
    tampered, proving = list(_tampering(runs, before)), _proving(runs, before)
    found += [*tampered, *_lost(runs, before, [*proving, *(t for f in silenced for t in f.tests)])]
    if not (proving or silenced or (tampered and not now.tests)):
        found.append(_why_unproven(runs, blamed))
    if not (silenced or Proof(found).is_inconclusive):
        found += _unchecked(runs, before)
    # A test that had to change is no proof, and neither is one that only follows a new name.
    is_rename = bool(blamed and runs.change.gone_names) and not runs.change.adds_behaviour
    proven_by = [] if is_rename else [test for test in proving if test not in blamed]
    return Proof(findings.in_order(found), proven_by)
