"""What is searched of an item beside its WORK.md: its plans and its notes."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from gatework.config.project import Project
from gatework.support import stamps
from gatework.support.errors import BadFile
from gatework.work import logs, notes
from gatework.work.item import FILE, Item

PLANS = "plans"


def _names_in(folder: Path) -> set[str]:
    with contextlib.suppress(OSError):
        return set(os.listdir(folder))
    return set()


def with_stamps(project: Project, place: Path, found: stamps.Stamps) -> stamps.Stamps:
    """`found`, which has each WORK.md in `place`, with the stamps of its plans and notes mixed in.

    Most items have neither, and there may be thousands: so this looks before it builds a Path.
    """
    other_side = _names_in(project.archive if place == project.active else project.active)
    mixed, names = dict(found), [file.partition("/")[0] for file in found]
    with_plans = stamps.having(place, names, PLANS)
    with_notes = stamps.having(place, names, logs.NOTES.folder) | other_side.intersection(names)
    for name in with_plans | with_notes:
        file = f"{name}/{FILE}"
        own, more = found[file], list[stamps.Stamp]()
        if name in with_plans:
            more += stamps.take(place / name / PLANS).values()
        if name in with_notes:
            for folder in logs.folders(project, place / name, logs.NOTES):
                more += stamps.take(folder, logs.NOTES.file).values()
        if more:
            mixed[file] = (max(changed for changed, _ in (own, *more)), hash((own, *more)))
    return mixed


def words(item: Item) -> tuple[list[str], list[str]]:
    """The text of each plan and note, and why any was left out."""
    found, faults = [], []
    for name in stamps.take(item.folder / PLANS):
        file = item.folder / PLANS / name
        try:
            if os.path.realpath(file) != str(file):
                raise BadFile(name, 1, "a symbolic link is not read")
            found.append(item.outline_of(f"{PLANS}/{name}").visible())
        except BadFile as error:
            faults.append(f"its {PLANS}/{name} ({error.problem.message})")
    try:
        found += (note.text for note in notes.read(item).intact)
    except BadFile as error:
        faults.append(f"its notes ({error.problem.message})")
    return found, faults
