"""The stored results of runs, by the job and by the digest of the code that it ran on.

That digest misses ignored files and the environment, so only a run can tell that they have
changed. A later failure on the same code therefore ends a pass, whoever sees it.
"""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from gatework.config.project import Project
from gatework.git import tree
from gatework.git.change import Change
from gatework.running.results import FLAKY, RunResult
from gatework.running.runners.interface import FAILED
from gatework.support import cache, files, locks
from gatework.support.hashing import fingerprint

_INDEX = "results/index"  # in the cache; each result is a file beside it
_KEPT, _KEPT_OF_A_JOB, _KEPT_OF_WORKSPACES = 500, 16, 60


class Suite(NamedTuple):
    """Makes a job a run of tests, whose results are asked for by name."""

    report: str = ""  # JUnit XML that the command writes by itself
    quarantine: Sequence[str] = ()
    ignores_coverage: bool = False  # as it does in any run of only some tests


class Job(NamedTuple):
    """A command, and all else that decides whether one of its runs can stand in for another."""

    script: str
    args: Sequence[str] = ()
    timeout: float = 1800
    paths: Sequence[str] = ()  # the part of the code that it depends on; empty for all of it
    env: Mapping[str, str] = {}
    about: str = ""  # what the result depends on besides the code
    reusable: bool = True
    must_run_tests: bool = False  # it fails if the runner says that it ran none
    since: float = 0  # a run that ended before this time does not answer for it
    in_workspace: bool = False  # it runs on a copy, and not in the checkout
    cwd: str = ""  # from the project's root
    files: Sequence[str] = ()  # from the root; they follow `args`, in as many runs as it takes
    suite: Suite | None = None
    change: Change | None = None  # what a failure is compared with

    @property
    def key(self) -> str:
        quarantine = self.suite.quarantine if self.suite else ()
        return fingerprint(
            [self.command, self.args, self.files, self.paths, self.about, quarantine]
        )

    @property
    def command(self) -> str:
        return f"cd {self.cwd} && {self.script}" if self.cwd else self.script

    def digest(self, project: Project, code: tree.Tree) -> str:
        return tree.digest(code.without(tree.byproducts(project), self.paths))


class _Entry(NamedTuple):
    job: str  # its key
    script: str
    paths: Sequence[str]
    in_workspace: bool
    digest: str
    passed: bool
    at: float

    @property
    def file(self) -> str:
        return f"results/{self.job}-{self.digest}"


class _Index(NamedTuple):
    entries: list[_Entry]  # the latest last
    ended: list[float]  # when each of the latest passes to be ended had been made
    heard: list[float]  # when each of the latest stored failures that were acted on had been made


def _load(project: Project) -> _Index:
    stored = cache.load(str(project.root), _INDEX)
    entries, ended, heard = stored if isinstance(stored, tuple) else ([], [], [])
    return _Index([_Entry(*fields) for fields in entries], ended, heard)


@contextmanager
def _editing(project: Project) -> Iterator[_Index]:
    with locks.locked(project.state_path("results.lock")):
        index = _load(project)
        before = {one.file for one in index.entries}
        yield index
        kept = index.entries[-_KEPT:]
        lists = (list(map(tuple, kept)), index.ended[-_KEPT:], index.heard[-_KEPT:])
        cache.save(str(project.root), _INDEX, lists)
        for name in before - {one.file for one in kept}:
            with suppress(OSError):
                files.remove(project.state / "cache" / name)


def add(project: Project, job: Job, result: RunResult) -> None:
    """It takes the place of that job's earlier result on the same code."""
    new = _Entry(
        job.key, job.command, job.paths, job.in_workspace, result.digest, result.passed, result.at
    )
    with _editing(project) as index:
        cache.save(str(project.root), new.file, tuple(result))
        entries = [*(one for one in index.entries if one.file != new.file), new]
        surplus = [one for one in entries if one.job == new.job][:-_KEPT_OF_A_JOB]
        surplus += [one for one in entries if one.in_workspace][:-_KEPT_OF_WORKSPACES]
        index.entries[:] = [one for one in entries if one not in surplus]


