"""Breaking the changed lines one at a time, to find those that no test would miss.

Broken code may do anything that the user may. So it runs in a copy of its own, which has no ignored
file but the dependencies.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from gatework.features.proof import behaviour, mutants, scope
from gatework.features.proof.change import NOW, Comparison
from gatework.features.proof.findings import Mutation, Proof, Survivor
from gatework.features.proof.mutants import Mutant
from gatework.features.proof.runs import Limits, OutOfTime, Runs
from gatework.git.versions import NEW, OLD
from gatework.running import activity, scratch
from gatework.running.result_store import Job
from gatework.running.results import RunResult, file_of, without_parameters
from gatework.running.runners.interface import FAILED, PASSED
from gatework.running.suites import Choice, Tests
from gatework.support import cache, syntax
from gatework.support.files import plain

STORED = "proof-mutation"
_SHARE_FOR_A_RUN = 1 / 20  # of the time; a whole suite may take twice that
_LINTED = (
    "the test command refuses even a harmless line, as a linter does; give one with only tests"
)


class _TimeIsUp(Exception):
    pass


class _NotTried(Exception):
    """Its text says why."""


def _passing(run: RunResult) -> set[str]:
    return set(map(without_parameters, run.having(PASSED)))


class _Trials:
    """Runs of one test command on broken code."""

    def __init__(self, runs: Runs, cleanup: ExitStack, seconds: float, deadline: float) -> None:
        self._runs, self._change, self._cleanup = runs, runs.change, cleanup
        self._seconds, self._deadline = seconds, deadline
        self._unbroken: dict[tuple[str, ...], RunResult | str] = {}
        self._unlinted: set[str] = set()

    def _must_end(self) -> bool:
        return self._runs.limits.stop() or time.monotonic() > self._deadline

    def _checkpoint(self) -> None:
        if self._must_end():
            raise _TimeIsUp

    @cached_property
    def _copy(self) -> scratch.Scratch:
        commands = self._change.commands.values()
        making = scratch.made(self._change, commands, self._checkpoint, with_ignored=False)
        return self._cleanup.enter_context(making)

    def _run(self, files: Sequence[str], written: dict[str, str], timeout: float) -> RunResult:
        def run_tests(job: Job, root: Path) -> RunResult:
            with activity.of_tests(self._change.project, job.command, self._must_end):
                tests = Tests(job, root, self._change.files[NEW], self._must_end)
                return tests.once(Choice(files=files))

        self._checkpoint()
        self._copy.arrange([], written)
        job = self._runs.job(NOW)._replace(timeout=timeout)
        run = self._copy.run(job, self._change.code, run_tests)
        if run.exit_code is None:
            self._checkpoint()
        return run

    @cached_property
    def _parts(self) -> list[tuple[str, ...]]:
        """The test files of each run, or none for all. A quick suite has the last word."""
        whole, seconds = self._runs.of(NOW), self._seconds * _SHARE_FOR_A_RUN
        near = tuple(scope.nearest_files(self._change, whole, seconds / 2))
        if not near or whole.seconds < seconds / 2:
            return [()]
        return [near, ()] if whole.seconds < 2 * seconds else [near]

    def _tried_unbroken(self, files: tuple[str, ...]) -> RunResult | str:
        """Or why it is of no use. A test that cannot pass here may be the one that would fail."""
        whole = self._runs.of(NOW)
        if not (_passing(whole) or whole.passed):
            return "its tests fail with no line broken"
        run = self._run(files, {}, self._seconds)
        wanted = {t for t in _passing(whole) if not files or file_of(t) in files}
        is_needed = any(file_of(test) in self._change.tests for test in wanted - _passing(run))
        if is_needed or not (_passing(run) or run.passed):
            return "its tests do not pass in a copy that has no ignored files"
        return run

    def _baseline(self, files: tuple[str, ...]) -> RunResult:
        if files not in self._unbroken:
            self._unbroken[files] = self._tried_unbroken(files)
        if isinstance(found := self._unbroken[files], str):
            raise _NotTried(found)
        return found

    def _rule_out_a_linter(self, path: str, files: tuple[str, ...]) -> None:
        """A command that refuses even a harmless line says nothing about its tests."""
        if path not in self._unlinted:
            written = {path: mutants.harmless(path, plain(self._change.text(path, NEW)))}
            run = self._run(files, written, self._seconds)
            if run.exit_code != self._baseline(files).exit_code:
                raise _NotTried(_LINTED)
            self._unlinted.add(path)

    def survives(self, mutant: Mutant) -> bool:
        """One that does not compile, or that hangs, does not."""
        text = plain(self._change.text(mutant.path, NEW))
        broken = {mutant.path: syntax.edited(text, [(mutant.span, mutant.text)])}
        if syntax.parse(mutant.path, broken[mutant.path]) is None:
            return False
        for files in self._parts:
            sound = self._baseline(files)
            run = self._run(files, broken, timeout=2 + 3 * sound.seconds)
            fails_more = len(run.having(FAILED)) > len(sound.having(FAILED))
            if fails_more or run.exit_code != sound.exit_code or _passing(sound) - _passing(run):
                if not fails_more and run.exit_code is not None:
                    self._rule_out_a_linter(mutant.path, files)
                return False
        return True


def _in_turns(found: list[Mutant]) -> list[Mutant]:
    """Where time is short, each function gets some of it, and each line one mutant first."""
    seen = Counter[object]()

    def rank(mutant: Mutant) -> tuple[int, int]:
        seen.update(keys := [(mutant.path, mutant.line), mutant.function])
        return seen[keys[0]], seen[keys[1]]

    # A negated condition fails if either branch has a test, so it tells least.
    return sorted(sorted(found, key=lambda one: one.change.endswith("negated")), key=rank)


def _mutants(change: Comparison, skipped: dict[str, str]) -> Iterator[Mutant]:
    for path in filter(behaviour.is_shipped_code, sorted(change.code & change.files[NEW].keys())):
        if not change.owns(path) or (change.project.root / path).is_symlink():
            continue
        if syntax.language_of(path) not in mutants.LANGUAGES:
            skipped[path] = "it is not Python, JavaScript or TypeScript"
            continue
        old, new = (plain(change.text(path, version)) for version in (OLD, NEW))
        inside = change.sources(path).get(NEW)
        found = mutants.of(path, old, new, inside.spans_of_tests if inside else ())
        if change.is_unreadable(path):
            skipped[path] = "it is not UTF-8 text of at most 1 MiB"
        elif found is None:
            skipped[path] = "it does not parse"
        yield from found or ()


def _made(change: Comparison, limits: Limits) -> Mutation:
    deadline, skipped = time.monotonic() + limits.mutate_seconds, dict[str, str]()
    survivors: dict[tuple[str, int], Survivor] = {}
    tried = possible = 0
    for part in change.by_command():
        waiting = _in_turns(list(_mutants(part, skipped)))
        possible += len(waiting)
        with ExitStack() as cleanup, suppress(_TimeIsUp):
            trials = _Trials(Runs(part, limits, cleanup), cleanup, limits.mutate_seconds, deadline)
            for mutant in waiting:
                if (place := (mutant.path, mutant.line)) in survivors:
                    possible -= 1
                elif mutant.path not in skipped:
                    try:
                        if trials.survives(mutant):
                            survivors[place] = Survivor(*place, mutant.change)
                        tried += 1
                    except _NotTried as cause:
                        skipped[mutant.path] = str(cause)
    if limits.stop():
        raise OutOfTime
    is_cut_short = tried < possible and time.monotonic() > deadline
    return Mutation(sorted(survivors.values()), tried, possible, skipped, is_cut_short)


def stored(change: Comparison, seconds: float = 0) -> Mutation | None:
    """What was found in this same change. With `seconds`, only if it had that much time."""
    found = cache.load(str(change.project.root), STORED)
    if not isinstance(found, tuple) or found[0] != change.key or seconds not in (0, found[1]):
        return None
    return Proof.from_json(found[2]).mutation


def of(change: Comparison, limits: Limits) -> Mutation | None:
    """It runs only where `limits` ask for it. What it found holds until the code changes."""
    found = stored(change, limits.mutate_seconds)
    if found or not limits.mutate_seconds:
        return found
    with limits.busy(f"the tests on broken lines, for at most {limits.mutate_seconds:g} s"):
        found = _made(change, limits)
    values = (change.key, limits.mutate_seconds, Proof().with_mutation(found).to_json())
    cache.save(str(change.project.root), STORED, values)
    return found
