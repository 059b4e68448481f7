"""Running a configured command in bash, with `pipefail` and a timeout."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from gatework.support import redirection
from gatework.support.errors import GateworkError

KEPT_BYTES = 256 * 1024
CANNOT_RUN = (126, 127)  # bash's exit codes for a command that it cannot run
_SIGNALLED = range(129, 193)  # it exits with 128 + N when signal N has ended a command
_MOST_BYTES = 32 * 1024 * 1024  # of output on disk; what came before is dropped
# Its input closes when gatework dies, however it dies. Only a line there means a normal end.
_WATCHDOG = "read -r _ || {{ {}; }}"
# Colours, moves of the cursor and links. Some tools print them even into a file.
_TERMINAL_CODE = r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\)|\([B0]|[78c])"
_GIT_BASH = "CLAUDE_CODE_GIT_BASH_PATH"  # With it set, gates run in the same bash as the agent.


class Finished(NamedTuple):
    code: int | None  # None: it timed out, or was stopped
    out: str  # the end of stdout, and of stderr unless that is kept apart
    err: str

    def tail(self, lines: int = 20) -> list[str]:
        return [line[:300] for line in (self.out + self.err).strip().splitlines()[-lines:]]


def was_killed(code: int) -> bool:
    """A code that is no byte is a signal's negative number, or a crash on Windows."""
    return code in _SIGNALLED or not 0 <= code <= 255


def _places_of_git_bash() -> Iterator[Path]:
    """Where to look on Windows, whose PATH has WSL's `bash` and not Git's."""
    import shutil

    if named := os.environ.get(_GIT_BASH, "").strip('" '):  # cmd's `set` keeps the quotes.
        yield Path(named)
    if git := shutil.which("git"):
        yield from (folder / "bin/bash.exe" for folder in Path(git).parents)
        # A package manager's `git` may be only a shim, far from the real one.
        own = subprocess.run([git, "--exec-path"], stdin=subprocess.DEVNULL, capture_output=True)
        programs = Path(own.stdout.decode("utf-8", "replace").strip())
        yield from (folder / "bin/bash.exe" for folder in programs.parents)


def bash() -> str:
    import shutil

    if sys.platform == "win32":
        found = next((str(place) for place in _places_of_git_bash() if place.is_file()), None)
        fix = f"Install Git for Windows, or set {_GIT_BASH} to its bash.exe."
    else:
        found, fix = shutil.which("bash"), "Install bash."
    if not found:
        raise GateworkError("no-bash", "bash was not found.", fix)
    return found


def plain(output: str) -> str:
    return re.sub(_TERMINAL_CODE, "", output)


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - KEPT_BYTES))
    return plain(file.read(KEPT_BYTES).decode("utf-8", "replace"))


def end_group(pid: int, *, at_once: bool = True) -> None:
    """End a process that leads a group of its own, and all that is in the group."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL if at_once else signal.SIGTERM)


@contextlib.contextmanager
def if_killed(script: str, argument: str) -> Iterator[None]:
    """Have `script` run if this process dies in the block, even by a signal it cannot catch."""
    if sys.platform == "win32":
        yield
        return
    with subprocess.Popen(
        [bash(), "-c", _WATCHDOG.format(script), "gatework", argument],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.communicate(b"\n")


def _trim(file: IO[bytes]) -> None:
    """Keep a command that floods its output from filling the disk."""
    if os.fstat(file.fileno()).st_size > _MOST_BYTES:
        kept = _end_of(file).encode()
        file.truncate(0)
        file.write(kept)


def _wait(
    process: subprocess.Popen[bytes],
    timeout: float,
    stop: Callable[[], bool],
    outputs: Sequence[IO[bytes]],
) -> int | None:
    deadline = time.monotonic() + timeout
    while (left := deadline - time.monotonic()) > 0 and not stop():
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.wait(min(left, 0.05))
        for file in outputs:
            _trim(file)
    return None


def run(
    script: str,
    folder: Path,
    timeout: float,
    *,
    args: Sequence[str] = (),
    stdin: str = "",
    env: dict[str, str] | None = None,
    apart: bool = False,
    stop: Callable[[], bool] = bool,
) -> Finished:
    """Run `script`, which sees `args` as "$1"…. With `apart`, stderr is kept apart.

    It is ended early once `stop` returns true. In a workspace, it gets that one's environment.
    """
    if stop():
        return Finished(None, "", "")
    # Files, not pipes: a server that the command leaves running cannot keep us waiting.
    import tempfile

    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile("a+b", buffering=0) as out,
        tempfile.TemporaryFile("a+b", buffering=0) as err,
    ):
        given.write(stdin.encode("utf-8", "replace"))
        given.seek(0)
        process = subprocess.Popen(
            [bash(), "-o", "pipefail", "-c", script, "gatework", *args],
            cwd=folder,
            env=redirection.of(folder).environment(os.environ) | (env or {}),
            stdin=given,
            stdout=out,
            stderr=err if apart else out,
            start_new_session=True,
        )
        with if_killed('kill -9 -- "-$1"', str(process.pid)):
            try:
                code = _wait(process, timeout, stop, (out, err))
            finally:
                if process.poll() is None:
                    end_group(process.pid)
                    process.wait()
        return Finished(code, _end_of(out), _end_of(err))
