"""One run of a command, and what is remembered of it. `python -m` runs one detached."""

from __future__ import annotations

import functools
import json
import logging
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from gatework.checks import passes
from gatework.checks.result import Result
from gatework.config.model import Config
from gatework.config.project import Project
from gatework.git import tree
from gatework.support import cache, files, layout, locks, prose, redirection, shell
from gatework.support.hashing import fingerprint
from gatework.work import sessions

_KEPT_RESULTS = 8
_MOST_RESTARTS = 3  # in a row: a run may itself be what keeps changing the code
# How test runners say that they ran nothing, and that they ran something.
_NONE_RAN = re.compile(
    r"\b(ran|running|collected) 0 (test|item)|\bno tests? (ran|to run|found|files|were found)"
    r"|\b0 (passing|passed|examples|tests)\b|^\W*(tests|pass) 0$|^\W*Tests:? +\d+ skipped"
    r"|^\W*\d+ (skipped|deselected)\b",
    re.IGNORECASE | re.MULTILINE,
)
_SOME_RAN = re.compile(
    r"\b(ran|running) [1-9]\d* test|\b[1-9]\d* (passing|passed|examples?)\b|^\W*pass [1-9]"
    r"|^ok\s(?!.*no tests to run)\D",
    re.IGNORECASE | re.MULTILINE,
)
_NOT_FOUND = (126, 127)  # bash's exit codes for a command that it cannot run
_SIGNALLED = range(129, 193)  # bash exits with 128 + N when signal N has ended a command
# Programs that start another, and have an exit code of their own for one that they cannot find.
_NOT_FOUND_BY_LAUNCHER = re.compile(
    r".*python[\d.]*(\.exe)?: No module named \S+"
    r"|error: Failed to spawn: \S+"  # uv
    r"|Command not found: \S+"  # Poetry
    r'|\W*ERR_PNPM_\w+\W+Command "\S+" not found'
    r"|git: '\S+' is not a git command\..*"
)
_NEGATION = re.compile(r"(^|[;&|(\n])\s*! ")
_SAID_BY_BASH = re.compile(r"^gatework: \S+ \d+: ", re.MULTILINE)  # such as "command not found"
_NOT_FOUND_BY_MAKE = re.compile(r"g?make(\[\d+\])?: \*\*\* .* Error 12[67]")  # make exits with 2


def why_it_could_not_start(code: int | None, output: Sequence[str]) -> str | None:
    """What a command said, if it failed because a program that it needs is missing."""
    if not code:
        return None
    if code in _NOT_FOUND:
        return "".join(output[-1:])
    for number, line in enumerate(output):
        if _NOT_FOUND_BY_LAUNCHER.fullmatch(line):
            return line
        if _NOT_FOUND_BY_MAKE.fullmatch(line):
            return output[max(0, number - 1)]  # The line before names the program.
    return None


def _hides_a_missing_program(script: str, done: shell.Finished) -> bool:
    """Bash's `!` turns any failure into 0."""
    if not _NEGATION.search(script):
        return False
    return bool(_SAID_BY_BASH.search(done.out) or why_it_could_not_start(1, done.tail()))


class Job(NamedTuple):
    script: str
    args: list[str]
    timeout: float
    paths: list[str]
    env: dict[str, str]
    about: str = ""  # what the result depends on besides the code
    reusable: bool = True
    must_run_tests: bool = False  # it fails if the runner says that it ran none
    since: float = 0  # a run that ended before this time does not answer for it

    @property
    def key(self) -> str:
        return fingerprint([self.script, self.args, self.paths, self.about])

    def digest(self, project: Project, code: tree.Tree) -> str:
        return tree.digest(code.without(tree.byproducts(project), self.paths))

    def lock(self, project: Project) -> Path:
        return project.state_path("commands", self.key)

    def stop_file(self, project: Project) -> Path:
        """A run ends once this exists. A signal could not cross a sandbox."""
        return self.lock(project).with_suffix(".stop")


