"""What the reader of each tool gives: entries that are not yet items, and what it noticed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gatework.support import prose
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
    until: float | None = None  # when its deferral ends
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
    title: str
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


def first_file(given: Path, tool: str, places: Sequence[str], reading: Reading) -> Path:
    """The tool's file. `given` is its project, a folder on the way to the file, or the file."""
    if given.is_file():
        return given
    ends = (Path(place).parts[start:] for place in places for start in range(place.count("/") + 1))
    found = [file for parts in ends if (file := given.joinpath(*parts)).is_file()]
    if not found:
        raise no_source(given, tool, places[0])
    first, *others = (file.relative_to(given).as_posix() for file in found)
    reading.left_out += (f"{other}, since only {first} is read" for other in others)
    return found[0]


def contents(folder: Path) -> list[Path]:
    """Its files and folders, less the hidden ones."""
    return sorted(folder.glob("[!.]*"))


def listed(paths: Iterable[Path]) -> str:
    """Their names, each once. A folder's ends in a slash."""
    return prose.one_line(", ".join(sorted({path.name + "/" * path.is_dir() for path in paths})))
