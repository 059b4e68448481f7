"""The process between the loop and an agent. It ends the agent, and all that the agent started.

It does so when the agent exits, and when its own input closes. The loop holds the other end of
that, so it closes when the loop dies, however it dies.
"""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from gatework.support import locks, processes

_GRACE = 3  # seconds, for a client to end its own commands and save its session
_PR_SET_CHILD_SUBREAPER = 36
CANNOT_START = 127  # as a shell has it


def _adopt_orphans() -> None:
    """On Linux, a process that leaves the agent's group and loses its parent becomes our child."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _children() -> list[int]:
    import psutil  # Only now: most agents leave nothing behind.

    return [child.pid for child in psutil.Process().children()]


def _end_orphans() -> None:
    if sys.platform == "linux":
        with contextlib.suppress(ChildProcessError):  # None is left.
            while True:
                if os.waitpid(-1, os.WNOHANG)[0] == 0:
                    for pid in _children():
                        os.kill(pid, signal.SIGKILL)
                    time.sleep(0.005)


def _end_group(pid: int, *, at_once: bool) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL if at_once else signal.SIGTERM)


def wait_until_gone(lock: Path) -> float:
    """Wait for the keeper with that lock, and return the time by which its agent had ended.

    If the keeper was itself killed, its agent is ended here.
    """
    with locks.locked(lock):
        note = lock.with_suffix(".pid")
        pid, _, identity = (note.read_text("utf-8") if note.exists() else "").partition(" ")
        # Where the system tells no start time, the number may be another process's by now.
        if identity[-1:].isdecimal() and processes.identity(int(pid)) == identity:
            _end_group(int(pid), at_once=True)
        note.unlink(missing_ok=True)
    return time.time() if pid else lock.stat().st_mtime


def _keep(lock: Path, prompt: Path, command: list[str]) -> int:
    over = threading.Event()

    def watch_input() -> None:
        os.read(0, 1)
        over.set()

    threading.Thread(target=watch_input, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: over.set())
    _adopt_orphans()
    with locks.locked(lock), prompt.open("rb") as given:
        try:
            agent = subprocess.Popen(command, stdin=given, start_new_session=True)
        except OSError as error:
            print(f"{command[0]} cannot be started: {error}")
            return CANNOT_START
        try:
            lock.with_suffix(".pid").write_text(f"{agent.pid} {processes.identity(agent.pid)}")
            while agent.poll() is None and not over.wait(0.02):
                pass
        finally:
            if agent.poll() is None:
                _end_group(agent.pid, at_once=False)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    agent.wait(_GRACE)
            _end_group(agent.pid, at_once=True)
            code = agent.wait()
            _end_orphans()
            lock.touch()  # See `wait_until_gone`.
            lock.with_suffix(".pid").unlink(missing_ok=True)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(_keep(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
