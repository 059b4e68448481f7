"""Running a job in the checkout, with its result stored, and if need be detached.

`python -m` is the detached process.
"""

import contextlib
import functools
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.git import tree
from gatework.running import activity, diagnosis, execution, result_store, sampling
from gatework.running.base import Base
from gatework.running.result_store import Job
from gatework.running.results import KNOWN, NEW, RunResult
from gatework.running.runners.interface import FAILED
from gatework.running.suites import Tests
from gatework.running.timings import Timings
from gatework.support import cache, files, layout, locks

_MOST_RESTARTS = 3  # in a row: a run may itself be what keeps changing the code
_TIME_TO_UNDO = 2  # seconds; in a longer run, a file may be changed and changed back

Stop = Callable[[], bool]


class _Progress(NamedTuple):
    """What is known of a job's latest run in the checkout, beyond its result."""

    running: str | None = None  # the digest of the code that it began with, until it ends
    uncollected: tuple[Any, ...] | None = None  # a detached run's RunResult
    restarts: int = 0  # how many in a row were stopped as outdated
    sampled: str = ""  # the digest of the code on which a part of its tests last ran

    @classmethod
    def of(cls, project: Project, job: Job) -> "_Progress":
        found = cache.load(str(project.root), f"progress/{job.key}")
        return cls(*found) if isinstance(found, tuple) else cls()

    def save(self, project: Project, job: Job) -> None:
        cache.save(str(project.root), f"progress/{job.key}", tuple(self))


def _lock(project: Project, job: Job) -> Path:
    return project.state_path("commands", job.key)


def _stop_file(project: Project, job: Job) -> Path:
    """A run ends once this exists. A signal could not cross a sandbox."""
    return _lock(project, job).with_suffix(".stop")


def is_running(project: Project, job: Job) -> bool:
    return locks.is_locked(_lock(project, job))


def _ends_before(project: Project, job: Job, gives_up: Stop) -> bool:
    """Wait for the run that is under way, if there is one."""
    while is_running(project, job):
        if gives_up():
            return False
        time.sleep(0.05)
    return True


def _edited(project: Project) -> list[str]:
    """What agents wrote since the latest run began."""
    log = project.root / layout.EDITED
    return log.read_text("utf-8", "replace").splitlines() if log.exists() else []


def _byproducts(
    project: Project, before: tree.Tree, after: tree.Tree, suspects: Sequence[str]
) -> tree.Files:
    """The untracked files that the run made, as far as that can be told.

    A new file may also have come from someone's shell. In doubt it is only a suspect: it counts as
    code, unless a second run changes it again.
    """
    known, edited = tree.byproducts(project), _edited(project)
    changed = set(tree.differing(before.files, after.files)) & after.untracked - set(edited)
    tracked = before.files.keys() - before.untracked if changed else set()
    code_suffixes = {PurePosixPath(path).suffix for path in tracked} - {""}

    def was_made(path: str) -> bool:
        if path in suspects or (path in known and before.files.get(path) in (None, known[path])):
            return True
        looks_like_code = PurePosixPath(path).suffix in code_suffixes
        return path not in before.files and not looks_like_code and layout.BY_SHELL not in edited

    return {path: after.files[path] for path in changed if was_made(path)}


def _diagnosed(project: Project, job: Job, code: tree.Tree, stop: Stop) -> RunResult:
    tests = Tests(job, project.root, code.files, stop)
    result = tests.whole()
    if result.hanging and not stop():
        return result._replace(kinds=dict.fromkeys(result.hanging, NEW))
    if not (result.said_no and result.having(FAILED)):
        return result
    earlier = result_store.latest(project, job)
    with Base(project, job, code, stop) as base:
        result = diagnosis.with_kinds(
            result, tests, base, earlier.of_kind(KNOWN) if earlier else ()
        )
    return result._replace(base=job.change.base if job.change and not job.change.before else None)


def _execute(project: Project, job: Job, code: tree.Tree, stop: Stop) -> RunResult:
    timings = Timings.of(project, job.command)
    expected = 0 if job.args or job.files else timings.seconds
    if job.suite is None:
        with activity.noted(project, job.command, expected):
            result = execution.execute(job, project.root, stop=stop)
    else:
        with activity.of_tests(project, job.command, stop, expected):
            result = _diagnosed(project, job, code, stop)
    timings.after(result).save(project, job.command)
    return result


