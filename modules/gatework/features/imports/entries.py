"""What the reader of each tool gives: entries that are not yet items, and what it noticed."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gatework.support.errors import GateworkError
from gatework.work.item import ACTIVE

DEFERRED, BLOCKED = "deferred", "blocked"


class Comment(NamedTuple):
    author: str
    date: str
    text: str


class Entry(NamedTuple):
    """One piece of work. Links are the keys of other entries."""

    key: str  # the source's own ID, the same at every import
    title: str
    path: str  # of the file that it was read from
    status: str = ACTIVE
    closed: float | None = None  # when, in seconds since 1970
    texts: Sequence[tuple[str, str]] = ()  # a heading, or "", and Markdown whose boxes count
    facts: Sequence[str] = ()  # what has no field in an item, each as a sentence
    comments: Sequence[Comment] = ()
    priority: str | None = None
    assignees: Sequence[str] = ()
    milestone: str = ""
    is_bug: bool = False
    labels: Sequence[str] = ()
    parent: str | None = None
    blocked_by: Sequence[str] = ()
    spawned_by: str | None = None
    box_marks: Sequence[str] = ()  # by which a later import knows the boxes of a tasks.md


class Earlier(NamedTuple):
    """The item that an earlier import made of an entry."""

    id: str
    box_marks: Sequence[str]


class Reading:
    """What one import has read so far. `earlier` is by key."""

    def __init__(self, earlier: dict[str, Earlier]) -> None:
        self.earlier = earlier
        self.entries: list[Entry] = []
        self.warnings: list[str] = []
        self.left_out: list[str] = []


def no_source(given: Path, tool: str, expected: str) -> GateworkError:
    return GateworkError(
        "no-source",
        f"{given} is no {tool} project: it has no {expected}.",
        f"Give the folder that holds {expected}.",
    )


def first_file(given: Path, tool: str, places: Sequence[str]) -> Path:
    """The tool's file. `given` is its project, a folder on the way to the file, or the file."""
    if given.is_file():
        return given
    for place in places:
        parts = place.split("/")
        for start in range(len(parts)):
            if (file := given.joinpath(*parts[start:])).is_file():
                return file
    raise no_source(given, tool, places[0])
