"""Backlog.md's tasks as work items. Each keeps its ID if that is free, so links keep working."""

import contextlib
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.features.backlog_md import backlog
from gatework.features.backlog_md import backlog_format as form
from gatework.features.backlog_md.backlog import IMPORTED_FROM, Task, imported
from gatework.features.imports import entries
from gatework.features.imports.entries import Entry, contents, listed
from gatework.support import clock, files, frontmatter, prose, stamps
from gatework.support.errors import BadFile, GateworkError, Problem
from gatework.support.markdown import Outline, heading_key
from gatework.support.stamps import Progress
from gatework.teams import numbering
from gatework.work import drafts, ids, index, journal, store
from gatework.work.item import ABANDONED, ACTIVE, COMPLETE, FILE, Item, texts
from gatework.work.planning import BACKLOG_KEYS

_TOOL = "backlog"
_WITH_TASKS = (*form.FOLDERS, "archive")
_TAKEN_OVER = ("id", "title", "status", "labels", "dependencies")
# A section that is already called Deliverables would add its boxes to the criteria.
_HEADINGS = {
    "description": "Context",
    "acceptance criteria": "Deliverables",
    "deliverables": "Deliverables as described",
}


class BacklogSource(NamedTuple):
    task: Task
    meta: dict[str, Any]
    body: str


class BacklogSummary(NamedTuple):
    imported: list[str]
    skipped: list[str]  # were here already
    missing: list[str]  # dependencies of the imported that are nowhere
    problems: list[Problem]
    renamed: dict[str, str | None]  # by task ID, the item's, where another item has the task's
    warnings: list[str]
    left_out: list[str]  # what else the backlog's folder holds
    dry_run: bool


def folder_in(given: Path) -> Path:
    """The backlog that `given` is, or holds."""
    for folder in (form.locate(given), *(given / name for name in form.USUAL_FOLDERS), given):
        if folder and any((folder / name).is_dir() for name in form.FOLDERS):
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


def _state(project: Project, source: BacklogSource) -> dict[str, Any]:
    if not source.task.done:
        return {"status": source.task.status or ACTIVE}
    dates = (clock.epoch(source.meta.get(key)) for key in ("updated_date", "created_date"))
    # The config's last status counts as done, and that may well be "Won't do".
    outcome = ABANDONED if entries.status_of(source.task.status) == ABANDONED else COMPLETE
    return entries.closed_state(project, outcome, next(filter(None, dates), None))


def _milestones(folder: Path) -> dict[str, str]:
    """Each milestone's title, by the ID that tasks give it."""
    titles = {}
    for file in (*folder.glob("archive/milestones/*.md"), *folder.glob("milestones/*.md")):
        with contextlib.suppress(BadFile):  # Its tasks then keep the ID.
            meta = form.read(file, file.name)[0]
            titles[meta["id"].strip().lower()] = meta["title"]
    return titles


def _entry(source: BacklogSource, milestones: dict[str, str], warnings: list[str]) -> Entry:
    """What the task says for planning."""
    task = source.task
    priority, milestone, kind = (
        " ".join(texts(source.meta.get(key))) for key in ("priority", "milestone", "type")
    )
    if priority and not entries.priority_of(priority):
        warnings.append(f"{task.id}: '{priority[:40]}' is no known priority, so it has none.")
    return Entry(
        task.id,
        task.title,
        task.path,
        priority=entries.priority_of(priority),
        assignees=[name.removeprefix("@") for name in texts(source.meta.get("assignee"))],
        milestone=milestones.get(milestone.lower(), milestone),
        is_bug=kind.lower() == "bug",
    )


def _file(
    project: Project,
    source: BacklogSource,
    name: str,
    blocked_by: list[str],
    planning: dict[str, Any],
) -> tuple[str, str]:
    """The path and text of the task's item."""
    task = source.task
    labels = task.labels if name == task.id else (*task.labels, IMPORTED_FROM + task.id)
    rest = {key: value for key, value in source.meta.items() if key not in _TAKEN_OVER}
    values = _state(project, source) | planning | {BACKLOG_KEYS: rest}
    parent = planning.get("parent")
    draft = drafts.Draft(task.title, (), "", "work", blocked_by, parent, labels, values)
    head = frontmatter.split(drafts.render(project, name, draft)).head
    text = head + converted(source.body.replace("\r\n", "\n"))
    if len(text.encode()) > files.MAX_BYTES:
        raise BadFile(task.path, 1, "as an item it would pass the limit of 1 MiB")
    closed = Item(project, project.active / name, text).is_closed
    folder = files.inside(project.root, (project.archive if closed else project.active) / name)
    if (folder / FILE).exists() or folder.is_file():
        raise BadFile(task.path, 1, f"{project.relative(folder)} is in the way")
    return project.relative(folder / FILE), text


def _files_under(path: Path) -> list[Path]:
    is_folder = path.is_dir() and not path.is_symlink()
    return [file for one in contents(path) for file in _files_under(one)] if is_folder else [path]


