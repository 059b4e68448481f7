"""Telling whether a process still runs."""

from __future__ import annotations

import os
import sys
from pathlib import Path


def identity(pid: int) -> str | None:
    """A value that lasts as long as the process does; None if it is gone.

    Where the system tells the start time, a reused process ID gives another value.
    """
    if sys.platform == "linux":
        try:
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        except OSError:
            return None
        return None if fields[0] == b"Z" else fields[19].decode()
    elif sys.platform == "win32":  # noqa: RET505 - mypy follows only an if/else on the platform
        import psutil

        try:
            return str(psutil.Process(pid).create_time())
        except psutil.Error:
            return None
    else:
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return None
        except PermissionError:
            pass
        return "running"