def _saved_again(
    project: Project, paths: Iterable[str], since: int, suspects: Sequence[str]
) -> list[str]:
    """The files that were written meanwhile and are as they were, as after `git stash` and back.

    One that this happens to in two runs in a row is written by the command itself.
    """
    root, found = str(project.root), list[str]()
    own = stored if isinstance(stored := cache.load(root, "rewritten"), set) else set()
    for path in paths:
        with contextlib.suppress(OSError):
            if since < os.lstat(f"{root}/{path}").st_mtime_ns < time.time_ns():
                found.append(path)
    if twice := set(found).intersection(suspects):
        cache.save(root, "rewritten", own | twice)
    return sorted(set(found) - own - twice)


def _observed(
    project: Project,
    job: Job,
    before: tree.Tree,
    suspects: Sequence[str],
    how: Callable[[], RunResult],
) -> tuple[tree.Tree, RunResult]:
    """A run, and the code after it. Its result says which code it is about, and what moved."""
    known, began = tree.byproducts(project), time.time_ns()
    was = before.without(known, job.paths)
    files.remove(project.root / layout.EDITED)
    result = how()
    after = tree.read(project)
    made = _byproducts(project, before, after, suspects)
    tree.note_byproducts(project, made, after)
    now = after.without(known | made, job.paths)
    unsettled = [path for path in tree.differing(was, now) if path not in made]
    if not unsettled and result.seconds > _TIME_TO_UNDO:
        unsettled = _saved_again(project, now, began, suspects)
    # A failure is about the code that the run began with.
    digest = tree.digest(now if result.exit_code == 0 else was)
    return after, result._replace(digest=digest, unsettled=unsettled)


def _attempt(
    project: Project, job: Job, before: tree.Tree, suspects: Sequence[str], stop: Stop
) -> tuple[tree.Tree, RunResult]:
    digest, progress = (
        tree.keep(project, before.without(tree.byproducts(project), job.paths)),
        _Progress.of(project, job),
    )
    progress._replace(running=digest).save(project, job)
    after, result = _observed(
        project, job, before, suspects, lambda: _execute(project, job, before, stop)
    )
    # Something such as make has taken the part that ran before for all of them.
    is_skipped = result.exit_code == 0 and not result.tests and progress.sampled == digest
    return after, result._replace(ran_nothing=result.ran_nothing or is_skipped)


class Ran(NamedTuple):
    result: RunResult | None  # None: it has not ended, or was stopped
    code: tree.Tree | None = None  # as it was last read, if nothing has run since


def run_nearest(project: Project, job: Job, code: tree.Tree, stop: Stop) -> Ran:
    """The parts of the tests that are nearest to the change, up to one with a real failure."""
    sample, passed = sampling.Sample(project, job, code, stop), dict[str, str]()
    if not (first := next(parts := sample.parts(), None)):
        return Ran(None, code)

    def until_one_fails() -> RunResult:
        for part in chain([first], parts):
            if (result := sample.run(part)).kinds:
                break
            passed.update(result.tests)
        return result._replace(tests={**passed, **result.tests})

    code, result = _observed(project, job, code, [], until_one_fails)
    if result.tests and not is_running(project, job):
        _Progress.of(project, job)._replace(sampled=result.digest).save(project, job)
    return Ran(None if stop() or result.unsettled else result, code)


def _answer_since(project: Project, job: Job, code: tree.Tree, since: float) -> RunResult | None:
    """A stored pass, or however a run on this code has ended that the caller has waited for."""
    digest = job.digest(project, code)
    joined = result_store.find(project, job._replace(since=max(since, job.since)), digest)
    return joined or result_store.find_pass(project, job, digest)


