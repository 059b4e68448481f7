"""Reading Task Master's tasks and subtasks, in every tag."""

from collections import defaultdict
from pathlib import Path

from gatework.features.imports import rows
from gatework.features.imports.entries import Entry, Reading, first_file
from gatework.features.imports.rows import JsonRow
from gatework.support import prose
from gatework.support.errors import BadFile

_PLACES = (".taskmaster/tasks/tasks.json",)
_DEFAULT_TAG = "master"


def _tags(top: object, path: str, reading: Reading) -> dict[str, list[JsonRow]]:
    if not isinstance(top, JsonRow):
        raise BadFile(path, 1, "this must be a JSON object, with a list of 'tasks' for each tag")
    tags: dict[str, list[JsonRow]] = defaultdict(list)
    for name, value in top.values.items():
        if name == "tasks" and isinstance(value, list):  # As written before there were tags.
            tags[_DEFAULT_TAG] += top.rows(name)
        elif isinstance(value, JsonRow) and "tasks" in value.values:
            tags[prose.one_line(name)] += value.rows("tasks")
            if rest := [key for key, kept in value.values.items() if kept and key != "tasks"]:
                reading.left_out.append(prose.one_line(f"the {', '.join(rest)} of the tag {name}"))
        else:
            reading.left_out.append(f"'{name[:40]}', which has no list of tasks")
    if not tags:
        raise top.error("no tag has a list of 'tasks'")
    return tags


def _entry(row: JsonRow, tag: str, number: str, reading: Reading) -> Entry:
    key = f"{tag}/{number}"
    return Entry(
        key,
        row.required("title"),
        row.path,
        rows.status(row.word("status"), key, reading),
        closed=rows.date(row.word("updatedAt"), key, reading),
        texts=[
            ("", row.text("description")),
            ("Details", row.text("details")),
            ("Test strategy", row.text("testStrategy")),
            ("Acceptance criteria", row.text("acceptanceCriteria")),
        ],
        facts=rows.facts({"Status": row.word("status")}),
        priority=rows.priority(row.word("priority"), key, reading),
        assignees=[row.word("assignee")],
        labels=[f"tag:{tag}"],
        blocked_by=[f"{tag}/{other}" for other in row.words("dependencies")],
    )


def _subtasks(row: JsonRow, tag: str, task: Entry, reading: Reading) -> list[Entry]:
    number, subtasks = row.required("id"), row.rows("subtasks")
    own = [subtask.required("id").removeprefix(f"{number}.") for subtask in subtasks]
    # Among a subtask's dependencies, a bare number is a sibling if there is one, or else a task.
    siblings = {f"{tag}/{name}": f"{task.key}.{name}" for name in own}
    entries = []
    for subtask, name in zip(subtasks, own, strict=True):
        entry = _entry(subtask, tag, f"{number}.{name}", reading)
        waits = [siblings.get(other, other) for other in entry.blocked_by]
        priority = entry.priority or task.priority
        entries.append(entry._replace(parent=task.key, priority=priority, blocked_by=waits))
    return entries


def read(given: Path, reading: Reading) -> None:
    file, seen = first_file(given, "Task Master", _PLACES, reading), []
    for tag, tasks in _tags(rows.document(file, str(file)), str(file), reading).items():
        for row in tasks:
            task = _entry(row, tag, row.required("id"), reading)
            reading.entries += [task, *_subtasks(row, tag, task, reading)]
            seen.append(row)
    rows.name_unused(seen, reading)
