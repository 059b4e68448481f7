"""Running a configured command in bash, with `pipefail` and a timeout."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

from gatework.support.errors import GateworkError

KEPT_BYTES = 256 * 1024


class Finished(NamedTuple):
    code: int | None  # None: it timed out
    out: str  # the end of stdout, and of stderr unless that is kept apart
    err: str

    def tail(self, lines: int = 20) -> list[str]:
        return [line[:300] for line in (self.out + self.err).strip().splitlines()[-lines:]]


def bash() -> str:
    if sys.platform == "win32":  # The `bash` on Windows's PATH is WSL's, not Git's.
        git = shutil.which("git")
        folders = Path(git).parents if git else []
        found = next(
            (str(f / "bin/bash.exe") for f in folders if (f / "bin/bash.exe").exists()), ""
        )
    else:
        found = shutil.which("bash") or ""
    if not found:
        raise GateworkError("no-bash", "bash was not found.", "Install bash (Git Bash on Windows).")
    return found


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - KEPT_BYTES))
    return file.read().decode("utf-8", "replace")


def _kill(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def run(
    script: str,
    folder: Path,
    timeout: float,
    *,
    args: Sequence[str] = (),
    stdin: str = "",
    env: dict[str, str] | None = None,
    apart: bool = False,
) -> Finished:
    """Run `script`, which sees `args` as "$1"…. With `apart`, stderr is kept apart."""
    # Files, not pipes: a server that the command leaves running cannot keep us waiting.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        given.write(stdin.encode("utf-8", "replace"))
        given.seek(0)
        process = subprocess.Popen(
            [bash(), "-o", "pipefail", "-c", script, "gatework", *args],
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdin=given,
            stdout=out,
            stderr=err if apart else out,
            start_new_session=True,
        )
        try:
            code = process.wait(timeout)
        except subprocess.TimeoutExpired:
            code = None
        finally:
            if process.poll() is None:
                _kill(process)
        return Finished(code, _end_of(out), _end_of(err))
