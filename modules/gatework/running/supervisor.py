"""Running a long-lived program, such as an agent, so that nothing which it starts outlives it.

`python -m` is the supervisor: a process in between, which ends the program and all its children
when the program exits, and when its own input closes. gatework holds the other end of that, so it
closes when gatework dies, however it dies.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from gatework.support import locks, processes, prose, redirection, shell

_GRACE = 3  # seconds, for a client to end its own commands and save its session
_PR_SET_CHILD_SUBREAPER = 36
MOST_OUTPUT = 64 * 1024 * 1024  # bytes; a program that prints more is ended
_KEPT_OF_A_FLOOD = 1024 * 1024

# How a program ended.
ENDED = "ended"  # by itself, with whatever exit code
TIMED_OUT, FLOODED, CRASHED, CUT_SHORT = "timed-out", "flooded", "crashed", "cut-short"


class Program(NamedTuple):
    words: Sequence[str]
    folder: Path
    env: dict[str, str]
    stdin: Path
    log: Path  # gets its output
    lock: Path  # the supervisor holds it
    timeout: float


class Ended(NamedTuple):
    how: str
    code: int
    last_line: str


def _adopt_orphans() -> None:
    """On Linux, a process that leaves its group and loses its parent becomes our child."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _children() -> list[int]:
    import psutil  # Only now: most programs leave nothing behind.

    return [child.pid for child in psutil.Process().children()]


def _end_orphans() -> None:
    if sys.platform == "linux":
        with contextlib.suppress(ChildProcessError):  # None is left.
            while True:
                if os.waitpid(-1, os.WNOHANG)[0] == 0:
                    for pid in _children():
                        os.kill(pid, signal.SIGKILL)
                    time.sleep(0.005)


def wait_until_gone(lock: Path) -> float:
    """Wait for the supervisor with that lock, and return the time by which its program had ended.

    If the supervisor was itself killed, its program is ended here.
    """
    with locks.locked(lock):
        note = lock.with_suffix(".pid")
        pid, _, identity = (note.read_text("utf-8") if note.exists() else "").partition(" ")
        # Where the system tells no start time, the number may be another process's by now.
        if identity[-1:].isdecimal() and processes.identity(int(pid)) == identity:
            shell.end_group(int(pid))
        note.unlink(missing_ok=True)
    return time.time() if pid else lock.stat().st_mtime


def _supervise(lock: Path, stdin: Path, command: list[str]) -> int:
    over = threading.Event()

    def watch_input() -> None:
        os.read(0, 1)
        over.set()

    threading.Thread(target=watch_input, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: over.set())
    _adopt_orphans()
    with locks.locked(lock), stdin.open("rb") as given:
        try:
            child = subprocess.Popen(command, stdin=given, start_new_session=True)
        except OSError as error:
            print(f"{command[0]} cannot be started: {error}")
            return shell.CANNOT_RUN[-1]
        try:
            lock.with_suffix(".pid").write_text(f"{child.pid} {processes.identity(child.pid)}")
            while child.poll() is None and not over.wait(0.02):
                pass
        finally:
            if child.poll() is None:
                shell.end_group(child.pid, at_once=False)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(_GRACE)
            shell.end_group(child.pid)
            code = child.wait()
            _end_orphans()
            lock.touch()  # See `wait_until_gone`.
            lock.with_suffix(".pid").unlink(missing_ok=True)
    return code if code >= 0 else 128 - code


def _last_line(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - 4096))
    lines = log.read().decode("utf-8", "replace").strip().splitlines()
    return prose.clip(prose.one_line(lines[-1]), 300) if lines else ""


def run(program: Program, stop: Callable[[], bool], meanwhile: Callable[[], None]) -> Ended:
    """`meanwhile` is called often while it runs. At the return, none of its processes is left."""
    deadline, how = time.monotonic() + program.timeout, ENDED
    supervising = [sys.executable, "-P", "-m", __name__, str(program.lock), str(program.stdin)]
    with program.log.open("a+b") as log:
        # To leave this block closes the supervisor's input, and waits for it.
        with subprocess.Popen(
            [*supervising, *program.words],
            cwd=program.folder,
            env=redirection.of(program.folder).environment(os.environ) | program.env,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as process:
            while how == ENDED and process.poll() is None:
                if stop():
                    how = CUT_SHORT
                elif time.monotonic() > deadline:
                    how = TIMED_OUT
                elif os.fstat(log.fileno()).st_size > MOST_OUTPUT:
                    how = FLOODED
                else:
                    meanwhile()
                    time.sleep(0.02)
            assert process.stdin
            process.stdin.close()
            while how == FLOODED and process.poll() is None:  # It may go on for a while.
                log.truncate(_KEPT_OF_A_FLOOD)
                time.sleep(0.02)
        wait_until_gone(program.lock)
        if how == FLOODED or os.fstat(log.fileno()).st_size > MOST_OUTPUT:
            log.truncate(_KEPT_OF_A_FLOOD)
            return Ended(FLOODED, process.returncode, "")
        if how == ENDED and shell.was_killed(process.returncode):
            how = CRASHED
        return Ended(how, process.returncode, _last_line(log))


if __name__ == "__main__":
    sys.exit(_supervise(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
