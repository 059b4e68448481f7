"""Backlog.md's tasks as work items. Each keeps its ID if that is free, so links keep working."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.product import backlog
from gatework.product import backlog_format as form
from gatework.product.backlog import Task
from gatework.product.backlog_items import IMPORTED_FROM, KEY, imported
from gatework.support import clock, files, frontmatter, stamps
from gatework.support.errors import BadFile, GateworkError, Problem
from gatework.support.markdown import Outline, heading_key
from gatework.support.stamps import Progress
from gatework.work import create, ids, index, numbering, store
from gatework.work.item import ACTIVE, COMPLETE, FILE, Item, texts

_TAKEN_OVER = ("id", "title", "status", "labels", "dependencies")
# A section that is already called Deliverables would add its boxes to the criteria.
_HEADINGS = {
    "description": "Context",
    "acceptance criteria": "Deliverables",
    "deliverables": "Deliverables as described",
}


class Source(NamedTuple):
    task: Task
    meta: dict[str, Any]
    body: str


class Report(NamedTuple):
    imported: list[str]
    skipped: list[str]  # were here already
    missing: list[str]  # dependencies of the imported that are nowhere
    problems: list[Problem]
    renamed: dict[str, str]  # by task ID, the item's, where another item has the task's


def folder_in(given: Path) -> Path:
    """The backlog that `given` is, or holds."""
    for folder in (given / "backlog", given / ".backlog", given):
        if any((folder / name).is_dir() for name in form.FOLDERS):
            return folder
    raise GateworkError(
        "no-backlog",
        f"{given} is no Backlog.md folder: it has no tasks/, drafts/ or completed/.",
        "gatework import backlog DIR",
    )


def converted(body: str) -> str:
    """A task's body with its criteria, less their `#1` marks, as the deliverables."""
    outline = Outline(body)
    criteria, edits = outline.named("Acceptance Criteria"), []
    for section in outline.sections:
        key = heading_key(section.title)
        if key in _HEADINGS and (criteria or key != "deliverables"):
            end = section.start + len(outline.data[section.start : section.content].rstrip())
            edits.append((section.start, end, f"{'#' * section.level} {_HEADINGS[key]}"))
    for box in outline.boxes(criteria):
        if mark := re.match(rb"#[0-9]+[ \t]+", outline.data[slice(*box.words)]):
            edits.append((box.words[0], box.words[0] + mark.end(), ""))
    data = outline.data
    for start, end, text in sorted(edits, reverse=True):
        data = data[:start] + text.encode() + data[end:]
    return data.decode()


def _state(project: Project, source: Source) -> dict[str, Any]:
    if not source.task.done:
        return {"status": source.task.status or ACTIVE}
    dates = (clock.epoch(source.meta.get(key)) for key in ("updated_date", "created_date"))
    when = next((clock.stamp(date) for date in dates if date), clock.now())
    node = project.config.cycle(project.config.routing["close"]).node
    history = [{"node": node, "entered": when, "exited": when}]
    return {"status": COMPLETE, "closed": when[:10], "current_node": node, "node_history": history}


def _write(
    project: Project, source: Source, name: str, blocked_by: list[str], parent: str | None
) -> None:
    task = source.task
    labels = [*task.labels, *[IMPORTED_FROM + task.id] * (name != task.id)]
    rest = {key: value for key, value in source.meta.items() if key not in _TAKEN_OVER}
    fields = _state(project, source) | {KEY: rest}
    draft = create.Draft(task.title, (), "", "work", blocked_by, parent, labels, fields)
    head = frontmatter.split(create.render(project, name, draft)).head
    text = head + converted(source.body.replace("\r\n", "\n"))
    if len(text.encode()) > files.MAX_BYTES:
        raise BadFile(task.path, 1, "as an item it would pass the limit of 1 MiB")
    closed = Item(project, project.active / name, text).is_closed
    file = files.inside(project.root, (project.archive if closed else project.active) / name)
    if (file / FILE).exists():
        raise BadFile(task.path, 1, f"{project.relative(file)} is in the way")
    files.write(file / FILE, text)


def _read(project: Project, folder: Path, problems: list[Problem]) -> list[Source]:
    root = project.root if folder == backlog.folder_of(project) else folder.parent
    settings, found = form.settings(folder, root), dict[str, Source]()
    for place in form.FOLDERS:
        for name in filter(form.is_task, sorted(stamps.take(folder / place))):
            path = project.relative(file := folder / place / name)
            try:
                meta, parts = form.read(file, path)
                task = backlog.summarise(meta, project.root, path, settings)
                if not ids.is_id(task.id) or task.id.startswith(store.RUN_PREFIX):
                    raise BadFile(path, 1, f"'{task.id[:40]}' cannot be an item's ID")
                source = Source(task, meta, parts.body)
                if (first := found.setdefault(ids.key(task.id), source)) is not source:
                    raise BadFile(path, 1, f"{task.id} is also the ID of {first.task.path}")
            except BadFile as error:
                problems.append(error.problem)
    return sorted(found.values(), key=lambda source: ids.order(source.task.id))


def _free_id(project: Project, tasks: list[Task]) -> str:
    """One of gatework's own, since Backlog.md would hand a free one of its kind out again."""
    taken = {ids.key(task.id) for task in tasks}
    while ids.key(name := numbering.allocate(project, create.Draft("").prefix)[0]) in taken:
        pass
    return name


def run(project: Project, folder: Path, progress: Progress = iter) -> Report:
    """Import each task that is not here yet. So a second run finishes one that was killed."""
    report = Report([], [], [], [], {})
    sources = {source.task.id: source for source in _read(project, folder, report.problems)}
    tasks = [source.task for source in sources.values()]
    find, blockers = backlog.finder(tasks), backlog.blockers(tasks)
    with project.lock():
        rows = index.items(project)
        known = index.by_key(rows)
        here = {name: row.id for name, row in imported(project, tasks, rows).items()}
        clashing = (name for name in sources if name not in here and ids.key(name) in known)
        free = {name: _free_id(project, tasks) for name in clashing}
        now = {name: name for name in sources} | here | free
        # Those with a new ID go first: after a kill they would get another, and links would break.
        for name in progress(list(dict.fromkeys([*free, *sources]))):
            task, meta, _ = sources[name]
            if name in here:
                report.skipped.append(name)
                continue
            parents = filter(None, map(find, texts(meta.get("parent_task_id"))))
            parent = next((now[found.id] for found in parents), None)
            waits = [now.get(other, other) for other in blockers[task.path]]
            try:
                _write(project, sources[name], now[name], waits, parent)
            except GateworkError as error:
                cause = error.problems[0].message if error.problems else error.message
                report.problems.append(Problem(task.path, 1, cause))
            else:
                report.imported.append(now[name])
                report.missing.extend(waits)
                report.renamed.update({name: free[name]} if name in free else {})
    present = {*known, *map(ids.key, report.imported)}
    missing = {name for name in report.missing if ids.key(name) not in present}
    return report._replace(missing=sorted(missing, key=ids.order))
