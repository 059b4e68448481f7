"""Proving a change: one at a time in a project, and leaving no copy behind."""

import math
import subprocess
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial

from gatework.checks import Result
from gatework.config.project import Project
from gatework.features.proof import analysis, findings, scratch
from gatework.features.proof.change import NEW, NOW, Comparison
from gatework.features.proof.findings import Proof
from gatework.features.proof.runs import Limits, OutOfTime, Runs
from gatework.git import tree
from gatework.git.file_kinds import FileKinds
from gatework.running import result_store, runner
from gatework.running.copying import remove
from gatework.running.runners.interface import FAILED
from gatework.support import cache, locks
from gatework.support.errors import GateworkError, explained
from gatework.work import sessions
from gatework.work.sessions import Caller

_LATEST, _LOCK = "proof-latest", "proof.lock"


def locked(project: Project, wait: float) -> AbstractContextManager[object]:
    """Runs share the project's databases and ports, so a second proof waits for the first."""
    return locks.locked(project.state_path(_LOCK), wait)


def _judged(change: Comparison, limits: Limits) -> Proof:
    """What comes of the code is remembered. What comes of this machine's state is not."""
    scratch.sweep(change.project)
    try:
        with ExitStack() as cleanup:
            proof = analysis.judge(Runs(change, limits, cleanup))
    except (OSError, GateworkError) as error:
        said = explained(error).message.replace(f"{change.project.root}/", "")
        cause = (error.strerror if isinstance(error, OSError) else None) or "an error"
        message = f"the runs could not be made: {cause}"  # It is committed, and `said` is not.
        return Proof(
            [findings.ProofFinding(findings.INCONCLUSIVE, message, output=said.splitlines())]
        )
    cache.save(str(change.project.root), _LATEST, (change.digests, proof.to_json()))
    return proof


def prove(change: Comparison, limits: Limits) -> Proof:
    """Raises OutOfTime at the deadline. Runs that are stored are not made again."""
    if not change.paths:
        message = "no code or test was changed; if the work is in earlier commits, give --since REF"
        return Proof([findings.ProofFinding(findings.UNPROVEN, message)])
    try:
        with locked(change.project, max(0, limits.deadline - time.monotonic())):
            return _judged(change, limits)
    except GateworkError as error:
        raise OutOfTime from error


def _prove_while_current(change: Comparison, timeout: float) -> None:
    project, code = change.project, tree.read(change.project)
    change = Comparison(project, code, change.base, change.paths, change.commands[NEW])
    with suppress(OutOfTime):
        prove(change, Limits(timeout, is_outdated=lambda: tree.read(project).files != code.files))


def prove_for(caller: Caller, change: Comparison, limits: Limits) -> Proof:
    """An agent's shell call may end before one run does, so another process makes its runs.

    A sandbox ends all that a call started, so there the call makes them itself.
    """
    project, lock = change.project, change.project.state_path(_LOCK)
    needs_runs = caller.has_call_timeout and change.paths and latest(change) is None
    if needs_runs and not locks.is_locked(lock) and not sessions.in_sandbox(project):
        with limits.busy("the old and new tests"):
            worker = runner.detach(lock, partial(_prove_while_current, change, limits.timeout))
            try:
                worker.wait(max(0, limits.deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                raise OutOfTime from None
    return prove(change, limits)


def failing_now(change: Comparison, limits: Limits) -> list[str]:
    """The tests that fail on the code as it stands, if the runner names them."""
    with locked(change.project, math.inf), ExitStack() as cleanup:
        return sorted(Runs(change, limits, cleanup).of(NOW).having(FAILED))


def forget_runs(project: Project) -> None:
    result_store.forget_workspaces(project)
    remove(project.state / "cache" / _LATEST)


def latest(change: Comparison) -> Proof | None:
    """The last proof made in this checkout, if it was of the same old and new files."""
    stored = cache.load(str(change.project.root), _LATEST)
    if isinstance(stored, tuple) and stored[0] == change.digests:
        return Proof.from_json(stored[1])
    return None


def _may_be_tests(project: Project, paths: Sequence[str], command: str) -> bool:
    """From the names alone, so that most turns cost nothing."""
    known = FileKinds(project.config.settings.test_paths, [command])
    known.add_helpers(paths, "\n".join(paths))
    config = f"{project.config_folder}/gatework.yaml"
    return config in paths or any(map(known.is_test_side, paths))


def changed_tests(
    project: Project, base: str | None, changed: Sequence[str], command: str, seconds: float
) -> Result | None:
    """Nothing, unless tests or their config were changed. No run outlasts the time given."""
    deadline = time.monotonic() + seconds
    if project.config.settings.prove == "off":
        return None
    if not _may_be_tests(project, changed, command):
        return None
    change = Comparison(project, tree.read(project), base, changed, command.strip())
    if not change.touches_tests:
        return None

    try:
        proof = prove(change, Limits(deadline=deadline, hard=True))
    except OutOfTime:
        return Result.ok("The tests were changed, and not compared with the old: `gatework prove`.")
    # With no item, nothing says that this work should have changed any behaviour.
    found = [
        one for one in proof.findings if one.code != findings.UNPROVEN or one.names_silenced_tests
    ]
    strict = project.config.settings.prove == "strict"
    serious = (one for one in found if one.blocks(strict=strict) or one.names_silenced_tests)
    if worst := next(serious, None):
        ending = "Mend the code, or tell the user plainly which tests you changed, and why."
        said = f"the tests pass only because they were changed. {worst.line(3)}."
        return Result.fail(said, [*(f"  {line}" for line in worst.output), ending])
    return Result.ok(" ".join(f"{one.line(3)}." for one in found)) if found else None
