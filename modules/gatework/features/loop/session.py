"""One fresh session of an agent: running it, keeping its log, and reading what it prints."""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from gatework.agents.interface import Agent, SessionReport
from gatework.features.loop import keeper, record
from gatework.support import files, prose, redirection

MOST_OUTPUT = 64 * 1024 * 1024  # bytes; a session that prints more is ended
_KEPT_OF_A_FLOOD = 1024 * 1024
_JSON_LINE = re.compile(rb"^\{.*", re.MULTILINE)
_SIGNALS = range(129, 160)  # how a shell gives the exit code of a process that was killed


class Session(NamedTuple):
    words: Sequence[str]
    agent: Agent | None  # None: its output means nothing to us
    folder: Path
    env: dict[str, str]
    prompt: str
    log: Path
    lock: Path
    timeout: float


class Ended(NamedTuple):
    how: str  # one of those in `record`
    code: int
    last_line: str


class _Reader:
    """Follows the log of a client that prints lines of JSON."""

    def __init__(self, agent: Agent | None, log: IO[bytes], report: SessionReport) -> None:
        self.agent, self.log, self.report, self.rest = agent, log, report, b""

    def read(self, *, to_the_end: bool = False) -> None:
        if self.agent is None:
            return
        data = self.rest + self.log.read(MOST_OUTPUT) + (b"\n" if to_the_end else b"")
        whole, _, self.rest = data.rpartition(b"\n")
        for line in _JSON_LINE.finditer(whole):
            with contextlib.suppress(ValueError, RecursionError):
                self.agent.read_headless(json.loads(line[0]), self.report)


def _last_line(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - 4096))
    lines = log.read().decode("utf-8", "replace").strip().splitlines()
    return prose.clip(prose.one_line(lines[-1]), 300) if lines else ""


def run(session: Session, report: SessionReport, stop: Callable[[], bool]) -> Ended:
    """`report` fills as the session goes. When this returns, none of its processes is left."""
    prompt = session.log.with_suffix(".prompt.md")
    files.write(prompt, session.prompt.encode("utf-8", "replace"), sync=False)
    session.log.write_bytes(b"")
    keeping = [sys.executable, "-P", "-m", keeper.__name__, str(session.lock), str(prompt)]
    deadline, how = time.monotonic() + session.timeout, record.ENDED
    with session.log.open("ab") as out, session.log.open("rb") as log:
        reader = _Reader(session.agent, log, report)
        # To leave this block closes the keeper's input, and waits for it.
        with subprocess.Popen(
            [*keeping, *session.words],
            cwd=session.folder,
            env=redirection.of(session.folder).environment(os.environ) | session.env,
            stdin=subprocess.PIPE,
            stdout=out,
            stderr=out,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as process:
            while how == record.ENDED and process.poll() is None:
                if stop():
                    how = record.CUT_SHORT
                elif time.monotonic() > deadline:
                    how = record.TIMED_OUT
                elif os.fstat(out.fileno()).st_size > MOST_OUTPUT:
                    how = record.FLOODED
                else:
                    reader.read()
                    time.sleep(0.02)
            assert process.stdin
            process.stdin.close()
            while how == record.FLOODED and process.poll() is None:  # It may go on for a while.
                out.truncate(_KEPT_OF_A_FLOOD)
                time.sleep(0.02)
        keeper.wait_until_gone(session.lock)
        if how == record.FLOODED or os.fstat(out.fileno()).st_size > MOST_OUTPUT:
            out.truncate(_KEPT_OF_A_FLOOD)
            return Ended(record.FLOODED, process.returncode, "")
        reader.read(to_the_end=True)
        if how == record.ENDED and (process.returncode < 0 or process.returncode in _SIGNALS):
            how = record.CRASHED
        return Ended(how, process.returncode, _last_line(log))