def _results(project: Project, entries: Iterable[_Entry]) -> Iterator[RunResult]:
    stored = (cache.load(str(project.root), one.file) for one in entries)
    return (RunResult(*fields) for fields in stored if isinstance(fields, tuple))


def find(project: Project, job: Job, digest: str) -> RunResult | None:
    """How the job last ended on that code."""
    wanted, entries = (job.key, digest), _load(project).entries
    fitting = (one for one in entries if (one.job, one.digest) == wanted and one.at >= job.since)
    return next(_results(project, fitting), None)


def find_whatever_its_paths(project: Project, job: Job, code: tree.Tree) -> RunResult | None:
    """How the job last ended on that code, under a gate with any `paths`."""
    same = (one for one in reversed(_load(project).entries) if one.script == job.command)
    jobs = (
        job._replace(paths=list(paths)) for paths in dict.fromkeys(tuple(e.paths) for e in same)
    )
    return next(filter(None, (find(project, one, one.digest(project, code)) for one in jobs)), None)


def latest(project: Project, job: Job) -> RunResult | None:
    """How the job last ended, on any code."""
    key, entries = job.key, reversed(_load(project).entries)
    return next(_results(project, (one for one in entries if one.job == key)), None)


def of_command(project: Project, command: str) -> RunResult | None:
    """How it last ended in the checkout, on any code and for any job."""
    entries = (one for one in reversed(_load(project).entries) if not one.in_workspace)
    return next(_results(project, (one for one in entries if one.script == command)), None)


def failures_on(project: Project, code: tree.Tree) -> list[RunResult]:
    """Of any job that ran in the checkout, on that code. The latest is last."""
    byproducts = tree.byproducts(project)
    failed = (one for one in _load(project).entries if not (one.passed or one.in_workspace))
    current = (
        one for one in failed if one.digest == tree.digest(code.without(byproducts, one.paths))
    )
    return list(_results(project, current))


def find_pass(project: Project, job: Job, digest: str) -> RunResult | None:
    """Only a pass may stand in for a gate's run."""
    found = find(project, job, digest) if job.reusable else None
    return found if found and found.passed else None


def has_ever_passed(project: Project, job: Job) -> bool:
    """Whether it is worth reading the code, which is slow, to look for a pass."""
    key = job.key
    return job.reusable and any(one.passed and one.job == key for one in _load(project).entries)


def end_passes(project: Project, script: str, code: tree.Tree, failure: RunResult) -> None:
    """End the command's passes on that code, for every item. One failure does so only once.

    stop_command and test_command speak for each other.
    """
    settings, byproducts = project.config.settings, tree.byproducts(project)
    tests = {settings.command_at_stop, settings.test_command}
    failing = tests if script in tests else {script}

    @functools.cache
    def digest_of(*paths: str) -> str:
        return tree.digest(code.without(byproducts, paths))

    def has_seen_it_flake(passed: RunResult) -> bool:
        failed = failure.having(FAILED)
        return bool(failed) and not failure.kinds and failed <= set(passed.of_kind(FLAKY))

    with _editing(project) as index:
        if failure.at in index.heard:
            return
        index.heard.append(failure.at)
        for one in [one for one in index.entries if one.passed and not one.in_workspace]:
            is_same = one.script in failing and one.digest == digest_of(*one.paths)
            if is_same and not any(map(has_seen_it_flake, _results(project, [one]))):
                index.entries.remove(one)
                index.ended.append(one.at)


def last_ended(project: Project) -> list[float]:
    """It changes whenever a pass is ended."""
    return _load(project).ended[-1:]


def forget_workspaces(project: Project) -> None:
    with _editing(project) as index:
        index.entries[:] = [one for one in index.entries if not one.in_workspace]
