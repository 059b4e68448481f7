"""Proving for an agent, whose shell call may end before one run does. `python -m` is the worker."""

from __future__ import annotations

import contextlib
import json
import subprocess
import sys
import time
from pathlib import Path

from gatework.checks import job
from gatework.config.model import Config
from gatework.config.project import Project
from gatework.features.proof import proving
from gatework.features.proof.change import NEW, Change
from gatework.features.proof.findings import Proof
from gatework.features.proof.runs import Limits, OutOfTime
from gatework.git import tree
from gatework.work import sessions


def prove(change: Change, limits: Limits) -> Proof:
    """Have a process that outlives the call make the runs, and wait for it until the deadline.

    A sandbox ends all that a call started, so there the call makes the runs itself.
    """
    project = change.project
    needs_runs = bool(change.paths) and proving.latest(change) is None
    if needs_runs and not proving.is_running(project) and not sessions.in_sandbox(project):
        order: list[object] = [str(project.root), project.config_folder, project.config.stored()]
        order += [change.base, change.paths, change.commands[NEW], limits.timeout]
        with limits.busy("the old and new tests"):
            worker = job.detach(__name__, order)
            try:
                worker.wait(max(0, limits.deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                raise OutOfTime from None
    return proving.prove(change, limits)


def _main() -> None:
    root, folder, config, base, paths, command, timeout = json.loads(sys.stdin.buffer.readline())
    project = Project(Path(root), folder, Config.load(config))
    with proving.locked(project, 1), contextlib.suppress(OutOfTime):
        job.say_started()
        code = tree.read(project)
        limits = Limits(timeout, is_outdated=lambda: tree.read(project).files != code.files)
        proving.prove(Change(project, code, base, paths, command), limits)


if __name__ == "__main__":
    _main()
