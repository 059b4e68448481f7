"""Stories kept in Backlog.md: reading its tasks, and the changes that gatework makes to them.

Nothing here writes. A change is `{path from the root: text, or None to remove}`, for the caller's
batch. Backlog.md's edits drop frontmatter keys that it does not know, so links are labels.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.features.backlog_md import backlog_format
from gatework.features.backlog_md import backlog_format as form
from gatework.support import files, frontmatter, stamps
from gatework.support.errors import Problem
from gatework.work import ids, store
from gatework.work.drafts import Draft
from gatework.work.index import Row
from gatework.work.item import linked, texts
from gatework.work.links import PUBLISHED_AS
from gatework.work.planning import BACKLOG_KEYS


class Task(NamedTuple):
    id: str
    title: str
    status: str
    labels: tuple[str, ...]
    dependencies: tuple[str, ...]  # as written: `finder` says which tasks they are
    done: bool
    started: bool  # and not yet done
    path: str  # from the root
    root: Path

    @property
    def text(self) -> str:
        return files.read_text(self.root / self.path, self.path)

    @property
    def published_as(self) -> list[str]:
        return [x.removeprefix(PUBLISHED_AS) for x in self.labels if x.startswith(PUBLISHED_AS)]


def folder_of(project: Project) -> Path:
    """Where `paths.backlog` says. While that is the default, where Backlog.md itself looks."""
    place = project.config.settings.paths.backlog
    found = form.locate(project.root) if Path(place) == Path(form.USUAL_FOLDERS[0]) else None
    return files.inside(project.root, found or place)


def summarise(meta: dict[str, Any], root: Path, path: str, settings: form.BacklogSettings) -> Task:
    status = " ".join(texts(meta.get("status")))
    done = status.lower() in settings.done or path.split("/")[-2] == form.COMPLETED
    return Task(
        meta["id"].strip().upper(),
        " ".join(meta["title"].split()),
        status,
        tuple(texts(meta.get("labels"))),
        tuple(linked(meta.get("dependencies"))),
        done,
        not done and status.lower() not in settings.waiting,
        path,
        root,
    )


def scan(project: Project) -> tuple[list[Task], list[Problem]]:
    """The drafts, tasks and completed tasks in the order of their IDs, and the unreadable ones."""
    root, folder = project.root, folder_of(project)
    settings = form.settings(folder, root)

    def read(file: str) -> tuple[object, list[str]]:
        if not form.is_task(Path(file)):
            return None, []
        path = project.relative(file)
        task = summarise(form.read(root / path, path)[0], root, path, settings)
        return (ids.order(task.id), task[:-1]), []

    places = [folder / place for place in form.FOLDERS]
    found, problems = stamps.derived(root, "backlog", places, read, scope=tuple(settings))
    return [Task._make((*fields, root)) for _, fields in sorted(filter(None, found))], problems


def tasks(project: Project) -> list[Task]:
    return scan(project)[0]


def finder(found: Iterable[Task]) -> Callable[[str], Task | None]:
    """A function that gives the task for an ID, also for one that it had before.

    Like Backlog.md, it takes `7` and `task-7` for BACK-7.
    """
    known: dict[str, Task] = {}
    former: dict[str, Task] = {}
    for task in found:
        known[key := ids.key(task.id)] = task
        prefix, _, number = key.partition("-")
        former |= {ids.key(name): task for name in task.published_as}
        if prefix != "DRAFT":
            former |= {number: task, f"TASK-{number}": task}
    return lambda name: known.get(ids.key(name)) or former.get(ids.key(name))


def blockers(found: Sequence[Task]) -> dict[str, list[str]]:
    """By path, each task's dependencies under the IDs that they have now."""
    find = finder(found)
    # A draft's number is handed out again, so between stories the label counts for more.
    stories = {ids.key(name): task for task in found for name in task.published_as}

    def now(task: Task, name: str) -> str:
        other = (stories.get(ids.key(name)) if task.published_as else None) or find(name)
        return other.id if other else name

    return {task.path: [now(task, name) for name in task.dependencies] for task in found}


def draft_ids(project: Project, count: int) -> list[str]:
    """The IDs that the next drafts get. Hold the project's lock until they are written."""
    folder, found = folder_of(project), tasks(project)
    names = [name for task in found for name in (task.id, *task.published_as, *task.dependencies)]
    names += [*stamps.take(folder / form.DRAFTS), *stamps.take(folder / "archive" / form.DRAFTS)]
    taken = (n for prefix, n in filter(None, map(ids.numbered, names)) if prefix == "DRAFT")
    first, digits = max(taken, default=0) + 1, form.settings(folder, project.root).digits
    return [f"DRAFT-{str(number).zfill(digits)}" for number in range(first, first + count)]


