"""An item's logs, such as its notes: sealed entries under `evidence/` that are only ever added to.

Each entry is a file in a folder of its own. So two branches never write the same file, and git
sees no conflict even where one branch adds an entry while the other moves the item to the archive.
After such a merge the entry is still where the item was, so both places are read.
"""

import contextlib
import glob
import os
import time
from pathlib import Path
from typing import NamedTuple

from gatework.config.project import Project
from gatework.support import files, sealed
from gatework.work.item import EVIDENCE, FILE, Item


class Log(NamedTuple):
    folder: str  # from the item's folder
    file: str  # in each entry's folder


NOTES = Log(f"{EVIDENCE}/notes", "note.json")
REFUSALS = Log(f"{EVIDENCE}/refusals", "refusal.json")


def _former_place(project: Project, folder: Path) -> Path | None:
    """Where the item would be if it were closed, or reopened. Another item's folder is not it."""
    other_side = {project.active: project.archive, project.archive: project.active}
    if folder.parent not in other_side:
        return None
    place = other_side[folder.parent] / folder.name
    return None if (place / FILE).exists() else place


def lent(project: Project, folder: Path, log: Log) -> Path:
    """Where a driver puts another checkout's entries, for them to be read and never committed."""
    return project.state / "lent" / folder.name / log.folder


def folders(project: Project, folder: Path, log: Log) -> list[Path]:
    """Where the item in `folder` may have entries of that log."""
    return [place / log.folder for place in (folder, _former_place(project, folder)) if place]


def entries(project: Project, folder: Path, log: Log) -> list[Path]:
    """The files of the log, oldest first. Unlike Path's, this glob lets a folder move meanwhile."""
    found = {
        name: place / name
        for place in (lent(project, folder, log), *folders(project, folder, log))
        for name in glob.glob(f"*/{log.file}", root_dir=place)
    }
    return [found[name] for name in sorted(found)]


def add(item: Item, log: Log, values: sealed.Json) -> Path:
    """Write an entry. Raises Changed if the item has moved meanwhile."""
    with item.project.lock():
        if not item.file.exists():
            raise files.Changed(item.file)
        gather(item)
        seconds, nanoseconds = divmod(time.time_ns(), 1_000_000_000)
        moment = time.strftime("%Y%m%d-%H%M%S", time.gmtime(seconds))
        name = f"{moment}-{nanoseconds // 1000:06}-{os.urandom(2).hex()}"
        file = item.folder / log.folder / name / log.file
        files.write(file, sealed.render(values))
    return file


def gather(item: Item) -> None:
    """Bring in the entries that a merge left where the item was. Hold the project's lock."""
    former = _former_place(item.project, item.folder)
    if former is None or not former.is_dir():
        return
    for log in (NOTES, REFUSALS):
        for file in list((former / log.folder).glob(f"*/{log.file}")):
            target = item.folder / file.relative_to(former)
            target.parent.mkdir(parents=True, exist_ok=True)
            files.move(file, target)
            for folder in (file.parent, former / log.folder, former / EVIDENCE, former):
                with contextlib.suppress(OSError):  # It still holds something.
                    folder.rmdir()
