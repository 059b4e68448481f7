"""Parents and their children."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from gatework.work import ids, index
from gatework.work.index import Row
from gatework.work.item import ABANDONED, COMPLETE
from gatework.work.planning import DROPPED


class Milestone(NamedTuple):
    name: str
    done: int
    total: int  # without the work that was dropped
    dropped: int


class Family:
    """Every item's parent and children. A ring that an edit or a merge made ends no walk."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self._milestones_below: dict[str, str | None] = {}  # by the parent that siblings name

    @cached_property
    def known(self) -> dict[str, Row]:
        return index.by_key(self.rows)

    @cached_property
    def _parents(self) -> dict[str, Row]:
        """By the ID as the children write it."""
        keys = {name: ids.key(name) for name in {row.parent for row in self.rows} if name}
        return {name: self.known[key] for name, key in keys.items() if key in self.known}

    @cached_property
    def _children(self) -> dict[str, list[Row]]:
        found: dict[str, list[Row]] = {}
        for row in self.rows:
            if parent := self.parent(row):
                found.setdefault(parent.key, []).append(row)
        return found

    def parent(self, row: Row) -> Row | None:
        return self._parents.get(row.parent) if row.parent else None

    def children(self, row: Row) -> list[Row]:
        return self._children.get(row.key, [])

    def open_children(self, row: Row) -> list[Row]:
        return [child for child in self.children(row) if not child.is_closed]

    def progress(self, row: Row) -> dict[str, int]:
        """An abandoned child is neither done nor still to do."""
        if not (children := self.children(row)):
            return {"done": 0, "total": 0}
        statuses = [child.status for child in children if child.status != ABANDONED]
        return {"done": statuses.count(COMPLETE), "total": len(statuses)}

    def is_finished_parent(self, row: Row) -> bool:
        """Whether its children are done, and no box of its own is open."""
        counts = self.progress(row)
        return 0 < counts["done"] == counts["total"] and row.done == row.total

    def ancestors(self, row: Row) -> Iterator[Row]:
        """The nearest first."""
        seen = {row.key}
        while (parent := self.parent(row)) and parent.key not in seen:
            yield parent
            seen.add(parent.key)
            row = parent

    def milestone(self, row: Row) -> str | None:
        """Its own, or else that of the nearest ancestor that names one. An empty name is none."""
        if row.milestone is not None or not row.parent:
            return row.milestone or None
        if row.parent not in self._milestones_below:
            named = (one.milestone for one in self.ancestors(row) if one.milestone is not None)
            self._milestones_below[row.parent] = next(named, None) or None
        return self._milestones_below[row.parent]

    def milestones(self) -> dict[str, Milestone]:
        """By name, in lower case."""
        members: dict[str, list[Row]] = {}
        for row in self.rows:
            if name := self.milestone(row):
                members.setdefault(name.casefold(), []).append(row)
        return {key: self._counted(rows) for key, rows in members.items()}

    def _counted(self, members: list[Row]) -> Milestone:
        dropped = sum(row.status.casefold() in DROPPED for row in members)
        done = sum(row.status == COMPLETE for row in members)
        return Milestone(self.milestone(members[0]) or "", done, len(members) - dropped, dropped)

    def rings(self) -> list[list[Row]]:
        """Each ring of parents, from child to parent, as a path that ends where it began."""
        found, seen = [], set[str]()
        for first in self._parents.values():
            path: list[Row] = []
            row: Row | None = first
            while row and row.key not in seen:
                seen.add(row.key)
                path.append(row)
                row = self.parent(row)
            if row and row in path:
                found.append([*path[path.index(row) :], row])
        return found

    def as_tree(self, shown: list[Row]) -> list[tuple[Row, int]]:
        """`shown` with their depths, each below its nearest ancestor that is shown too."""
        paths, below = {row.path for row in shown}, dict[str | None, list[Row]]()
        for row in shown:
            above = next((one.path for one in self.ancestors(row) if one.path in paths), None)
            below.setdefault(above, []).append(row)
        placed: dict[str, tuple[Row, int]] = {}
        for top in [*below.get(None, []), *shown]:  # Only a ring has no top.
            waiting = [(top, 0)]
            while waiting:
                row, depth = waiting.pop()
                if row.path not in placed:
                    placed[row.path] = (row, depth)
                    waiting += ((child, depth + 1) for child in reversed(below.get(row.path, [])))
        return list(placed.values())
