"""Which observations are triaged: `evidence/triage.json`, in the folder of the item that made them.

An observation is known by the words that a reader sees, so a formatter's pass changes nothing.
"""

from functools import partial
from pathlib import Path

from gatework.config.project import Project
from gatework.support import files, prose, sealed, stamps
from gatework.support.errors import BadFile
from gatework.support.hashing import fingerprint
from gatework.support.sealed import Json
from gatework.work import observations
from gatework.work.item import EVIDENCE, OBSERVATIONS, Item

FILE = f"{EVIDENCE}/triage.json"


def decided(item: Item) -> dict[str, Json]:
    """The decisions so far, by observation. A damaged file is an error, and never "none yet"."""
    path = item.folder / FILE
    if not path.exists():
        return {}
    label = item.project.relative(path)
    values = sealed.parse(files.read_text(path, label, sealed.LIMIT), label)
    return dict(values["observations"])


def file_with(item: Item, decisions: dict[str, Json]) -> dict[str, str | None]:
    """The item's file with these decisions added."""
    text = sealed.render({"observations": decided(item) | decisions})
    return {item.project.relative(item.folder / FILE): text}


def untriaged(item: Item) -> dict[str, str]:
    """The observations that await a decision, by key."""
    done = decided(item)
    found = {fingerprint(text)[:12]: text for text in observations.worth_keeping(item)}
    return {key: text for key, text in found.items() if key not in done}


def _count(project: Project, file: str) -> tuple[tuple[str, int | None], list[str]]:
    folder = Path(file).parent
    try:
        count = None if folder.is_symlink() else len(untriaged(Item(project, folder)))
    except BadFile:
        count = None
    beside = [EVIDENCE, FILE, "WORK.md"] if count is None else [EVIDENCE, FILE]
    return (str(folder), count), [f"{folder}/{name}" for name in beside]


def pending(project: Project) -> dict[str, int | None]:
    """How many await triage, for each folder that has any. None where a file cannot be read."""
    places, read = [project.archive, project.active], partial(_count, project)
    counts, _ = stamps.derived(project.root, "observations", places, read, inner=OBSERVATIONS)
    return {folder: count for folder, count in counts if count != 0}


def triage_due(project: Project, rows: object = None) -> str | None:
    """A notice, once the untriaged observations have reached their threshold."""
    limit = project.config.thresholds.pending_observations
    total = sum(filter(None, pending(project).values())) if limit else 0
    if 0 < limit <= total:
        return f"{prose.count(total, 'observation')} to triage: gatework run observation-triage"
    return None
