"""The tasks.md of Spec Kit and OpenSpec: a parent for the file, and a child for each section."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gatework.features.imports import body, entries
from gatework.features.imports.entries import Entry, Reading, contents, listed, no_source
from gatework.support import clock, files, frontmatter, prose
from gatework.support.hashing import fingerprint
from gatework.support.markdown import Box, Outline, Section
from gatework.work.item import ACTIVE, COMPLETE

FILE = "tasks.md"
_NUMBER = r"T\d+[a-z]?|\d+(?:\.\d+)+[a-z]?"
_NUMBERED = re.compile(rf"\[?({_NUMBER})\b\]?[.:]?\s*(.*)")
_DEPENDS = re.compile(rf"\bdepends on:?((?:[ ,\u2013-]*(?:and )?(?:{_NUMBER})\b)+)", re.IGNORECASE)
_PRIORITY = re.compile(r"\(priority:?\s*(\w+)\)", re.IGNORECASE)


class ListedTask(NamedTuple):
    box: Box
    number: str  # T012 or 1.2, or "" if it has none
    digest: str  # of the rest of its text

    @property
    def mark(self) -> str:
        return f"{self.number} {self.digest}".strip()


class TaskList(NamedTuple):
    heading: str  # the file's title, if it has one
    parent: Entry
    children: list[Entry]


def _tasks(outline: Outline) -> list[ListedTask]:
    tasks = []
    for box in body.all_boxes(outline):
        match = _NUMBERED.match(box.text)
        number, words = match.groups() if match else ("", box.text)
        tasks.append(ListedTask(box, number, fingerprint(words)[-8:]))
    return tasks


def _within(section: Section, tasks: list[ListedTask]) -> list[ListedTask]:
    """`tasks` are in the order of the text."""
    first, end = (
        bisect_left(tasks, offset, key=lambda task: task.box.item[0])
        for offset in (section.content, section.end)
    )
    return tasks[first:end]


def _sections(outline: Outline, tasks: list[ListedTask]) -> list[Section]:
    """The outermost sections that have boxes. A title over them all is no section."""
    holding = [section for section in outline.sections if _within(section, tasks)]
    if [section.level for section in holding].count(1) == 1 and holding[0].level == 1:
        del holding[0]
    found: list[Section] = []
    for section in holding:
        if not found or section.start >= found[-1].end:
            found.append(section)
    return found


def _new_and_reworded(
    tasks: list[ListedTask], marks: Sequence[str]
) -> tuple[list[ListedTask], list[str]]:
    """The tasks that no earlier import brought, and the numbers of those with other words now."""
    earlier = [mark.rpartition(" ") for mark in marks]
    unmatched, rest = Counter(digest for _, _, digest in earlier), []
    exact = set(marks)
    for task in sorted(tasks, key=lambda task: task.mark not in exact):
        if unmatched[task.digest]:
            unmatched[task.digest] -= 1
        else:
            rest.append(task)
    reworded = {number for number, _, digest in earlier if number and unmatched[digest]}
    new = sorted((t for t in rest if t.number not in reworded), key=lambda task: task.box.item)
    return new, [task.number for task in rest if task.number in reworded]


def _status(tasks: list[ListedTask]) -> str:
    return COMPLETE if tasks and all(task.box.ticked for task in tasks) else ACTIVE


def _unused_key(key: str, taken: set[str]) -> str:
    free, count = key, 1
    while free in taken:
        count += 1
        free = f"{key}~{count}"
    taken.add(free)
    return free


def _child(key: str, title: str, text: str, tasks: list[ListedTask], parent: Entry) -> Entry:
    priority = _PRIORITY.search(title)
    return Entry(
        key,
        title or "Untitled section",
        parent.path,
        _status(tasks),
        texts=[("", text)],
        priority=entries.priority_of(priority[1]) if priority else None,
        parent=parent.key,
        box_marks=[task.mark for task in tasks],
    )


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.lower()))[:80]


def _numbers_waited_for(tasks: list[ListedTask]) -> list[str]:
    phrases = (phrase for task in tasks for phrase in _DEPENDS.findall(task.box.text))
    return re.findall(_NUMBER, " ".join(phrases))


def _linked(children: list[tuple[Entry, list[ListedTask]]], holders: dict[str, str]) -> list[Entry]:
    """A task's "depends on T012" makes its section wait for the section that holds T012."""
    holders = holders | {t.number: child.key for child, tasks in children for t in tasks}
    linked = []
    for child, tasks in children:
        waits = [holders.get(number, number) for number in _numbers_waited_for(tasks)]
        linked.append(child._replace(blocked_by=[key for key in waits if key != child.key]))
    return linked


def _only(tasks: list[ListedTask]) -> str:
    return "\n".join(
        f"- [{'x' if task.box.ticked else ' '}] {prose.inline(task.box.text)}" for task in tasks
    )


def files_among(paths: Sequence[Path], reading: Reading) -> list[Path]:
    """The tasks.md of each of these folders. If there is any, all the rest is named."""
    found = [file for path in paths if (file := path / FILE).is_file()]
    for path in paths if found else ():
        if path / FILE not in found:
            why = f"has no {FILE}" if path.is_dir() else f"is no {FILE} of a folder"
            reading.left_out.append(f"{prose.one_line(path.name)}, which {why}")
    if beside := listed(one for file in found for one in contents(file.parent) if one != file):
        reading.left_out.append(f"what lies beside a {FILE}: {beside}")
    return found