def _left_out(folder: Path, taken: list[Path]) -> list[str]:
    """One line for each folder that holds something else. Tasks are named one by one."""
    used, rest = {*taken, *(folder / name for name in form.CONFIGS)}, defaultdict(list)
    for path in (one for one in contents(folder) if one.is_file() or contents(one)):
        for file in _files_under(path) if path.name in _WITH_TASKS else [path]:
            if file not in used:
                rest[file.parent.relative_to(folder.parent).as_posix()].append(file)
    return [f"in {prose.one_line(place)}/: {listed(some)}" for place, some in rest.items()]


def _read(project: Project, folder: Path, report: BacklogSummary) -> list[BacklogSource]:
    root = project.root if folder == backlog.folder_of(project) else form.project_of(folder)
    settings, found = form.settings(folder, root), dict[str, BacklogSource]()
    markdown = (folder / one / name for one in form.FOLDERS for name in stamps.take(folder / one))
    task_files = list(filter(form.is_task, markdown))
    report.left_out.extend(_left_out(folder, task_files))
    for file in task_files:
        path = project.relative(file)
        try:
            meta, parts = form.read(file, path)
            task = backlog.summarise(meta, project.root, path, settings)
            if not ids.is_id(task.id) or task.id.startswith(store.RUN_PREFIX):
                raise BadFile(path, 1, f"'{task.id[:40]}' cannot be an item's ID")
            source = BacklogSource(task, meta, parts.body)
            if (first := found.setdefault(ids.key(task.id), source)) is not source:
                raise BadFile(path, 1, f"{task.id} is also the ID of {first.task.path}")
        except BadFile as error:
            report.problems.append(error.problem)
    return sorted(found.values(), key=lambda source: ids.order(source.task.id))


def _free_ids(project: Project, tasks: list[Task], count: int) -> list[str]:
    """Of gatework's own, since Backlog.md would hand a free one of its kind out again."""
    taken, found = {ids.key(task.id) for task in tasks}, list[str]()
    while len(found) < count:
        drawn = numbering.allocate(project, drafts.Draft("").prefix, count - len(found))
        found += (name for name in drawn if ids.key(name) not in taken)
    return found


def _parents(sources: dict[str, BacklogSource], warnings: list[str]) -> dict[str, str]:
    find, parents = backlog.finder(source.task for source in sources.values()), {}
    for name, source in sources.items():
        written = texts(source.meta.get("parent_task_id"))
        if found := next(filter(None, map(find, written)), None):
            parents[name] = found.id
        elif written:
            missing = prose.one_line(written[0])[:40]
            warnings.append(f"{name} is a child of {missing}, which is not in the backlog.")
    return entries.without_rings(parents, warnings)


def run(
    project: Project, folder: Path, progress: Progress = iter, *, dry_run: bool = False
) -> BacklogSummary:
    """Import each task that can be read and is not here yet, in one change.

    A dry run draws no ID, so `renamed` gives None for a task that would need one.
    """
    report = BacklogSummary([], [], [], [], {}, [], [], dry_run)
    sources = {source.task.id: source for source in _read(project, folder, report)}
    tasks = [source.task for source in sources.values()]
    blockers, milestones = backlog.blockers(tasks), _milestones(folder)
    parents = _parents(sources, report.warnings)
    with project.lock():
        rows = index.items(project)
        known = index.by_key(rows)
        here = {name: row.id for name, row in imported(project, tasks, rows).items()}
        clashing = [name for name in sources if name not in here and ids.key(name) in known]
        if dry_run:
            free = dict.fromkeys(clashing, "WORK-000")
        else:
            free = dict(zip(clashing, _free_ids(project, tasks, len(clashing)), strict=True))
        now = {name: name for name in sources} | here | free
        written: dict[str, str | None] = {}
        for name in progress(list(dict.fromkeys([*free, *sources]))):
            source = sources[name]
            if name in here:
                report.skipped.append(name)
                continue
            waits = [now.get(other, other) for other in blockers[source.task.path]]
            entry = _entry(source, milestones, report.warnings)
            planning = entries.planning_fields(
                _TOOL, entry, now[parents[name]] if name in parents else None
            )
            try:
                path, text = _file(project, source, now[name], waits, planning)
            except GateworkError as error:
                cause = error.problems[0].message if error.problems else error.message
                report.problems.append(Problem(source.task.path, 1, cause))
                continue
            written[path] = text
            report.imported.append(name if dry_run else now[name])
            report.missing.extend(waits)
            if name in free:
                report.renamed[name] = None if dry_run else free[name]
        if written and not dry_run:
            journal.commit(project, journal.Batch(written, {}, {}), progress)
    present = {*known, *map(ids.key, report.imported)}
    if dry_run:
        present.update(map(ids.key, free.values()))
    missing = {name for name in report.missing if ids.key(name) not in present}
    return report._replace(missing=sorted(missing, key=ids.order))
