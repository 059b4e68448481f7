"""Reading the tasks.md of each Spec Kit feature."""

from __future__ import annotations

import re
from pathlib import Path

from gatework.features.imports import task_lists
from gatework.features.imports.entries import Entry, Reading, contents, no_source
from gatework.support import prose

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


def _files(given: Path, reading: Reading) -> list[Path]:
    if given.is_file():
        return [given]
    features = [*contents(given / "specs"), *contents(given / ".specify/specs")]
    for folders in (features, [given], contents(given)):
        if found := task_lists.files_among(folders, reading):
            return found
    raise no_source(given, "Spec Kit", "specs/*/tasks.md")


def read(given: Path, reading: Reading) -> None:
    for file in _files(given, reading):
        feature = prose.one_line(file.parent.name).replace("#", "-")
        key = f"specs/{feature}/tasks.md"
        heading, parent, phases = task_lists.read(file, key, reading)
        title = re.sub(r"(?i)^(implementation )?tasks\b\W*", "", heading) or feature
        keys = [name for name in reading.earlier if name.startswith(f"{key}#")]
        keys += (phase.key for phase in phases)
        reading.entries.append(parent._replace(title=title))
        reading.entries += (_in_order(phase, keys) for phase in phases)
