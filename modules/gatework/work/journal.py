"""Changes to several files that must happen together.

The whole change is first written to one file. Whoever finds that file carries it out, and each
part can be done twice, so after a kill there is the old state or the new one.
"""

import os
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import files, frontmatter, layout
from gatework.support.errors import BadFile, GateworkError
from gatework.work import evidence, store

FILE = layout.JOURNAL


class Batch(NamedTuple):
    """Paths are from the root. The parts are carried out in this order."""

    files: dict[str, str | None]  # whole files; None removes one
    splices: dict[str, dict[str, Any]]  # frontmatter keys to set; the rest of the file is kept
    moves: dict[str, str]


def commit(project: Project, batch: Batch) -> None:
    with project.lock():
        recover(project)
        for path, changes in batch.splices.items():  # Refuse now what could not be finished.
            text = batch.files.get(path) or files.read_text(project.root / path, path)
            if len(frontmatter.change(text, changes, path).encode()) > files.MAX_BYTES:
                raise BadFile(path, 1, "this change would take it past the limit of 1 MiB")
        for path in (*batch.files, *batch.moves.values()):
            _place(project, path)
        for target in batch.moves.values():
            if os.path.lexists(project.root / target):
                raise GateworkError("exists", f"{target} is in the way.", "Move or rename it.")
        if len(text := evidence.render(batch._asdict())) > evidence.LIMIT:  # It could not be read.
            raise GateworkError("too-large", "This change is larger than 16 MiB.", "Split it up.")
        files.write(project.work / FILE, text)
        _carry_out(project, batch)
        (project.work / FILE).unlink()


def write_in_order(project: Project, batch: Batch) -> None:
    """For a change whose last part is the one that counts: it needs no journal."""
    with project.lock():
        _carry_out(project, batch)


def recover(project: Project) -> None:
    """Finish a change that a killed process began."""
    if (project.work / FILE).exists():
        with project.lock():
            if values := evidence.read(project.work / FILE):
                batch = Batch(*(values[part] for part in Batch._fields))
                paths = (Path(path) for path in (*batch.files, *batch.splices))
                for folder in {folder for path in paths for folder in path.parents}:
                    files.sweep(_place(project, str(folder)))
                _carry_out(project, batch)
                (project.work / FILE).unlink()


def _place(project: Project, path: str) -> Path:
    place = files.inside(project.root, path)
    if ".git" in place.relative_to(project.root).parts:
        raise GateworkError("outside-project", f"'{path}' is git's own.", "Use another path.")
    return place


def _carry_out(project: Project, batch: Batch) -> None:
    # The moves come last, so if one has happened, all else has.
    if not any(_place(project, target).exists() for target in batch.moves.values()):
        for path, text in batch.files.items():
            if text is None:
                _place(project, path).unlink(missing_ok=True)
            else:
                files.write(_place(project, path), text)
        for path, changes in batch.splices.items():
            if (file := _place(project, path)).exists():
                store.rewrite(file, path, partial(frontmatter.change, changes=changes, label=path))
    for source, target in batch.moves.items():
        if _place(project, source).exists() and not _place(project, target).exists():
            _place(project, target).parent.mkdir(parents=True, exist_ok=True)
            os.rename(_place(project, source), _place(project, target))
