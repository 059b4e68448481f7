"""How much of the suite a proof runs. One whole run of today's code is enough for most."""

from pathlib import PurePosixPath

from gatework.features.proof import analysis, findings
from gatework.features.proof.change import NOW, OLD_TESTS, Comparison
from gatework.features.proof.findings import Proof
from gatework.features.proof.runs import Runs, Variation
from gatework.git.versions import NEW, OLD
from gatework.running import runners
from gatework.running.nearest import Nearest
from gatework.running.results import RunResult, file_of
from gatework.running.runners.interface import FAILED, PASSED, QUARANTINED, SKIPPED
from gatework.running.sampling import QUICK_SUITE
from gatework.running.suites import Choice
from gatework.running.timings import Timings

_SHARE_FOR_NEAR_TESTS = 1 / 30  # of the suite's time; they run in each mix


def _nearest(change: Comparison, whole: RunResult, timings: Timings) -> Nearest | None:
    """None where the runners cannot choose files."""
    can_choose = all(runners.named(name).test_files for name in set(whole.runners.values()))
    if not (whole.tests and can_choose):
        return None
    return Nearest(change.project.root, change.files[NEW], change.change, change.cwd, timings)


def nearest_files(change: Comparison, whole: RunResult, seconds: float) -> list[str]:
    """The test files likeliest to notice a break in the changed code. None for all."""
    near = _nearest(change, whole, Timings().after(whole))
    closest = near.fitting([*near.closest(), *near.further], seconds) if near else []
    if not closest:
        return []
    found = {*closest, *change.tests} & whole.runners.keys()
    return sorted(found) if whole.runners.keys() - found else []


def _test_files(change: Comparison, whole: RunResult) -> list[str]:
    """Those that the proof needs. None where it needs all, as after a change to their config."""
    timings = Timings().after(whole)
    near = _nearest(change, whole, timings)
    if near is None or change.commands[OLD] != change.commands[NEW]:
        return []
    changed = set(filter(change.owns, change.tests)) - change.inline.keys()
    came_or_went = (p for p in changed if p not in change.files[OLD] or p not in change.files[NEW])
    if changed - whole.runners.keys() - {p for p in came_or_went if near.runners_of(p)}:
        return []  # Helpers, data or config
    unchanged = [path for path in near.test_files if path not in changed]
    found = changed | set(map(file_of, whole.having(FAILED, QUARANTINED)))
    found.update(filter(change.owns, change.inline))
    found.update(near.using({PurePosixPath(path).stem for path in changed}, unchanged))  # importers
    seconds = max(0.5, whole.seconds * _SHARE_FOR_NEAR_TESTS)
    if change.code and not changed:  # Only an old test can prove it.
        found.update(near.fitting([*near.closest(), *near.further], seconds))
    if change.code:  # The code may be why they are skipped.
        skipping = set(map(file_of, whole.having(SKIPPED)))
        found.update(near.fitting(near.by_distance(skipping), seconds))
    if not found.intersection(
        change.files[OLD], change.files[NEW], map(file_of, whole.having(PASSED))
    ):
        # A runner that has nothing to run fails, and a planted test needs a file that loads.
        passing = set(map(file_of, whole.having(PASSED))).intersection(unchanged)
        found.update(sorted(passing, key=lambda path: (timings.by_file.get(path, 0), path))[:1])
    return sorted(found) if whole.runners.keys() - found else []


def _goes_as_in(whole: RunResult, part: RunResult, files: list[str]) -> bool:
    """Whether those tests do in the copy, and apart, what they do in the whole suite."""
    failing = {test for test in whole.having(FAILED) if file_of(test) in files}
    ends_alike = (part.exit_code == 0) == (whole.exit_code == 0)
    return ends_alike and bool(part.ran) and part.having(FAILED) == failing


def _in_part(runs: Runs, whole: RunResult) -> Proof | None:
    """None if only the whole suite can tell."""
    # Any old test may be the one that fails on the old code.
    must_search = runs.change.code and (runs.limits.is_thorough or whole.seconds < QUICK_SUITE)
    if whole.seconds < QUICK_SUITE and not runs.change.tests:
        return None
    if not (files := _test_files(runs.change, whole)):
        return None
    runs.files = files
    proof = analysis.judge(runs) if _goes_as_in(whole, runs.of(NOW), files) else None
    runs.files = ()
    if proof is None or proof.proven_by or not must_search:
        return proof
    is_open = any(one.code in (findings.UNPROVEN, findings.INCONCLUSIVE) for one in proof.findings)
    return None if is_open else proof


def _holds_in_the_copy(runs: Runs, proof: Proof) -> bool:
    """A test that passes only in the checkout fails on any code in the copy, and shows nothing."""
    silenced = (one.tests for one in proof.findings if one.code == findings.TESTS_SILENCED)
    tests = [*proof.proven_by, *(test for some in silenced for test in some)]
    if not (runs.borrowed and tests):
        return True
    if not (runs.borrowed.tests and runs.of(OLD_TESTS).tests):
        return runs.change.touches_tests and runs.of(OLD_TESTS).exit_code == 0
    passing = runs.borrowed.having(PASSED).intersection(tests)
    trial = Variation("the tests that failed before", {}, Choice.of(passing))
    return not (passing and any(map(runs.of(NOW, trial).fails, passing)))


def judge(runs: Runs) -> Proof:
    if proof := _in_part(runs, runs.of(NOW)):
        return proof
    if _holds_in_the_copy(runs, proof := analysis.judge(runs)):
        return proof
    runs.may_borrow = False
    return analysis.judge(runs)
