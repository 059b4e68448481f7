"""How much of a session's context is used. The fast path imports this: keep it to json and os."""

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

KEY = "context"  # in a session's state: the status line's figure, and the reminder's name
_TAIL_BYTES = 512 * 1024
_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def _last_lines(path: str) -> "Iterator[bytes]":
    """The lines at the file's end, the last first. Mostly one of the first few is enough."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        tail = file.read()
    end = len(tail)
    while end > 0:
        start = tail.rfind(b"\n", 0, end)
        yield tail[start + 1 : end]
        end = start


def _tokens(transcript: str) -> int | None:
    """What the model was last sent. The format is the client's own: skip what does not fit."""
    for line in _last_lines(transcript):
        if b'"usage"' not in line and b'"compact_boundary"' not in line:
            continue
        try:
            entry = json.loads(line)
            if entry.get("subtype") == "compact_boundary":
                return 0
            tokens = sum(int(entry["message"]["usage"].get(key) or 0) for key in _TOKENS)
        except (ValueError, TypeError, KeyError, AttributeError):
            continue
        if tokens and not entry.get("isSidechain"):  # An API error is logged with no tokens.
            return tokens
    return None


def percent(state: "dict[str, Any]", payload: "dict[str, Any]", window: int) -> float | None:
    """The status line's figure, or else the transcript's. None if neither tells."""
    if isinstance(saved := state.get(KEY), int | float):
        return saved
    tokens = _tokens(str(payload.get("transcript_path")))
    return None if tokens is None else 100 * tokens / window


def turned(state: "dict[str, Any]", payload: "dict[str, Any]", limits: "dict[str, Any]") -> bool:
    """Whether the use has crossed the threshold, either way, since the hooks last took note."""
    if not limits["context_percent"] or payload.get("agent_id"):  # A subagent has its own context.
        return False
    used = percent(state, payload, limits["context_window"])
    reminded = KEY in state.get("reminded", [])
    return used is not None and (used >= limits["context_percent"]) != reminded
