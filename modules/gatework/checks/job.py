"""One run of a command gate, and what is remembered of it. `python -m` runs one detached."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.model import Config
from gatework.config.project import Project
from gatework.support import cache, layout, locks, shell
from gatework.support.hashing import fingerprint
from gatework.work import tree

_KEPT_PASSES = 8


class Job(NamedTuple):
    script: str
    args: list[str]
    timeout: float
    paths: list[str]
    env: dict[str, str]
    about: str  # what the result depends on besides the code
    reusable: bool

    @property
    def key(self) -> str:
        return fingerprint([self.script, self.args, self.paths, self.about])

    def digest(self, project: Project, code: tree.Tree) -> str:
        return tree.digest(code.without(tree.byproducts(project), self.paths))

    def lock(self, project: Project) -> Path:
        return project.state_path("commands", self.key)


class Outcome(NamedTuple):
    digest: str
    code: int | None  # None: it timed out
    tail: list[str]
    unsettled: list[str]  # files that changed during the run, and again during a second one


def _memory(project: Project, job: Job) -> dict[str, Any]:
    found = cache.load(str(project.root), f"commands/{job.key}")
    return found if isinstance(found, dict) else {"passed": [], "last": None}


def passes(project: Project, job: Job) -> list[str]:
    """The digests on which the command passed."""
    return list(_memory(project, job)["passed"]) if job.reusable else []


def is_running(project: Project, job: Job) -> bool:
    return job.lock(project).exists() and locks.is_locked(job.lock(project))


def collect(project: Project, job: Job) -> Outcome | None:
    """A detached run's outcome. A failure is given once, so that the next call tries again."""
    memory = _memory(project, job)
    if memory["last"]:
        cache.save(str(project.root), f"commands/{job.key}", memory | {"last": None})
    return Outcome(*memory["last"]) if memory["last"] else None


def run(project: Project, job: Job, *, detached: bool = False) -> Outcome:
    with locks.locked(job.lock(project), timeout=2 * job.timeout + 60):
        code = tree.read(project)
        outcome = Outcome(job.digest(project, code), 0, [], [])
        if outcome.digest not in passes(project, job):
            code, outcome = _attempt(project, job, code, [])
            if outcome.code == 0 and outcome.unsettled:  # What passed is not what stands now.
                code, outcome = _attempt(project, job, code, outcome.unsettled)
        passed = _memory(project, job)["passed"]
        if outcome.code == 0 and not outcome.unsettled:
            passed = [*passed[-_KEPT_PASSES:], outcome.digest]
        memory = {"passed": passed, "last": tuple(outcome) if detached else None}
        cache.save(str(project.root), f"commands/{job.key}", memory)
        return outcome


def _attempt(
    project: Project, job: Job, before: tree.Tree, suspects: list[str]
) -> tuple[tree.Tree, Outcome]:
    """Run once. An untracked file is a by-product if the run made it, or changed it twice."""
    log, known = project.root / layout.EDITED, tree.byproducts(project)
    log.unlink(missing_ok=True)
    finished = shell.run(job.script, project.root, job.timeout, args=job.args, env=job.env)
    after = tree.read(project)
    edited = log.read_text("utf-8", "replace").splitlines() if log.exists() else []
    changed = set(tree.differing(before.files, after.files))
    made = {
        path: after.files[path]
        for path in changed & after.untracked - set(edited)
        if before.files.get(path) in (None, known.get(path)) or path in suspects
    }
    tree.note_byproducts(project, made, after)
    was, now = before.without(known, job.paths), after.without(known | made, job.paths)
    unsettled = [path for path in tree.differing(was, now) if path not in made]
    # A failure is about the code that the run began with.
    return after, Outcome(
        tree.digest(now if finished.code == 0 else was), finished.code, finished.tail(), unsettled
    )


def detach(project: Project, job: Job) -> subprocess.Popen[bytes]:
    """Start the job in a process that outlives the caller's shell call."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "gatework.checks.job"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert process.stdin and process.stdout
    with process.stdin, process.stdout:
        order = [str(project.root), project.config_folder, project.config, job]
        process.stdin.write(json.dumps(order).encode() + b"\n")
        process.stdin.flush()
        process.stdout.read(1)  # It holds the lock now.
    return process


def _main() -> None:
    root, folder, config, fields = json.loads(sys.stdin.buffer.readline())
    project, job = Project(Path(root), folder, Config(*config)), Job(*fields)
    with locks.locked(job.lock(project), timeout=1):
        os.write(1, b"\n")
        run(project, job, detached=True)


if __name__ == "__main__":
    _main()