def run(
    project: Project,
    job: Job,
    *,
    code: tree.Tree | None = None,
    detached: bool = False,
    stop: Stop = bool,
) -> Ran:
    """In the checkout, unless a pass on the same code is stored. It joins a run that is under way.

    `code` is the code as the caller has just read it.
    """

    def must_stop() -> bool:
        return stop() or _stop_file(project, job).exists()

    began = time.time()
    if is_running(project, job):
        code = None  # It may change meanwhile.
        if not _ends_before(project, job, stop):
            return Ran(None)
    with locks.locked(_lock(project, job), timeout=2 * job.timeout + 60):
        files.remove(_stop_file(project, job))
        after = code = code or tree.read(project)
        progress = _Progress.of(project, job)
        if (result := _answer_since(project, job, code, began)) is None:
            after, result = _attempt(project, job, code, [], must_stop)
            if result.exit_code is not None and result.unsettled:  # That is not what stands now.
                code = after
                after, result = _attempt(project, job, code, result.unsettled, must_stop)
            if must_stop():
                _Progress.of(project, job)._replace(running=None).save(project, job)
                return Ran(None, after)
            if not result.passed:
                result_store.end_passes(project, job.command, code, result)
            result_store.add(project, job, result)
        uncollected = tuple(result) if detached else None
        _Progress(uncollected=uncollected, sampled=progress.sampled).save(project, job)
        return Ran(result, after)


def stop_if_outdated(project: Project, job: Job, code: tree.Tree) -> None:
    """End a run that began on other code: it may hang on the very thing that was since mended."""
    progress = _Progress.of(project, job)
    began_with = progress.running and tree.kept(project, progress.running)
    if not began_with or progress.restarts >= _MOST_RESTARTS or not is_running(project, job):
        return
    now, edited = code.without(tree.byproducts(project), job.paths), _edited(project)
    changed = tree.differing(began_with, now)
    if any(path in began_with or path in edited for path in changed):  # A new file may be its own.
        _stop_file(project, job).touch()
        with locks.locked(_lock(project, job)):
            running = _Progress.of(project, job).running
            _Progress(running, restarts=progress.restarts + 1).save(project, job)


def _still_answers(project: Project, job: Job, result: RunResult) -> bool:
    """Whether a run that nobody collected may be given now."""
    if result.at < job.since or result.digest != job.digest(project, tree.read(project)):
        return False
    is_stored = result.passed and job.reusable
    return not is_stored or result_store.find_pass(project, job, result.digest) is not None


def run_detached(
    project: Project, job: Job, deadline: float, *, can_detach: bool, stop: Stop
) -> RunResult | None:
    """Run the job so that it outlives the caller, and wait until `deadline`. None: it still runs.

    Where nothing can outlive the caller, as in a sandbox, it waits for the whole run.
    """
    process, began, joins = None, time.time(), is_running(project, job)
    while _ends_before(project, job, lambda: time.monotonic() > deadline):
        progress = _Progress.of(project, job)
        result = RunResult(*progress.uncollected) if progress.uncollected else None
        if result:  # A failure is given once, so that the next call tries again.
            progress._replace(uncollected=None).save(project, job)
        if process:
            process.wait()
            return result or run(project, job).result  # No result: the cache is unwritable.
        if result and _still_answers(project, job, result):
            return result
        if joins and (result := _answer_since(project, job, tree.read(project), began)):
            return result
        if progress.running:
            said = (
                "The last run was cut off. If this one is too, run this command in the background."
            )
            print(said, file=sys.stderr)
        if progress.running or not can_detach:
            return run(project, job).result
        work = functools.partial(run, project, job, detached=True, stop=stop)
        process = detach(_lock(project, job), work)
    return None


def detach(lock: Path, work: Callable[[], object]) -> subprocess.Popen[bytes]:
    """Do the work in a process that outlives this one, and that holds the lock meanwhile."""
    import pickle

    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert process.stdin and process.stdout
    with process.stdin, process.stdout:
        pickle.dump((lock, work), process.stdin)
        process.stdin.flush()
        process.stdout.read(1)  # It holds the lock now.
    return process


def _work_detached() -> None:
    import pickle

    lock, work = pickle.load(sys.stdin.buffer)
    with locks.locked(lock, timeout=1):
        os.write(1, b"\n")
        work()


if __name__ == "__main__":
    _work_detached()