class Outcome(NamedTuple):
    digest: str
    code: int | None  # None: it timed out
    tail: list[str]
    unsettled: list[str]  # files that changed during the run, and again during a second one
    ran_nothing: bool = False
    at: float = 0  # when it ended

    @property
    def passed(self) -> bool:
        return self.code == 0 and not self.unsettled and not self.ran_nothing

    @property
    def could_not_start(self) -> bool:
        return why_it_could_not_start(self.code, self.tail) is not None

    @property
    def was_killed(self) -> bool:
        """A code that is no byte is a signal's negative number, or a crash on Windows."""
        return self.code is not None and (self.code in _SIGNALLED or not 0 <= self.code <= 255)

    def failure(self, job: Job, command: str) -> Result:
        """It is an error, unless the command ran to its end and said no."""
        said_no = self.code and not (self.could_not_start or self.was_killed)
        make = Result.fail if said_no else Result.error
        if self.code == 0 and self.unsettled:
            why = "A pass is about code that stands still. Git should ignore what a run rewrites."
            return make(f"{command} {self.cause(job)}", [why])
        found = make(f"{command} {self.cause(job)}", output=self.tail)
        return found._replace(could_not_start=self.could_not_start)

    def cause(self, job: Job) -> str:
        """Why it did not pass, to follow the command."""
        if self.code is None:
            return f"timed out after {job.timeout:g} s"
        if self.could_not_start:
            return f"cannot run: it exited with {self.code}"
        if self.was_killed:
            return f"was killed: it exited with {self.code if self.code > 0 else 128 - self.code}"
        if self.code:
            return f"exited with {self.code}"
        if self.ran_nothing:
            return "ran no test, so it proves nothing"
        return f"passed twice, but each time these changed: {prose.some(self.unsettled)}"


def _memory(project: Project, job: Job) -> dict[str, Any]:
    """`failed` is by digest. `last` is a detached run's outcome, not yet collected.
    `running` is the code that a run began with, until it ends. `restarts` counts stopped runs.
    """
    found = cache.load(str(project.root), f"commands/{job.key}")
    if isinstance(found, dict):
        return found
    return {"failed": {}, "last": None, "running": None, "restarts": 0}


def _remember(project: Project, job: Job, **changes: Any) -> None:
    cache.save(str(project.root), f"commands/{job.key}", _memory(project, job) | changes)


def stored_pass(project: Project, job: Job, digest: str) -> Outcome | None:
    """A pass on that code, if one may stand in for a run."""
    for one in passes.of_job(project, job.key) if job.reusable else ():
        if one.digest == digest and one.at >= job.since:
            return Outcome(digest, 0, [], [], at=one.at)
    return None


def known_outcome(project: Project, job: Job, digest: str) -> Outcome | None:
    """How the command last ended on that code. Only a pass may stand in for a gate's run."""
    failed = _memory(project, job)["failed"].get(digest)
    return stored_pass(project, job, digest) or (Outcome(*failed) if failed else None)


def record(project: Project, job: Job, outcome: Outcome) -> None:
    failed = dict(list(_memory(project, job)["failed"].items())[-_KEPT_RESULTS:])
    if outcome.passed:
        failed.pop(outcome.digest, None)
        passes.add(project, passes.Pass(job.key, job.script, job.paths, outcome.digest, outcome.at))
    else:
        failed[outcome.digest] = tuple(outcome)
    _remember(project, job, failed=failed)


def end_passes(project: Project, script: str, code: tree.Tree, run: str = "") -> None:
    """The command has failed on that code. stop_command and test_command speak for each other."""
    config, byproducts = project.config, tree.byproducts(project)
    tests = {config.settings.command_at_stop, config.settings.test_command}

    @functools.cache
    def digest_of(paths: tuple[str, ...]) -> str:
        return tree.digest(code.without(byproducts, paths))

    passes.end(project, tests if script in tests else [script], digest_of, run)


def is_running(project: Project, job: Job) -> bool:
    return job.lock(project).exists() and locks.is_locked(job.lock(project))


def _edited(project: Project) -> list[str]:
    """What agents wrote since the latest run began."""
    log = project.root / layout.EDITED
    return log.read_text("utf-8", "replace").splitlines() if log.exists() else []


def stop_if_outdated(project: Project, job: Job, code: tree.Tree) -> None:
    """End a run that began on other code: it may hang on the very thing that was since mended."""
    memory = _memory(project, job)
    began_with = memory["running"] and tree.kept(project, memory["running"])
    if not began_with or memory["restarts"] >= _MOST_RESTARTS or not is_running(project, job):
        return
    now, edited = code.without(tree.byproducts(project), job.paths), _edited(project)
    changed = tree.differing(began_with, now)
    if any(path in began_with or path in edited for path in changed):  # A new file may be its own.
        job.stop_file(project).touch()
        with locks.locked(job.lock(project)):
            _remember(project, job, last=None, restarts=memory["restarts"] + 1)


def run(project: Project, job: Job, *, detached: bool = False) -> Outcome:
    with locks.locked(job.lock(project), timeout=2 * job.timeout + 60):
        files.remove(job.stop_file(project))
        code = tree.read(project)
        outcome = stored_pass(project, job, job.digest(project, code))
        if outcome is None:
            after, outcome = _attempt(project, job, code, [])
            if outcome.code == 0 and outcome.unsettled:  # What passed is not what stands now.
                code = after
                _, outcome = _attempt(project, job, code, outcome.unsettled)
            if job.stop_file(project).exists():
                _remember(project, job, running=None)
                return outcome
            record(project, job, outcome)
            if not outcome.passed:
                end_passes(project, job.script, code)
        last = tuple(outcome) if detached else None
        _remember(project, job, last=last, running=None, restarts=0)
        return outcome