def draft_files(project: Project, drafts: Sequence[Draft]) -> tuple[list[str], dict[str, str]]:
    """The IDs and files of new drafts, and a config if the backlog has none.

    In `blocked_by`, one of these drafts is named by its title, or by its ID from `draft_ids`.
    """
    folder, names = folder_of(project), draft_ids(project, len(drafts))
    by_title = {draft.title: name for draft, name in zip(drafts, names, strict=True)}
    written = backlog_format.missing_config(project, folder) if drafts else {}
    for draft, name in zip(drafts, names, strict=True):
        draft = draft._replace(
            blocked_by=[by_title.get(other, other) for other in draft.blocked_by],
            labels=[*draft.labels, PUBLISHED_AS + name],
        )
        slug = "-".join(re.findall(r"[^\W_]+", draft.title))[:50] or "untitled"
        path = project.relative(folder / form.DRAFTS / f"{name.lower()} - {slug}.md")
        written[path] = backlog_format.render_draft(name, draft)
    return names, written


def with_labels(task: Task, labels: Iterable[str]) -> str:
    """The task's text with these labels in place of its own."""
    return _with(task, {"labels": list(dict.fromkeys(labels))})


def _with(task: Task, changes: dict[str, Any]) -> str:
    return frontmatter.change(form.as_yaml(task.text), changes, task.path)


def relinked(project: Project) -> dict[str, str]:
    """The change that points dependencies on promoted drafts at the tasks that they became."""
    found = tasks(project)
    now, changed = blockers(found), {}
    for task in found:
        pairs = zip(task.dependencies, now[task.path], strict=True)
        names = [new if old.startswith("DRAFT-") else old for old, new in pairs]
        if list(map(ids.key, names)) != list(map(ids.key, task.dependencies)):
            changed[task.path] = _with(task, {"dependencies": names})
    return changed


def archive(project: Project, task: Task) -> dict[str, str | None]:
    """The change that moves a task or draft to where `backlog task archive` would."""
    file = project.root / task.path
    kind = form.DRAFTS if file.parent.name == form.DRAFTS else form.TASKS
    target = folder_of(project) / "archive" / kind / file.name
    while target.exists():  # Backlog.md hands an archived task's ID out again.
        target = target.with_stem(f"{target.stem}-again")
    return {project.relative(target): task.text, task.path: None}


IMPORTED_FROM = "imported-from:"  # and the task's ID: the label of an item that could not keep it


def _origins(row: Row) -> list[str]:
    """The keys of the IDs that an item's task may have had."""
    labelled = [x.removeprefix(IMPORTED_FROM) for x in row.labels if x.startswith(IMPORTED_FROM)]
    return list(map(ids.key, labelled)) or [row.key, *row.aliases]


def _created_together(project: Project, task: Task, row: Row) -> bool:
    kept: Any = None if row.is_broken else store.load(project, row).meta.get(BACKLOG_KEYS)
    created = kept.get("created_date") if isinstance(kept, dict) else None
    meta = form.read(task.root / task.path, task.path)[0] if created else {}
    return bool(created) and created == meta.get("created_date")


def imported(project: Project, tasks: Sequence[Task], rows: list[Row]) -> dict[str, Row]:
    """By task ID, the item that was made of it, perhaps while it was a draft."""
    by_origin: dict[str, list[Row]] = defaultdict(list)
    drafts: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        for key in _origins(row):
            by_origin[key].append(row)
            if key.startswith("DRAFT-"):
                drafts[row.title].append(row)
    found: dict[str, Row] = {}
    claimed: set[str] = set()

    def match(candidates: Callable[[Task], list[Row]], *, dated: bool) -> None:
        for task in tasks:
            for row in [] if task.id in found else candidates(task):
                if row.path not in claimed and (
                    _created_together(project, task, row) if dated else row.title == task.title
                ):
                    found[task.id] = row
                    claimed.add(row.path)
                    break

    match(lambda task: by_origin[ids.key(task.id)], dated=False)
    match(lambda task: drafts[task.title], dated=True)  # It was promoted.
    match(lambda task: by_origin[ids.key(task.id)], dated=True)  # One of the two has a new title.
    return found
