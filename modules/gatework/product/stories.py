"""Stories: work items or Backlog.md tasks, read as one kind, and their trace labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from gatework.config.project import Project
from gatework.product.chains import CAPABILITY, DECISION, ENTITY
from gatework.support import files, frontmatter
from gatework.work import ids, index, store
from gatework.work.evidence import Json
from gatework.work.index import Row
from gatework.work.item import ABANDONED, COMPLETE

IMPLEMENTS = "implements"
# A trace label's first half, with the kind of record that its second half names.
TRACES = {IMPLEMENTS: CAPABILITY, "uses": DECISION, "touches": ENTITY}
NEEDS_REVIEW, NEEDS_APPROVAL, RETIRED = "needs-review:superseded", "needs-approval", "retired"
WAITING, STARTED, DONE = "waiting", "started", "done"


class Story(NamedTuple):
    id: str
    title: str
    path: str
    labels: tuple[str, ...]
    state: str = WAITING  # or started, done, abandoned

    @property
    def is_open(self) -> bool:
        return self.state in (WAITING, STARTED)

    @property
    def is_retired(self) -> bool:
        """Closed, and set aside on purpose: its labels are history."""
        return not self.is_open and self.has(RETIRED)

    def has(self, label: str) -> bool:
        return label.casefold() in map(str.casefold, self.labels)

    def traces(self) -> Iterator[tuple[str, str]]:
        """Each trace label's verb, and the key of its record."""
        return (found for found in map(split, self.labels) if found[0] in TRACES)

    def relabelled(self, add: Iterable[str] = (), drop: Iterable[str] = ()) -> Story:
        gone = {label.casefold() for label in drop}
        kept = [label for label in self.labels if label.casefold() not in gone]
        labels = {label.casefold(): label for label in (*kept, *add)}
        return self._replace(labels=tuple(labels.values()))


@cache
def split(label: str) -> tuple[str, str]:
    """`Implements: cap-f-1` gives `implements` and the key of CAP-F-001."""
    verb, colon, target = label.partition(":")
    return (verb.strip().lower(), ids.key(target)) if colon else ("", "")


def in_backlog(project: Project) -> bool:
    return bool(project.config.settings["stories"] == "backlog-md")


def of_row(row: Row, first_node: str) -> Story:
    if row.is_closed:
        state = DONE if row.status == COMPLETE else ABANDONED
    else:
        state = (
            STARTED if row.phase or row.session or row.done or row.node != first_node else WAITING
        )
    return Story(row.id, row.title, row.path, row.labels, state)


def load(project: Project, rows: list[Row] | None = None) -> list[Story]:
    """Whatever could be a story. One without trace labels affects nothing."""
    first_node = next(iter(project.config.nodes))
    rows = index.items(project) if rows is None else rows
    return [of_row(row, first_node) for row in rows if row.title]


def saved(project: Project, changed: Iterable[Story]) -> dict[str, str | None]:
    """The files of stories whose labels have changed. Hold the lock until they are written."""
    return {
        story.path: frontmatter.change(
            files.read_text(project.root / story.path, story.path),
            {"labels": list(story.labels)},
            story.path,
        )
        for story in changed
    }


def find(project: Project, name: str) -> Story:
    return of_row(index.summarise(store.find(project, name)), next(iter(project.config.nodes)))


def as_published(entries: list[Json], found: Iterable[Story]) -> list[tuple[Story, Json]]:
    """Those of `found` that a run published, each with its entry in the run's list."""
    by_key = {ids.key(entry["id"]): entry for entry in entries}
    return [(story, by_key[key]) for story in found if (key := ids.key(story.id)) in by_key]
