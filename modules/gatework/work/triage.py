"""Which observations are triaged: `evidence/triage.json`, in the folder of the item that made them.

An observation is known by the words that a reader sees, so a formatter's pass changes nothing.
"""

from __future__ import annotations

import os
import time
from pathlib import Path

from gatework.config.project import Project
from gatework.support import cache, files, layout
from gatework.support.errors import BadFile
from gatework.support.hashing import fingerprint
from gatework.work import evidence, observations
from gatework.work.evidence import Json
from gatework.work.item import OBSERVATIONS, Item

FILE = f"{evidence.FOLDER}/triage.json"


def decided(item: Item) -> dict[str, Json]:
    """The decisions so far, by observation. A damaged file is an error, and never "none yet"."""
    path = item.folder / FILE
    if not path.exists():
        return {}
    label = item.project.relative(path)
    values = evidence.parse(files.read_text(path, label, evidence.LIMIT), label)
    return dict(values["observations"])


def noting(item: Item, decisions: dict[str, Json]) -> dict[str, str | None]:
    """The item's file with these decisions added."""
    text = evidence.render({"observations": decided(item) | decisions})
    return {item.project.relative(item.folder / FILE): text}


def untriaged(item: Item) -> dict[str, str]:
    """The observations that await a decision, by key."""
    done = decided(item)
    found = {fingerprint(text)[:12]: text for text in observations.worth_keeping(item)}
    return {key: text for key, text in found.items() if key not in done}


def _count(project: Project, folder: str) -> int | None:
    try:
        return len(untriaged(Item(project, Path(folder))))
    except BadFile:
        return None


def pending(project: Project) -> dict[str, int | None]:
    """How many await triage, for each folder that has any. None where a file cannot be read."""
    began, cached = time.time_ns(), cache.load(str(project.root), "observations")
    known = cached if isinstance(cached, dict) else {}
    counts, kept = {}, {}
    for place in filter(Path.is_dir, (project.archive, project.active)):
        for folder in (f"{place}{os.sep}{name}" for name in os.listdir(place)):
            if not (signature := layout.signature(f"{folder}/{OBSERVATIONS}")):
                continue
            signature += layout.signature(f"{folder}/{FILE}")
            if (entry := known.get(folder)) and entry[0] == signature:
                kept[folder], counts[folder] = entry, entry[1]
                continue
            counts[folder] = None if os.path.islink(folder) else _count(project, folder)
            # `settled` wants the change times at even places.
            times = tuple(value for changed in signature[1::4] for value in (changed, 0))
            if counts[folder] is not None and cache.settled(times, began):
                kept[folder] = (signature, counts[folder])
    if kept != known:
        cache.save(str(project.root), "observations", kept)
    return {folder: count for folder, count in counts.items() if count != 0}
