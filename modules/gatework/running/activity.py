"""The runs that are under way in a checkout. Only one of them at a time may be of tests."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from gatework.config.project import Project
from gatework.support import files, locks, prose
from gatework.support.errors import GateworkError

_FOLDER = "running"


class UnderWay(NamedTuple):
    command: str
    began: float
    expected: float  # the seconds that it takes; 0 if that is not known
    process: int  # gatework's

    @property
    def seconds_left(self) -> float:
        return self.began + self.expected - time.time()

    @property
    def progress(self) -> str:
        spent = f"{time.time() - self.began:.0f} s"
        return f"{spent} of about {self.expected:.0f}" if self.seconds_left > 0 else spent

    def __str__(self) -> str:
        return f"`{prose.clip(prose.one_line(self.command), 80)}` is running ({self.progress})."


@contextmanager
def noted(project: Project, command: str, expected: float = 0) -> Iterator[None]:
    """The lock tells a run from what a kill has left."""
    lock = project.state_path(_FOLDER, f"{os.urandom(8).hex()}.lock")
    note = UnderWay(command, time.time(), expected, os.getpid())
    try:
        with locks.locked(lock):
            files.write(lock.with_suffix(".json"), json.dumps(note), sync=False)
            yield
    finally:
        files.remove(lock.with_suffix(".json"))
        with suppress(OSError):  # On Windows, someone may be looking at it.
            files.remove(lock)


def under_way(project: Project) -> list[UnderWay]:
    """The oldest first."""
    found = []
    for note in (project.state / _FOLDER).glob("*.json"):
        with suppress(OSError, ValueError, TypeError):
            if locks.is_locked(lock := note.with_suffix(".lock")):
                found.append(UnderWay(*json.loads(note.read_bytes())))
            else:
                files.remove(note)
                files.remove(lock)
    return sorted(found, key=lambda one: one.began)


@contextmanager
def of_tests(
    project: Project, command: str, stop: Callable[[], bool], expected: float = 0
) -> Iterator[None]:
    """It waits until no other tests run, since two suites may share a port, or until `stop`."""
    with noted(project, command, expected), ExitStack() as held:
        while not stop():
            with suppress(GateworkError):
                held.enter_context(locks.locked(project.state_path("tests.lock"), timeout=0.1))
                break
        yield
