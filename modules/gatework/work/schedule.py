"""Which items can be worked on now, and in what order."""

from collections.abc import Collection
from functools import cached_property

from gatework.config.project import Project
from gatework.work import elsewhere, ids, people, planning, sessions, withdrawn
from gatework.work.family import Family
from gatework.work.index import Row

NEEDS_APPROVAL = "needs-approval"  # the label of a story that a person has yet to approve
_FEEDBACK = "feedback"  # `feedback:ID` labels what an architect run answers
_RANKS = {name: rank for rank, name in enumerate(planning.PRIORITIES)}
_NAMES = list(planning.PRIORITIES)


def is_set_aside(row: Row) -> bool:
    return row.status.lower() in planning.SET_ASIDE


def _is_feedback(label: str) -> bool:
    return withdrawn.split_label(label)[0] == _FEEDBACK


def _circles(edges: dict[str, list[str]]) -> dict[str, str]:
    """For each node, a name that it shares with just those that it reaches and is reached by.

    These are the strongly connected components, by Kosaraju's two walks.
    """
    finished, seen, back = list[str](), set[str](), dict[str, list[str]]()
    stack = [(node, False) for node in edges]
    while stack:
        node, is_done = stack.pop()
        if is_done:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            for target in edges[node]:
                back.setdefault(target, []).append(node)
                stack.append((target, False))
    found: dict[str, str] = {}
    for first in reversed(finished):
        waiting = [first]
        while waiting:
            if (node := waiting.pop()) not in found:
                found[node] = first
                waiting += back.get(node, [])
    return found


class Schedule:
    def __init__(self, rows: list[Row]) -> None:
        self.rows, self.family = rows, Family(rows)
        self._holding: dict[str | None, list[Row]] = {}  # by the parent that siblings name

    @cached_property
    def _blockers(self) -> dict[str, list[Row | None]]:
        """The open blockers of each open item that has some. None is one that cannot be found."""
        found = {}
        for row in self.rows:
            if row.blocked_by and not row.is_closed:
                named = (self.family.known.get(ids.key(name)) for name in row.blocked_by)
                if still_open := [one for one in named if one is None or not one.is_closed]:
                    found[row.path] = still_open
        return found

    def _passed_down(self, parent: Row) -> list[Row | None]:
        """The blockers that its children share. To wait for one child holds up no other."""
        return [
            one
            for one in self._blockers.get(parent.path, ())
            if one is None or parent not in self.family.ancestors(one)
        ]

    def _all_blockers(self, row: Row) -> list[Row]:
        """Its own, and those of its ancestors."""
        shared = (one for above in self.family.ancestors(row) for one in self._passed_down(above))
        return [one for one in (*self._blockers.get(row.path, ()), *shared) if one]

    def _waits_for(self, row: Row) -> list[Row]:
        return self._all_blockers(row) + self.family.open_children(row)

    @cached_property
    def _waiters(self) -> dict[str, list[Row]]:
        """By key: the open items that wait for that one itself."""
        found: dict[str, list[Row]] = {}
        for row in (row for row in self.rows if not row.is_closed):
            for needed in self._waits_for(row):
                found.setdefault(needed.key, []).append(row)
        return found

    def held_up_by(self, key: str) -> list[Row]:
        """The open items that cannot close before this one, also through others."""
        found, waiting = dict[str, Row](), [key]
        while waiting:
            for row in self._waiters.get(waiting.pop(), ()):
                if row.key != key and row.key not in found:
                    found[row.key] = row
                    waiting.append(row.key)
        return sorted(found.values(), key=lambda row: row.order)

    @cached_property
    def _circle_of(self) -> dict[str, str]:
        """Items that would wait for each other, if children shared all their parents' waits."""
        unclosed = (row for row in self.rows if not row.is_closed)
        return _circles({row.path: [one.path for one in self._waits_for(row)] for row in unclosed})

    def _needs(self, blocker: Row | None, row: Row) -> bool:
        """Whether this blocker of an ancestor of `row` cannot close before `row` does."""
        return bool(blocker and self._circle_of[blocker.path] == self._circle_of.get(row.path))

    def held_back_by(self, row: Row) -> Row | None:
        """The nearest ancestor that is set aside, or waits for something that can go first."""
        if row.parent not in self._holding:
            parent = self.family.parent(row)
            line = [parent, *self.family.ancestors(parent)] if parent else []
            self._holding[row.parent] = [r for r in line if is_set_aside(r) or self._passed_down(r)]
        for above in self._holding[row.parent]:
            if above.key == row.key:  # They form a ring.
                break
            if is_set_aside(above) or not all(
                self._needs(b, row) for b in self._passed_down(above)
            ):
                return above
        return None

    def _rank(self, row: Row) -> int:
        """0 is the most urgent. An item with no priority has that of its parent."""
        name = row.priority
        if name is None and row.parent:
            name = next((one.priority for one in self.family.ancestors(row) if one.priority), None)
        return _RANKS[name or planning.USUAL_PRIORITY]

    @cached_property
    def _inherited(self) -> dict[str, int]:
        """For each item that others wait for, the rank of the most urgent of those."""
        if not self._blockers:
            return {}
        waiters = [
            (self._rank(row), blockers)
            for row in self.rows
            if not (row.is_closed or is_set_aside(row)) and (blockers := self._all_blockers(row))
        ]
        found: dict[str, int] = {}
        for rank, needed in sorted(waiters, key=lambda waiter: waiter[0]):
            while needed:
                if (one := needed.pop()).path not in found:
                    found[one.path] = rank
                    needed += self._waits_for(one)
        return found

    def _urgency(self, row: Row) -> tuple[int, int]:
        """Of two that are equally urgent, the one that is so in its own right goes first."""
        own = self._rank(row)
        return min(own, self._inherited.get(row.path, own)), own

    def urgency(self, row: Row) -> str:
        """The priority that it counts as."""
        return _NAMES[self._urgency(row)[0]]

    def place(self, row: Row) -> tuple[bool, int, int]:
        """Sorts the next item to work on first."""
        return bool(row.paused), *self._urgency(row)

    def can_begin(self, row: Row) -> bool:
        if row.is_closed or row.is_broken or row.tripped or is_set_aside(row):
            return False
        if NEEDS_APPROVAL in row.labels or any(map(_is_feedback, row.labels)):
            return False
        if row.path in self._blockers or self.family.open_children(row):
            return False
        return not (row.parent and self.held_back_by(row))

    def claimed(self, project: Project) -> Collection[str]:
        """The keys of the items that another clone has, or a driver."""
        return {*people.claims_elsewhere(project), *elsewhere.holds(project)}

    def ready(self, project: Project, *, anyones: bool = False) -> list[Row]:
        """What is wanted, unblocked and unheld. Without `anyones`, not what is someone else's."""
        claimed = self.claimed(project)
        found = [
            row
            for row in self.rows
            if self.can_begin(row)
            and row.key not in claimed
            and not (row.session and sessions.is_live(project, row.session))
        ]
        unwanted = withdrawn.among(project, found, self.family)
        found = [row for row in found if row.path not in unwanted]
        if not anyones and any(row.assignees for row in found):
            user = people.git_user(project)
            found = [r for r in found if not r.assignees or (user and user.is_among(r.assignees))]
        return sorted(found, key=self.place)
