"""Running hook commands for real, on a scratch project, so that the real one sees no session."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path

from gatework.agents.interface import Agent, text_at
from gatework.install import cloud
from gatework.support import layout, shell

TIMEOUT = 20


def _fault(root: Path, agent: Agent, scratch: str, event: str, command: str) -> str | None:
    session = os.urandom(8).hex()
    stdin, env = (
        json.dumps(agent.sample(event, session, scratch)),
        agent.hook_environment(str(root)) | {cloud.REMOTE: ""},  # It must install nothing.
    )
    done = shell.run(command, root, TIMEOUT, stdin=stdin, env=env, apart=True)
    said = "".join(done.tail(1))
    if done.code is None:
        return f"no answer in {TIMEOUT} s"
    if done.code:
        return f"exit code {done.code}: {said}"
    try:
        first = dict(json.JSONDecoder().raw_decode(done.out.strip() or "{}")[0])
    except (ValueError, TypeError):
        return f"its answer is not JSON: {done.out[:200]}"
    warning = text_at(first, "systemMessage") or text_at(first, "message")
    # Exit code 0 proves little, since the command gives that when the program is missing.
    if not os.path.exists(layout.session_file(scratch, session)):
        return f"gatework did not run: {warning or said or 'no output'}"
    return warning or None


def faults(root: Path, agent: Agent, hooks: list[tuple[str, str]]) -> list[str | None]:
    """For each event and command, what went wrong, if anything did."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = os.path.realpath(folder)
        # The shipped handlers only: a team's own commands may have effects.
        Path(scratch, "config").mkdir()
        Path(scratch, "config", layout.MARKER).write_text("version: 1\n", "utf-8")
        return [_fault(root, agent, scratch, *hook) for hook in hooks]
