"""Telling whether a process still runs, and how it was started."""

import os
import sys
from pathlib import Path

_HIDDEN = "hidden"  # a process that is there, and that we may not look at


def identity(pid: int) -> str | None:
    """A value that lasts as long as the process does; None if it is gone.

    It comes from the start time, so a reused process ID gives another value.
    """
    return _from_proc(pid) if sys.platform == "linux" else _from_psutil(pid)


def is_running(pid: int, known_as: str) -> bool:
    """Whether the process that had that identity is still there. In doubt, it is."""
    return identity(pid) in (known_as, _HIDDEN)


def _from_proc(pid: int) -> str | None:
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    return None if fields[0] == b"Z" else fields[19].decode()


def _from_psutil(pid: int) -> str | None:
    import psutil

    try:
        process = psutil.Process(pid)
        started = process.create_time()
        if sys.platform == "win32":
            return str(started)
        # psutil shifts `started` when the clock is set. The hash is of the time as first recorded.
        return None if process.status() == psutil.STATUS_ZOMBIE else str(hash(process))
    except psutil.AccessDenied:  # as in a sandbox
        return _HIDDEN
    except (psutil.NoSuchProcess, ValueError):
        return None


def arguments(pid: int) -> list[str]:
    """Its command line; empty if that cannot be read."""
    if sys.platform == "linux":
        try:
            return os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")[:-1]
        except OSError:
            return []
    import psutil

    try:
        return list(psutil.Process(pid).cmdline())
    except (psutil.Error, ValueError):
        return []


def reads_a_pipe(pid: int) -> bool:
    """Whether its standard input is known to be a pipe or a file. Only Linux tells."""
    try:
        return not os.readlink(f"/proc/{pid}/fd/0").startswith("/dev/")
    except OSError:
        return False


def input_has_ended(pid: int) -> bool:
    """Whether it reads a pipe that is known to have no writer any more. Nothing is read from it."""
    if sys.platform != "linux" or not reads_a_pipe(pid):
        return False
    import select

    try:
        with open(os.open(f"/proc/{pid}/fd/0", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
            (poll := select.poll()).register(pipe, select.POLLHUP)
            return bool(poll.poll(0))
    except OSError:  # Such as a socket.
        return False


def namespace() -> str:
    """Process IDs mean something only within this. A sandbox on Linux has one of its own."""
    try:
        return str(os.stat("/proc/self/ns/pid").st_ino)
    except OSError:
        return ""
