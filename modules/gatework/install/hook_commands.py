"""What Claude Code is told to run, for which events and matchers."""

from __future__ import annotations

import json
import re

from gatework.config.model import Table

PROGRAM = "gatework-hook"
HOW_TO_INSTALL = "In a clone of gatework, run: pipx install ."
HOW_TO_REINSTALL = "In an up-to-date clone of gatework, run: pipx install --force ."


def command(event: str, *, plugin: bool = False) -> str:
    """Shell builtins, then `exec`: no second process, and no exit code 2 to lock the tools."""
    if event == "SessionStart":
        hint = f"{PROGRAM} is not on PATH, so gatework checks nothing here. {HOW_TO_INSTALL}"
        otherwise = f"echo '{json.dumps({'systemMessage': hint})}'"
    else:
        otherwise = "echo 'Not on PATH. Install it from a clone of gatework.' >&2"
    # The client quotes this line to the model with each refusal: the hint must read as an `else`.
    run = f"exec {PROGRAM}{' --plugin' * plugin}"
    return f"if command -v {PROGRAM} >/dev/null; then {run}; else {otherwise}; fi"


def is_usual(event: str, given: str) -> bool:
    return given in (command(event), command(event, plugin=True))


def _union(matchers: list[str]) -> str:
    """Empty for everything. It may match too much: the hook tries each matcher again."""
    # The client reads JavaScript's expressions, which lack most of Python's `(?…)` and `\A`.
    if any(matcher in ("", "*") or re.search(r"\(\?|\\[AZ]", matcher) for matcher in matchers):
        return ""
    parts = (m.split("|") if re.fullmatch(r"[\w|]+", m) else [m] for m in matchers)
    return "|".join(dict.fromkeys(part for some in parts for part in some))


def entries(handlers: dict[str, list[Table]], *, plugin: bool = False) -> dict[str, Table]:
    """One entry for each event that has an enabled handler."""
    found = {}
    for event, enabled in handlers.items():
        if enabled:
            matcher = _union([handler.get("matcher", "") for handler in enabled])
            hooks = [{"type": "command", "command": command(event, plugin=plugin)}]
            found[event] = ({"matcher": matcher} if matcher else {}) | {"hooks": hooks}
    return found