def run_until(project: Project, job: Job, deadline: float) -> Outcome | None:
    """Run the job here, and end it at the deadline. None: another run took all that time."""
    while is_running(project, job):
        if time.monotonic() > deadline:
            return None
        time.sleep(0.05)
    return run(project, job._replace(timeout=max(0.1, deadline - time.monotonic())))


def _byproducts(
    project: Project, before: tree.Tree, after: tree.Tree, suspects: list[str]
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


def _attempt(
    project: Project, job: Job, before: tree.Tree, suspects: list[str]
) -> tuple[tree.Tree, Outcome]:
    known = tree.byproducts(project)
    was = before.without(known, job.paths)
    files.remove(project.root / layout.EDITED)
    _remember(project, job, running=tree.keep(project, was))
    stop = job.stop_file(project).exists
    script = redirection.of(project.root).text(job.script)  # It may name the person's checkout.
    done = shell.run(script, project.root, job.timeout, args=job.args, env=job.env, stop=stop)
    if done.code == 0 and _hides_a_missing_program(script, done):
        done = done._replace(code=_NOT_FOUND[1])
    after = tree.read(project)
    made = _byproducts(project, before, after, suspects)
    tree.note_byproducts(project, made, after)
    now = after.without(known | made, job.paths)
    unsettled = [path for path in tree.differing(was, now) if path not in made]
    ran_nothing = (
        job.must_run_tests and _NONE_RAN.search(done.out) and not _SOME_RAN.search(done.out)
    )
    # A failure is about the code that the run began with.
    digest = tree.digest(now if done.code == 0 else was)
    return after, Outcome(digest, done.code, done.tail(), unsettled, bool(ran_nothing), time.time())


def _still_answers(project: Project, job: Job, outcome: Outcome) -> bool:
    """Whether a run that nobody collected may be given now."""
    if outcome.at < job.since or outcome.digest != job.digest(project, tree.read(project)):
        return False
    is_stored = outcome.passed and job.reusable
    return not is_stored or stored_pass(project, job, outcome.digest) is not None


def run_for_agent(project: Project, job: Job, deadline: float) -> Outcome | None:
    """Run the job so that it survives the end of an agent's shell call, and wait until `deadline`.

    None: it is still running. A sandbox ends all that a call started, so there the call waits.
    """
    process = None
    while True:
        while is_running(project, job):
            if time.monotonic() > deadline:
                return None
            time.sleep(0.05)
        memory = _memory(project, job)
        outcome = Outcome(*memory["last"]) if memory["last"] else None
        if outcome:  # A failure is given once, so that the next call tries again.
            _remember(project, job, last=None)
        if process:
            process.wait()
            return outcome or run(project, job)  # No outcome: the cache is unwritable.
        if outcome and _still_answers(project, job, outcome):
            return outcome
        if memory["running"]:
            logging.getLogger("gatework").warning(
                "The last run was cut off. If this one is too, run this command in the background."
            )
        if memory["running"] or sessions.in_sandbox(project):
            return run(project, job)
        process = detach(
            __name__, [str(project.root), project.config_folder, project.config.stored(), job]
        )


def agent_deadline(config: Config, started: float) -> float:
    """Until when an agent's shell call can safely wait."""
    wait: float = config.thresholds.agent_wait
    if (limit := os.environ.get("BASH_DEFAULT_TIMEOUT_MS", "")).isdecimal():
        wait = min(wait, int(limit) / 1000 * 0.6)
    return float(started + wait)


def detach(module: str, order: list[Any]) -> subprocess.Popen[bytes]:
    """Run the module in a process that outlives the caller's shell call. It reads the order."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert process.stdin and process.stdout
    with process.stdin, process.stdout:
        process.stdin.write(json.dumps(order).encode() + b"\n")
        process.stdin.flush()
        process.stdout.read(1)  # It holds the lock now.
    return process


def say_started() -> None:
    """A detached process calls this once it holds its lock."""
    os.write(1, b"\n")


def _main() -> None:
    root, folder, config, fields = json.loads(sys.stdin.buffer.readline())
    project, job = Project(Path(root), folder, Config.load(config)), Job(*fields)
    with locks.locked(job.lock(project), timeout=1):
        say_started()
        run(project, job, detached=True)


if __name__ == "__main__":
    _main()
