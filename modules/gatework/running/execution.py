"""Running a job once, in the checkout or in a copy. Nothing is stored."""

import os
import posixpath
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from gatework.running import output, runners
from gatework.running.result_store import Job
from gatework.running.results import FLAKY, Place, RunResult
from gatework.running.runners import launchers, reports
from gatework.running.runners.interface import FAILED, PASSED, SKIPPED, STARTED, Case, ReportRequest
from gatework.support import prose, redirection, shell

_NEGATION = r"(^|[;&|(\n])\s*! "
_SAID_BY_BASH = r"(?m)^gatework: \S+ \d+: "  # such as "command not found"
# Set when a git hook or a test runs us. They would lead a test's own git to the user's index.
_UNSET = "unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX NODE_TEST_CONTEXT GATEWORK_CHOSEN; "
# Bytes of file names for one run. A launcher such as npm joins them into a single argument.
_ROOM_FOR_NAMES = 6_000 if sys.platform == "win32" else 100_000
_MOST_PLACES, _MOST_REASONS = 100, 100
_MOST_EXCERPTS, _LINES_OF_AN_EXCERPT = 20, 8
_OTHERS_FRAME = r"node_modules|\(?node:|RUST_BACKTRACE"
_WORST_LAST = (SKIPPED, PASSED, FAILED)
_SURELY_HANGS = 30  # seconds; or else for half of the run


def _exit_code(script: str, done: shell.Finished) -> int | None:
    """Bash's `!` turns any failure into 0, even that a program is missing."""
    is_negated = done.code == 0 and re.search(_NEGATION, script)
    if is_negated and (
        re.search(_SAID_BY_BASH, done.out) or launchers.missing_program(done.tail())
    ):
        return shell.CANNOT_RUN[-1]
    return done.code


def _batches(job: Job) -> Iterator[list[str]]:
    """The job's files as arguments, from where it runs. No name may pass for an option."""
    batch, size = list[str](), 0
    for file in job.files:
        name = posixpath.relpath(f"/{file}", f"/{job.cwd}")
        name = f"./{name}" if name.startswith(("-", "+", "@")) else name
        needed = len(os.fsencode(name)) + 3  # With a space and quotes.
        if batch and size + needed > _ROOM_FOR_NAMES:
            yield batch
            batch, size = [], 0
        batch.append(name)
        size += needed
    yield batch


def _in_batches(
    job: Job, root: Path, env: dict[str, str], stop: Callable[[], bool]
) -> list[shell.Finished]:
    script = redirection.of(root).text(job.script)  # It may name the person's checkout.
    deadline, found = time.monotonic() + job.timeout, list[shell.Finished]()
    for batch in _batches(job):
        left, args = deadline - time.monotonic(), [*job.args, *batch]
        done = shell.run(_UNSET + script, root / job.cwd, left, args=args, env=env, stop=stop)
        found.append(done._replace(code=_exit_code(script, done)))
        if done.code is None:
            break
    return found


def _as_one(batches: list[shell.Finished]) -> shell.Finished:
    failed = [one for one in batches if one.code != 0] or batches
    text = "\n".join(one.out.rstrip("\n") for one in failed)
    return shell.Finished(failed[-1].code, text[-shell.KEPT_BYTES :], "")


def _reason(case: Case, folder: Path, root: Path) -> Place:
    """The line of its own file at which the test failed, and the first that the runner said."""
    text = shell.plain(case.reason)
    own = [line for file, line, _ in output.places(text, folder, root) if file == case.file]
    said = next((line.strip() for line in text.splitlines() if line.strip()), "")
    return case.file, own[0] if own else 1, prose.clip(said, 200)


def _excerpt(case: Case) -> list[str]:
    """Without the first line, which is the reason, and without frames of the runner's own."""
    first, *lines = shell.plain(case.reason).strip().splitlines() or [""]
    own = (ln for ln in lines if ln.strip() not in ("", first) and not re.search(_OTHERS_FRAME, ln))
    return [f"  {line[:200]}" for line in own][-_LINES_OF_AN_EXCERPT:]


def _hanging(result: RunResult, unfinished: list[Case]) -> list[str]:
    """A file is named only if none of its tests is, and a test only if none of its subtests."""
    since = result.at - min(_SURELY_HANGS, result.seconds / 2)
    around = {
        outer
        for case in unfinished
        if case.names
        for outer in (case.file, case.test.rpartition("/")[0])
    }
    return sorted(case.test for case in unfinished if case.at < since and case.test not in around)


def _with_tests(result: RunResult, reported: list[Case], folder: Path, root: Path) -> RunResult:
    cases = [case for case in reported if case.outcome != STARTED]
    ended = {case.test for case in cases}
    unfinished = [case for case in reported if case.outcome == STARTED and case.test not in ended]
    if result.exit_code is None:
        result = result._replace(hanging=_hanging(result, unfinished))
    elif crashed := [case for case in unfinished if case.names]:
        cases += (c._replace(outcome=FAILED, reason="the runner ended in it") for c in crashed)
        result = result._replace(stopped_early=True)
    cases.sort(key=lambda case: _WORST_LAST.index(case.outcome))
    tests, seconds = {case.test: case.outcome for case in cases}, defaultdict[str, float](float)
    for case in cases:
        seconds[case.file] += case.seconds
    # The runner itself has tried these again, as `gotestsum --rerun-fails` does.
    passed = (case.test for case in cases if case.outcome == PASSED and result.exit_code == 0)
    flaky = {test for test in passed if tests[test] == FAILED}
    failed = [case for case in cases if case.outcome == FAILED][:_MOST_REASONS]
    return result._replace(
        tests=tests | dict.fromkeys(flaky, PASSED),
        kinds=dict.fromkeys(sorted(flaky), FLAKY),
        runners={case.file: case.runner for case in (*unfinished, *cases)},
        addresses={case.file: case.address for case in cases if case.address},
        reasons={case.test: _reason(case, folder, root) for case in failed},
        excerpts={case.test: _excerpt(case) for case in failed[:_MOST_EXCERPTS]},
        file_seconds=dict(seconds),
    )


def execute(
    job: Job, root: Path, *, stop: Callable[[], bool] = bool, request: ReportRequest | None = None
) -> RunResult:
    """`root` is the project's. With a request, the result names each test."""
    env, folder, began = dict(job.env), root / job.cwd, time.monotonic()
    if not folder.is_dir():
        return RunResult(shell.CANNOT_RUN[-1], [f"{job.cwd} is no folder"], at=time.time())
    stale = reports.own_reports(request) if request else {}
    if request:
        whole = redirection.of(root).environment(os.environ) | env
        env |= dict(runners.asking_for_reports(request, whole).items() - whole.items())
    batches = _in_batches(job, root, env, stop)
    done, cases = _as_one(batches), reports.read(request, stale) if request else []
    if request and done.code and not cases and runners.rejected_request(done.out):
        return execute(job, root, stop=stop)
    lines = [ln for ln in done.out.splitlines() if not request or request.folder.name not in ln]
    done = done._replace(out="\n".join(lines))
    result = RunResult(
        done.code,
        done.tail(),
        ran_nothing=job.must_run_tests and runners.ran_nothing(done.out),
        seconds=time.monotonic() - began,
        at=time.time(),
    )
    if done.code:
        result = result._replace(
            places=list(islice(output.places(done.out, folder, root), _MOST_PLACES)),
            marks=output.marks(lines),
            stopped_early=bool(cases) and runners.stopped_early(done.out),
            partly=any(one.code == 0 for one in batches),
        )
    return _with_tests(result, cases, folder, root)
