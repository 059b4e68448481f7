"""Proving a change: one at a time in a project, and leaving no copy behind."""

import math
import subprocess
import time
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import partial

from gatework.config.project import Project
from gatework.features.proof import findings, mutation, scope
from gatework.features.proof.change import Comparison
from gatework.features.proof.findings import Proof
from gatework.features.proof.runs import Limits, OutOfTime, Runs
from gatework.git import tree
from gatework.git.versions import NEW
from gatework.running import result_store, runner
from gatework.running.copying import remove
from gatework.support import cache, locks
from gatework.support.errors import GateworkError, explained
from gatework.work import sessions
from gatework.work.sessions import Caller

_LATEST, _LOCK = "proof-latest", "proof.lock"


def locked(project: Project, wait: float) -> AbstractContextManager[object]:
    """Runs share the project's databases and ports, so a second proof waits for the first."""
    return locks.locked(project.state_path(_LOCK), wait)


def without_noise(change: Comparison, proof: Proof, *, needs_proof: bool) -> Proof:
    """Where no behaviour was added, there is nothing for a test to prove."""
    left = [one for one in proof.findings if one.code != findings.UNPROVEN]
    is_wanted = left == proof.findings or needs_proof or change.adds_behaviour
    return proof if is_wanted else proof._replace(findings=left)


def _judged(change: Comparison, limits: Limits) -> Proof:
    """What comes of the code is remembered. What comes of this machine's state is not."""
    try:
        proofs = []
        for part in change.by_command():
            with ExitStack() as cleanup:
                proofs.append(scope.judge(Runs(part, limits, cleanup)))
        proof = without_noise(change, findings.as_one(proofs), needs_proof=limits.needs_proof)
        if not proof.has_no_working_copy:
            proof = proof.with_mutation(mutation.of(change, limits))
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
        return Proof([findings.ProofFinding(findings.UNPROVEN, findings.NOTHING_CHANGED)])
    while not limits.stop():
        with suppress(GateworkError), locked(change.project, 0.1):
            return _judged(change, limits)
        if time.monotonic() > limits.deadline:
            break
    raise OutOfTime


def _prove_while_current(change: Comparison, limits: Limits) -> None:
    project, code = change.project, tree.read(change.project)
    change = Comparison(project, code, change.change, change.commands[NEW])
    with suppress(OutOfTime):
        prove(change, limits._replace(is_outdated=lambda: tree.read(project).files != code.files))


def prove_for(caller: Caller, change: Comparison, limits: Limits) -> Proof:
    """An agent's shell call may end before one run does, so another process makes its runs.

    A sandbox ends all that a call started, so there the call makes them itself.
    """
    project, lock = change.project, change.project.state_path(_LOCK)
    must_mutate = limits.mutate_seconds and not mutation.stored(change, limits.mutate_seconds)
    is_new = limits.since or must_mutate or not latest(change)
    needs_runs = caller.has_call_timeout and change.paths and is_new
    if needs_runs and not locks.is_locked(lock) and not sessions.in_sandbox(project):
        with limits.busy("the old and new tests"):
            own = limits._replace(
                deadline=math.inf, busy=nullcontext, stop=sessions.end_of(project, caller)
            )
            worker = runner.detach(lock, partial(_prove_while_current, change, own))
            try:
                worker.wait(max(0, limits.deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                raise OutOfTime from None
    return prove(change, limits)


def forget_runs(project: Project) -> None:
    result_store.forget_workspaces(project)
    for name in (_LATEST, mutation.STORED):
        remove(project.state / "cache" / name)


def latest(change: Comparison) -> Proof | None:
    """The last proof made in this checkout, if it was of the same old and new files."""
    stored = cache.load(str(change.project.root), _LATEST)
    if isinstance(stored, tuple) and stored[0] == change.digests:
        return Proof.from_json(stored[1])
    return None
