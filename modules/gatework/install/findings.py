"""What one of `doctor`'s examinations can yield."""

from collections.abc import Iterator
from typing import NamedTuple


class Finding(NamedTuple):
    code: str
    path: str | None
    message: str
    fix: str


class Note(NamedTuple):
    """Neither sound nor a fault: a project may leave its hooks to the plugin."""

    text: str


# An examination yields findings, notes, and text for what it saw to be sound.
Seen = Iterator[Finding | Note | str]
