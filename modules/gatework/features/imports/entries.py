"""What the reader of each tool gives: entries that are not yet items, and what it noticed."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import clock, prose
from gatework.support.errors import GateworkError
from gatework.work import links
from gatework.work import planning as planning_keys
from gatework.work.item import ABANDONED, ACTIVE, COMPLETE
from gatework.work.planning import IMPORTED_BOXES, IMPORTED_FROM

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


_STATUSES = {
    ACTIVE: ("", "open", "pending", "todo", "inprogress", "review", "inreview", "hooked"),
    COMPLETE: ("closed", "done", "complete", "completed", "merged"),
    ABANDONED: ("cancelled", "canceled", "wontdo", "wontfix", "notplanned", "duplicate"),
    DEFERRED: ("deferred", "pinned", "draft"),
    BLOCKED: ("blocked",),
}


def _meaning(word: str, meanings: dict[str, tuple[str, ...]]) -> str | None:
    return next((name for name, words in meanings.items() if word in words), None)


def priority_of(written: str) -> str | None:
    return planning_keys.priority(written)


def status_of(written: str) -> str | None:
    """None for a status that is unknown. Case and punctuation do not count."""
    return _meaning(re.sub(r"[\W_]", "", written.lower()), _STATUSES)


def closed_state(project: Project, outcome: str, seconds: float | None) -> dict[str, Any]:
    """The frontmatter of work that ended elsewhere."""
    when = clock.stamp(seconds) if seconds and seconds > 0 else clock.now()
    node = project.config.cycle(project.config.routing["close"]).node
    history = [{"node": node, "entered": when, "exited": when}]
    return {"status": outcome, "closed": when[:10], "current_node": node, "node_history": history}


def planning_fields(tool: str, entry: Entry, parent: str | None) -> dict[str, Any]:
    """The keys for planning that have a value, and where the item came from."""
    values = {
        "type": "bug" if entry.is_bug else None,
        "priority": entry.priority,
        "assignees": list(dict.fromkeys(filter(None, map(prose.one_line, entry.assignees)))),
        "parent": parent,
        "milestone": prose.one_line(entry.milestone),
        planning_keys.UNTIL: entry.until and clock.stamp(entry.until)[:10],
        IMPORTED_FROM: f"{tool}:{entry.key}",
        IMPORTED_BOXES: list(entry.box_marks),
    }
    return {key: value for key, value in values.items() if value}


def without_rings(parents: dict[str, str], warnings: list[str]) -> dict[str, str]:
    """Each child's parent, less one link of every ring."""
    kept = dict(parents)
    for ring in links.dependency_cycles({child: [parent] for child, parent in parents.items()}):
        del kept[ring[0]]
        warnings.append(f"Parents form a ring ({' → '.join(ring)}), so {ring[0]} gets none.")
    return kept
