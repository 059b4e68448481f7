"""Stories: work items or Backlog.md tasks, read as one kind, and their trace labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gatework.config.project import Project
from gatework.features.backlog_md import backlog
from gatework.features.backlog_md.backlog import Task
from gatework.features.product.chains import CAPABILITY, DECISION, ENTITY
from gatework.support import files, frontmatter
from gatework.support.errors import Problem
from gatework.support.sealed import Json
from gatework.teams import numbering
from gatework.work import drafts, ids, index, links, store, withdrawn
from gatework.work.drafts import Draft
from gatework.work.index import Row
from gatework.work.item import ABANDONED, COMPLETE, FILE
from gatework.work.links import PUBLISHED_AS

IMPLEMENTS = withdrawn.IMPLEMENTS
# A trace label's first half, with the kind of record that its second half names.
TRACES = {IMPLEMENTS: CAPABILITY, "uses": DECISION, "touches": ENTITY}
NEEDS_APPROVAL, NEEDS_REVIEW, RETIRED = links.NEEDS_APPROVAL, links.NEEDS_REVIEW, links.RETIRED
WAITING, STARTED, DONE = "waiting", "started", "done"


class Story(NamedTuple):
    id: str
    title: str
    path: str
    labels: tuple[str, ...]
    state: str = WAITING  # or started, done, abandoned
    aliases: tuple[str, ...] = ()  # keys of the IDs that it had before
    task: Task | None = None  # if it is Backlog.md's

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
        return (found for found in map(withdrawn.split_label, self.labels) if found[0] in TRACES)

    def relabelled(self, add: Iterable[str] = (), drop: Iterable[str] = ()) -> Story:
        gone = {label.casefold() for label in drop}
        kept = [label for label in self.labels if label.casefold() not in gone]
        labels = {label.casefold(): label for label in (*kept, *add)}
        return self._replace(labels=tuple(labels.values()))


def in_backlog(project: Project) -> bool:
    return project.config.settings.stories == "backlog-md"


def _of_row(row: Row, first_node: str) -> Story:
    if row.is_closed:
        state = DONE if row.status == COMPLETE else ABANDONED
    else:
        begun = row.phase or row.session or row.done or row.node != first_node
        state = STARTED if begun else WAITING
    former = (
        ids.key(x.removeprefix(PUBLISHED_AS)) for x in row.labels if x.startswith(PUBLISHED_AS)
    )
    return Story(row.id, row.title, row.path, row.labels, state, (*row.aliases, *former))


def _of_task(task: Task) -> Story:
    state = DONE if task.done else STARTED if task.started else WAITING
    aliases = tuple(map(ids.key, task.published_as))
    return Story(task.id, task.title, task.path, task.labels, state, aliases, task)


def of_rows(project: Project, rows: list[Row]) -> list[Story]:
    first_node = next(iter(project.config.nodes))
    return [_of_row(row, first_node) for row in rows if row.title]


def scan(project: Project, rows: list[Row] | None = None) -> tuple[list[Story], list[Problem]]:
    """Whatever could be a story, and what cannot be read. Only trace labels make it count."""
    rows = index.items(project) if rows is None else rows
    if in_backlog(project):
        tasks, problems = backlog.scan(project)
        items = backlog.imported(project, tasks, rows)  # Each counts in place of its task.
        first = next(iter(project.config.nodes))
        return [
            _of_row(items[t.id], first) if t.id in items else _of_task(t) for t in tasks
        ], problems
    return of_rows(project, rows), [row.problem for row in rows if row.fault and row.problem]


def load(project: Project, rows: list[Row] | None = None) -> list[Story]:
    return scan(project, rows)[0]


def task_blockers(project: Project, rows: list[Row]) -> dict[str, list[str]]:
    """By the path of each of Backlog.md's tasks, the IDs of the stories that it waits for."""
    tasks = backlog.tasks(project)
    items = backlog.imported(project, tasks, rows)
    return {
        path: [items[name].id if name in items else name for name in names]
        for path, names in backlog.blockers(tasks).items()
    }


def by_key(found: list[Story]) -> dict[str, Story]:
    """By `ids.key`, former IDs included."""
    former = {alias: story for story in found for alias in story.aliases}
    return former | {ids.key(story.id): story for story in found}


def find(project: Project, name: str) -> Story:
    """A story, or any work item."""
    if in_backlog(project):
        tasks, rows = backlog.tasks(project), index.items(project)
        if task := backlog.finder(tasks)(name):
            item = backlog.imported(project, tasks, rows).get(task.id)
            if item is None:
                return _of_task(task)
            name = name if ids.key(name) in index.by_key(rows) else item.id
    return of_rows(project, [index.summarise(store.find(project, name))])[0]


def _published_as(story: Story) -> tuple[str, ...]:
    """Backlog.md hands a draft's number out again; its label says what it was published as."""
    key = ids.key(story.id)
    return story.aliases if story.task or key.startswith("DRAFT-") else (key, *story.aliases)


def as_published(entries: list[Json], found: Iterable[Story]) -> list[tuple[Story, Json]]:
    """Those of `found` that a run published, each with its entry in the run's list."""
    listed = {ids.key(entry["id"]): entry for entry in entries}
    return [
        (story, listed[key]) for story in found for key in _published_as(story) if key in listed
    ]


def saved(project: Project, changed: Iterable[Story]) -> dict[str, str | None]:
    """The files of stories whose labels have changed. Hold the lock until they are written."""

    def text(story: Story) -> str:
        if story.task:
            return backlog.with_labels(story.task, story.labels)
        before = files.read_text(project.root / story.path, story.path)
        return frontmatter.change(before, {"labels": list(story.labels)}, story.path)

    return {story.path: text(story) for story in changed}


def new_ids(project: Project, count: int) -> list[str]:
    """Hold the lock until the files from `new_files` are written."""
    if in_backlog(project):
        return backlog.draft_ids(project, count)
    return numbering.allocate(project, drafts.Draft("").prefix, count) if count else []


def new_files(project: Project, names: list[str], new: list[Draft]) -> dict[str, str]:
    if in_backlog(project):
        return backlog.draft_files(project, new)[1]
    return {
        project.relative(project.active / name / FILE): drafts.render(project, name, draft)
        for name, draft in zip(names, new, strict=True)
    }
