"""Proving a change: one at a time in a project, and leaving no copy behind."""

from __future__ import annotations

import math
import time
from contextlib import AbstractContextManager

from gatework.config.project import Project
from gatework.features.proof import findings, judging, scratch
from gatework.features.proof.change import BEFORE, Change
from gatework.features.proof.copying import remove
from gatework.features.proof.findings import Proof
from gatework.features.proof.results import Run
from gatework.features.proof.runs import FOLDER, Limits, OutOfTime, Runs
from gatework.support import cache, locks
from gatework.support.errors import GateworkError

_LATEST, _LOCK = "proof-latest", "proof.lock"


def locked(project: Project, wait: float) -> AbstractContextManager[object]:
    """Runs share the project's databases and ports, so a second proof waits for the first."""
    return locks.locked(project.state_path(_LOCK), wait)


def is_running(project: Project) -> bool:
    return (project.state / _LOCK).exists() and locks.is_locked(project.state / _LOCK)


def _judged(change: Change, limits: Limits) -> Proof:
    scratch.sweep(change.project)
    try:
        return judging.judge(Runs(change, limits))
    except OSError as error:
        return findings.inconclusive(f"the runs could not be made: {error.strerror or 'an error'}")
    except GateworkError as error:
        cause = error.message.replace(f"{change.project.root}/", "")
        return findings.inconclusive(f"the runs could not be made: {cause}")
    finally:
        scratch.sweep(change.project)


def prove(change: Change, limits: Limits) -> Proof:
    """Raises OutOfTime at the deadline. Runs that are stored are not made again."""
    if not change.paths:
        message = "no code or test was changed; if the work is in earlier commits, give --since REF"
        return Proof([findings.Finding(findings.UNPROVEN, message)])
    try:
        with locked(change.project, max(0, limits.deadline - time.monotonic())):
            proof = _judged(change, limits)
    except GateworkError as error:
        raise OutOfTime from error
    cache.save(str(change.project.root), _LATEST, (change.digests, proof.to_json()))
    return proof


def run_as_it_was(change: Change) -> Run:
    """The old tests on the old code. It is not kept, since it may show what the machine lacks."""
    with locked(change.project, math.inf):
        try:
            return Runs(change, Limits()).of(BEFORE)
        finally:
            scratch.sweep(change.project)
            forget_runs(change.project)


def forget_runs(project: Project) -> None:
    for name in (FOLDER, _LATEST):
        remove(project.state / "cache" / name)


def latest(change: Change) -> Proof | None:
    """The last proof made in this checkout, if it was of the same old and new files."""
    stored = cache.load(str(change.project.root), _LATEST)
    if isinstance(stored, tuple) and stored[0] == change.digests:
        return Proof.from_json(stored[1])
    return None
