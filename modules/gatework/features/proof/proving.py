"""Proving a change: one at a time in a project, and leaving no copy behind."""

from __future__ import annotations

import math
import time
from contextlib import AbstractContextManager, ExitStack

from gatework.config.project import Project
from gatework.features.proof import findings, judging, scratch
from gatework.features.proof.change import NOW, Change
from gatework.features.proof.findings import Proof
from gatework.features.proof.results import FAILED
from gatework.features.proof.runs import FOLDER, Limits, OutOfTime, Runs
from gatework.running.copying import remove
from gatework.support import cache, locks
from gatework.support.errors import GateworkError, explained

_LATEST, _LOCK = "proof-latest", "proof.lock"


def locked(project: Project, wait: float) -> AbstractContextManager[object]:
    """Runs share the project's databases and ports, so a second proof waits for the first."""
    return locks.locked(project.state_path(_LOCK), wait)


def is_running(project: Project) -> bool:
    return (project.state / _LOCK).exists() and locks.is_locked(project.state / _LOCK)


def _judged(change: Change, limits: Limits) -> Proof:
    """What comes of the code is remembered. What comes of this machine's state is not."""
    scratch.sweep(change.project)
    try:
        with ExitStack() as cleanup:
            proof = judging.judge(Runs(change, limits, cleanup))
    except (OSError, GateworkError) as error:
        said = explained(error).message.replace(f"{change.project.root}/", "")
        cause = (error.strerror if isinstance(error, OSError) else None) or "an error"
        message = f"the runs could not be made: {cause}"  # It is committed, and `said` is not.
        return Proof([findings.Finding(findings.INCONCLUSIVE, message, output=said.splitlines())])
    cache.save(str(change.project.root), _LATEST, (change.digests, proof.to_json()))
    return proof


def prove(change: Change, limits: Limits) -> Proof:
    """Raises OutOfTime at the deadline. Runs that are stored are not made again."""
    if not change.paths:
        message = "no code or test was changed; if the work is in earlier commits, give --since REF"
        return Proof([findings.Finding(findings.UNPROVEN, message)])
    try:
        with locked(change.project, max(0, limits.deadline - time.monotonic())):
            return _judged(change, limits)
    except GateworkError as error:
        raise OutOfTime from error


def failing_now(change: Change, limits: Limits) -> list[str]:
    """The tests that fail on the code as it stands, if the runner names them."""
    with locked(change.project, math.inf), ExitStack() as cleanup:
        return sorted(Runs(change, limits, cleanup).of(NOW).having(FAILED))


def forget_runs(project: Project) -> None:
    for name in (FOLDER, _LATEST):
        remove(project.state / "cache" / name)


def latest(change: Change) -> Proof | None:
    """The last proof made in this checkout, if it was of the same old and new files."""
    stored = cache.load(str(change.project.root), _LATEST)
    if isinstance(stored, tuple) and stored[0] == change.digests:
        return Proof.from_json(stored[1])
    return None
