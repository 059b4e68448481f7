"""Changes to several files that must happen together.

The whole change is first written to one file. Whoever finds that file carries it out, and each
part can be done twice, so after a kill there is the old state or the new one.
"""

import os
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import files, frontmatter, layout, sealed
from gatework.support.errors import BadFile, GateworkError, NewerFormat
from gatework.support.stamps import Progress

FILE = layout.JOURNAL
LIMIT = 256 * files.MAX_BYTES  # An import holds thousands of items.


class Batch(NamedTuple):
    """Paths are from the root. The parts are carried out in this order."""

    files: dict[str, str | None]  # whole files; None removes one
    splices: dict[str, dict[str, Any]]  # frontmatter keys to set; the rest of the file is kept
    moves: dict[str, str]


def commit(project: Project, batch: Batch, progress: Progress = iter) -> None:
    with project.lock():
        recover(project)
        for path, changes in batch.splices.items():  # Refuse now what could not be finished.
            text = batch.files.get(path) or files.read_text(project.root / path, path)
            files.require_within_limit(frontmatter.change(text, changes, path), path)
        places = {path: _place(project, path) for path in (*batch.files, *batch.moves.values())}
        for target in batch.moves.values():
            if os.path.lexists(project.root / target):
                raise GateworkError("exists", f"{target} is in the way.", "Move or rename it.")
        if len(text := sealed.render(batch._asdict())) > LIMIT:  # It could not be read.
            raise GateworkError("too-large", "This change is larger than 256 MiB.", "Split it up.")
        files.write(project.work / FILE, text)
        # A write looks through the nearest folder that exists. Let that not be the one with all
        # the items, once for each new item.
        for path, content in batch.files.items():
            if content is not None:
                places[path].parent.mkdir(parents=True, exist_ok=True)
        _carry_out(project, batch, progress)
        files.remove(project.work / FILE)


def write_in_order(project: Project, batch: Batch) -> None:
    """For a change whose last part is the one that counts: it needs no journal."""
    with project.lock():
        _carry_out(project, batch)


def recover(project: Project) -> None:
    """Finish a change that a killed process began."""
    if (project.work / FILE).exists():
        with project.lock():
            if values := _read(project):
                batch = Batch(*(values[part] for part in Batch._fields))
                paths = (Path(path) for path in (*batch.files, *batch.splices))
                for folder in {folder for path in paths for folder in path.parents}:
                    files.sweep(_place(project, str(folder)))
                _carry_out(project, batch)
                files.remove(project.work / FILE)


def _read(project: Project) -> sealed.Json | None:
    """None if it is gone, or is not as gatework wrote it."""
    label = project.relative(project.work / FILE)
    try:
        return sealed.parse(files.read_text(project.work / FILE, label, LIMIT), label)
    except NewerFormat:
        raise
    except BadFile:
        return None


def _place(project: Project, path: str) -> Path:
    place = files.inside(project.root, path)
    if ".git" in place.relative_to(project.root).parts:
        raise GateworkError("outside-project", f"'{path}' is git's own.", "Use another path.")
    return place


def _carry_out(project: Project, batch: Batch, progress: Progress = iter) -> None:
    # The moves come last, so if one has happened, all else has.
    if not any(_place(project, target).exists() for target in batch.moves.values()):
        for path in progress(list(batch.files)):
            if (text := batch.files[path]) is None:
                files.remove(_place(project, path))
            else:
                files.write(_place(project, path), text)
        for path, changes in batch.splices.items():
            if (file := _place(project, path)).exists():
                files.rewrite(file, path, partial(frontmatter.change, changes=changes, label=path))
    for source, target in batch.moves.items():
        if _place(project, source).exists() and not _place(project, target).exists():
            _place(project, target).parent.mkdir(parents=True, exist_ok=True)
            files.move(_place(project, source), _place(project, target))
