"""Running hook commands for real, on a scratch project, so that the real one sees no session."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from gatework.hooks.concern import text_at
from gatework.support import layout, shell
from gatework.support.layout import REVIEWER

TIMEOUT = 20
_TOOL = {"tool_name": "Bash", "tool_input": {"command": "gatework status"}}
_FIELDS: dict[str, Mapping[str, object]] = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "Hello"},
    "PreToolUse": _TOOL,
    "PostToolUse": _TOOL,
    "PostToolUseFailure": _TOOL,
    "SubagentStart": {"agent_id": "doctor", "agent_type": REVIEWER},
    "SubagentStop": {"agent_id": "doctor", "agent_type": REVIEWER},
}


def _fault(root: Path, scratch: str, event: str, command: str) -> str | None:
    session = os.urandom(8).hex()
    payload = {"session_id": session, "cwd": scratch, "hook_event_name": event}
    stdin = json.dumps({**payload, **_FIELDS.get(event, {})})
    env = {"CLAUDE_PROJECT_DIR": str(root)}
    done = shell.run(command, root, TIMEOUT, stdin=stdin, env=env, apart=True)
    said = "".join(done.tail(1))
    if done.code is None:
        return f"no answer in {TIMEOUT} s"
    if done.code:
        return f"exit code {done.code}: {said}"
    try:
        warning = text_at(json.loads(done.out or "{}"), "systemMessage")
    except ValueError:
        return f"its answer is not JSON: {done.out[:200]}"
    # Exit code 0 proves little, since the command gives that when the program is missing.
    if not os.path.exists(layout.session_file(scratch, session)):
        return f"gatework did not run: {warning or said or 'no output'}"
    return warning or None


def faults(root: Path, hooks: list[tuple[str, str]]) -> list[str | None]:
    """For each event and command, what went wrong, if anything did."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = os.path.realpath(folder)
        # The shipped handlers only: a team's own commands may have effects.
        Path(scratch, "config").mkdir()
        Path(scratch, "config", layout.MARKER).write_text("version: 1\n", "utf-8")
        return [_fault(root, scratch, *hook) for hook in hooks]
