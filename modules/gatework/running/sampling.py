"""Running the tests that are nearest to a change, to find a failure before the whole suite does.

It can only find failures. A pass comes from the whole command alone.
"""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice

from gatework.config.project import Project
from gatework.git import tree
from gatework.running import activity
from gatework.running.base import Base
from gatework.running.nearest import Nearest
from gatework.running.result_store import Job
from gatework.running.results import NEW, RunResult, file_of, identity
from gatework.running.runners.interface import FAILED, PASSED
from gatework.running.suites import Choice, Tests
from gatework.running.timings import Timings

QUICK_SUITE = 3  # seconds; such a one has ended before a part of it would have
_TIME_FOR_A_PART = 10  # seconds
_MOST_CONFIRMED = 20  # failing tests


def parts(project: Project, job: Job, code: tree.Tree) -> Iterator[list[str]]:
    """The files of each part that is worth a run, the nearest first."""
    timings = Timings.of(project, job.command)
    is_quick = timings.runners is not None and timings.seconds < QUICK_SUITE
    if job.suite is None or job.change is None or job.files or is_quick:
        return
    near = Nearest(project.root, code.files, job.change, job.cwd, timings)
    seconds, done = min(_TIME_FOR_A_PART / 2, timings.seconds / 10), list[str]()
    for choose in (near.closest, partial(near.further, but=done)):
        done.extend(files := choose(seconds))
        if len(done) >= len(near.test_files):  # That is the whole suite.
            return
        if files and near.can_be_chosen(job.script, job.cwd, files):
            yield files


def _passing_at(base: Base, tests: Collection[str]) -> set[str]:
    """In the same part. A file passes if some of its tests do, and none fails."""
    run = base.of_tests(tests) if tests else None
    if run is None:
        return set()
    passed, failed = run.having(PASSED), run.having(FAILED)
    return set(tests) & (passed | set(map(file_of, passed)) - set(map(file_of, failed)))


def _real_failures(
    project: Project, job: Job, code: tree.Tree, run: RunResult, stop: Callable[[], bool]
) -> RunResult | None:
    """Those that fail again, and that pass without the change though they run apart there too."""
    assert job.suite
    excused = {*map(identity, [*job.suite.quarantine, *Timings.of(project, job.command).excused])}
    failing = [test for test in sorted(run.having(FAILED)) if identity(test) not in excused]
    if not failing and not run.hanging:
        return None
    # What hangs must be far quicker without the change, and not only a little.
    at_base = job if failing else job._replace(timeout=job.timeout / 2)
    with Base(project, at_base, code, stop) as base:
        old = (t for t in failing or run.hanging if "::" not in t or not base.has_edited(t))
        suspects = list(islice(old, _MOST_CONFIRMED))
        suspects = [test for test in suspects if "::" in test] or suspects[:1]
        if failing and suspects:
            run = Tests(job, project.root, code.files, stop).some(
                Choice.of(suspects)._replace(is_sample=True)
            )
        is_repeated = run.hanging or not run.having(FAILED).isdisjoint(suspects)
        real = _passing_at(base, suspects if is_repeated else ())
    real &= run.having(FAILED) if failing else set(run.hanging)
    return run._replace(kinds=dict.fromkeys(sorted(real), NEW)) if real else None


def run(
    project: Project, job: Job, code: tree.Tree, files: list[str], stop: Callable[[], bool]
) -> RunResult:
    """Those files' tests. Only the failures that have a kind are real."""
    job = job._replace(timeout=min(job.timeout, _TIME_FOR_A_PART))
    with activity.noted(project, job.command), activity.turn_to_test(project, stop):
        first = Tests(job, project.root, code.files, stop).some(Choice((), files, is_sample=True))
        found = None if stop() else _real_failures(project, job, code, first, stop)
    if found:
        Timings.of(project, job.command).with_failures_of(found).save(project, job.command)
    return found or first._replace(kinds={})