def read(file: Path, key: str, reading: Reading) -> TaskList:
    """The children are only what is new. Tasks added to a section make a child of their own."""
    written = files.read_text(file, str(file))
    parts = frontmatter.split(written)
    outline = Outline(prose.printable(parts.body), parts.body_line)
    tasks = _tasks(outline)
    sections = _sections(outline, tasks)
    if parts.yaml.strip():
        reading.left_out.append(f"the frontmatter of {key}")
    for number, count in Counter(task.number for task in tasks).items():
        if number and count > 1:
            reading.warnings.append(f"{key}: {count} tasks have the ID {number}. All are kept.")

    earlier = {k: v for k, v in reading.earlier.items() if k.partition("#")[0] == key}
    marks = {name: item.box_marks for name, item in earlier.items()}
    new, reworded = _new_and_reworded(tasks, [mark for own in marks.values() for mark in own])
    if reworded:
        reading.left_out.append(f"the new wording of {', '.join(reworded)} in {key}")
    inside = {task for section in sections for task in _within(section, new)}
    outside = [task for task in new if task not in inside]
    rest = body.replaced(outline, ((section.start, section.end, "") for section in sections))
    parent = Entry(key, file.parent.name, str(file), _status(tasks), texts=[("", rest)])

    children, taken = [], set(earlier)
    if key not in earlier:
        parent = parent._replace(box_marks=[task.mark for task in outside])
    elif outside:
        name = _unused_key(f"{key}#added", taken)
        children.append((_child(name, "Added tasks", _only(outside), outside, parent), outside))
    for section in sections:
        if own := _within(section, new):
            title, text = section.title, outline.source(section.content, section.end)
            name = _unused_key(f"{key}#{_slug(title)}", taken)
            if own != _within(section, tasks):
                title, text = f"{title} (added tasks)", _only(own)
            children.append((_child(name, title, text, own, parent), own))

    holders = {mark.rpartition(" ")[0]: name for name, own in marks.items() for mark in own}
    holders |= {task.number: key for task in outside}
    titles = [section.title for section in outline.sections[:1] if section.level == 1]
    return TaskList("".join(titles), parent, _linked(children, holders))


_ARCHIVE = "archive"
_DATED = re.compile(r"(\d{4}-\d\d-\d\d)-(.+)")


def _openspec_files(given: Path, reading: Reading) -> list[Path]:
    """The archived changes, oldest first, and then the others."""
    if given.is_file():
        return [given]
    if found := files_among([given], reading):
        return found
    for changes in (given / "openspec/changes", given / "changes", given):
        current = [path for path in contents(changes) if path.name != _ARCHIVE]
        if found := files_among([*contents(changes / _ARCHIVE), *current], reading):
            return found
    raise no_source(given, "OpenSpec", "openspec/changes/*/tasks.md")


def read_openspec(given: Path, reading: Reading) -> None:
    uses = Counter[str]()
    for file in _openspec_files(given, reading):
        name, date = prose.one_line(file.parent.name).replace("#", "-"), ""
        is_archived = file.parent.parent.name == _ARCHIVE
        if is_archived and (dated := _DATED.fullmatch(name)):
            date, name = dated.groups()
        # A change keeps its key when it is archived. Its name may then be used again.
        uses[name] += 1
        folder = name if uses[name] == 1 else f"{name}~{uses[name]}"
        _, parent, sections = read(file, f"openspec/changes/{folder}/tasks.md", reading)
        for entry in (parent._replace(title=name), *sections):
            if is_archived:
                entry = entry._replace(status=COMPLETE, closed=clock.epoch(date))
            reading.entries.append(entry)


# Spec Kit's kinds of phase, in the order in which they must be done. Stories do not wait for
# each other. A key ends in the phase's heading, so this also finds those of an earlier import.
_STAGES = ("setup", "foundation(al)?", "user-story|us[0-9]+", "polish")


def _stage(key: str) -> int | None:
    heading = key.partition("#")[2]
    for stage, words in enumerate(_STAGES):
        if re.match(rf"((final-)?phase-(\w+-)?)?({words})\b", heading):
            return stage
    return None


def _in_order(phase: Entry, keys: list[str]) -> Entry:
    """The phase, waiting for those of the nearest stage before its own."""
    for stage in reversed(range(_stage(phase.key) or 0)):
        if before := [key for key in keys if _stage(key) == stage]:
            return phase._replace(blocked_by=[*phase.blocked_by, *before])
    return phase


def _speckit_files(given: Path, reading: Reading) -> list[Path]:
    if given.is_file():
        return [given]
    features = [*contents(given / "specs"), *contents(given / ".specify/specs")]
    for folders in (features, [given], contents(given)):
        if found := files_among(folders, reading):
            return found
    raise no_source(given, "Spec Kit", "specs/*/tasks.md")


def read_speckit(given: Path, reading: Reading) -> None:
    for file in _speckit_files(given, reading):
        feature = prose.one_line(file.parent.name).replace("#", "-")
        key = f"specs/{feature}/tasks.md"
        heading, parent, phases = read(file, key, reading)
        title = re.sub(r"(?i)^(implementation )?tasks\b\W*", "", heading) or feature
        keys = [name for name in reading.earlier if name.startswith(f"{key}#")]
        keys += (phase.key for phase in phases)
        reading.entries.append(parent._replace(title=title))
        reading.entries += (_in_order(phase, keys) for phase in phases)
