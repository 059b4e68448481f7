"""Reading the tasks.md of each OpenSpec change."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from gatework.features.imports import task_lists
from gatework.features.imports.entries import Reading, contents, no_source
from gatework.support import clock, prose
from gatework.work.item import COMPLETE

_ARCHIVE = "archive"
_DATED = re.compile(r"(\d{4}-\d\d-\d\d)-(.+)")


def _files(given: Path, reading: Reading) -> list[Path]:
    """The archived changes, oldest first, and then the others."""
    if given.is_file():
        return [given]
    if found := task_lists.files_among([given], reading):
        return found
    for changes in (given / "openspec/changes", given / "changes", given):
        current = [path for path in contents(changes) if path.name != _ARCHIVE]
        if found := task_lists.files_among([*contents(changes / _ARCHIVE), *current], reading):
            return found
    raise no_source(given, "OpenSpec", "openspec/changes/*/tasks.md")


def read(given: Path, reading: Reading) -> None:
    uses = Counter[str]()
    for file in _files(given, reading):
        name, date = prose.one_line(file.parent.name).replace("#", "-"), ""
        is_archived = file.parent.parent.name == _ARCHIVE
        if is_archived and (dated := _DATED.fullmatch(name)):
            date, name = dated.groups()
        # A change keeps its key when it is archived. Its name may then be used again.
        uses[name] += 1
        folder = name if uses[name] == 1 else f"{name}~{uses[name]}"
        _, parent, sections = task_lists.read(file, f"openspec/changes/{folder}/tasks.md", reading)
        for entry in (parent._replace(title=name), *sections):
            if is_archived:
                entry = entry._replace(status=COMPLETE, closed=clock.epoch(date))
            reading.entries.append(entry)
