"""Backlog.md's files: its config, and the frontmatter of a task."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

from gatework.support import files, frontmatter
from gatework.support.errors import BadFile
from gatework.work.item import texts

ROOT_CONFIG = "backlog.config.yml"
CONFIG = "config.yml"
DRAFTS, TASKS, COMPLETED = "drafts", "tasks", "completed"
FOLDERS = (DRAFTS, TASKS, COMPLETED)
# `@name` as a whole value: of a key, of a list's line, or in a list in brackets.
_HANDLE = re.compile(r"^(\w+:[ \t]+|[ \t]*-[ \t]+)(@[^\r\n]*)", re.MULTILINE)
_HANDLES = re.compile(r"^(?:assignee|reporter):[ \t]*\[.*", re.MULTILINE)


class Settings(NamedTuple):
    found: bool
    prefix: str
    digits: int  # that IDs are padded to
    waiting: frozenset[str]  # statuses, in lower case
    done: frozenset[str]


def settings(folder: Path, root: Path) -> Settings:
    """The config of the backlog in `folder`, which belongs to the project at `root`."""
    from gatework.support import yaml_read

    file = next((f for f in (root / ROOT_CONFIG, folder / CONFIG) if f.is_file()), None)
    values: dict[str, Any] = {}
    if file:
        # Backlog.md reads this file by the line, so only the lines needed here must be YAML.
        keys = "task_prefix|zero_padded_ids|default_status|statuses"
        text = files.read_text(file, file.name).removeprefix(files.BOM)
        for found in re.finditer(rf"(?m)^(?:{keys}):\s.*(?:\n[ \t-].*)*", text):
            values |= yaml_read.parse(found[0], file.name, text.count("\n", 0, found.start()) + 1)
    statuses = [status.lower() for status in texts(values.get("statuses"))]
    default = [status.lower() for status in texts(values.get("default_status"))]
    digits = str(values.get("zero_padded_ids"))
    return Settings(
        file is not None,
        str(values.get("task_prefix") or "task").upper(),
        int(digits) if re.fullmatch("[0-9]{1,2}", digits) else 0,
        frozenset(["", "draft", "to do", *default, *statuses[:1]]),
        frozenset(["done", *statuses[1:][-1:]]),
    )


def is_task(name: str) -> bool:
    """By its file's name: a readme may stand among the tasks."""
    return re.match(r"[A-Za-z]+-[0-9]", name) is not None


def as_yaml(text: str) -> str:
    """A task's text with each bare `@name` in quotes. Backlog.md allows it; YAML does not."""

    def quoted(match: re.Match[str]) -> str:
        return match[1] + "'" + match[2].rstrip().replace("'", "''") + "'"

    parts = frontmatter.split(text)
    head = _HANDLE.sub(quoted, parts.yaml)
    head = _HANDLES.sub(lambda line: re.sub(r"([\[,][ \t]*)(@[^,\]]*)", quoted, line[0]), head)
    return "".join(parts._replace(yaml=head))


def read(file: Path, label: str) -> tuple[dict[str, Any], frontmatter.Parts]:
    """A task's keys, in lower case, and its parts."""
    if file.is_symlink() or file.parent.is_symlink():
        raise BadFile(label, 1, "a symbolic link is not read")
    written, parts = frontmatter.read(as_yaml(files.read_text(file, label)), label)
    meta = {key.lower(): value for key, value in written.items()}
    for key in ("id", "title"):
        if not isinstance(meta.get(key), str) or not meta[key].strip():
            raise BadFile(label, 1, f"the frontmatter has no '{key}'")
    return meta, parts
