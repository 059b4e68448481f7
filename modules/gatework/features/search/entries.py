"""What is searched: the words of each record, and of each item with its plans and notes."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from gatework.config.project import Project
from gatework.support import stamps
from gatework.support.errors import BadFile
from gatework.support.markdown import Outline
from gatework.work import ids, logs, notes, records
from gatework.work.item import CLOSED, FILE, Item, texts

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


def attached_words(item: Item) -> tuple[list[str], list[str]]:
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


ITEM = "item"
KINDS = (*records.FOLDERS, ITEM)
_NOT_WORDS = ("id", "kind", "name", "created", "seal", "supersedes")


class Place(NamedTuple):
    kind: str
    folder: Path
    inner: str = ""  # the file to read in each of its folders


class SearchEntry(NamedTuple):
    path: str
    kind: str
    id: str
    title: str
    status: str | None  # of an open item; whether one is closed depends on its evidence too
    names: str  # the keys of its ID and old IDs, each between spaces
    supersedes: str | None  # a key
    links: str  # labels and other fields
    body: str
    faults: list[str]  # why a plan or note of it was left out


def places(project: Project) -> list[Place]:
    found = [Place(kind, project.records / folder) for kind, folder in records.FOLDERS.items()]
    return [*found, Place(ITEM, project.active, FILE), Place(ITEM, project.archive, FILE)]


def stamps_of(project: Project, place: Place) -> stamps.Stamps:
    """By file. An item's stamp also changes with its plans and notes."""
    found = stamps.take(place.folder, place.inner)
    return with_stamps(project, place.folder, found) if place.kind == ITEM else found


def read(project: Project, kind: str, path: str) -> SearchEntry:
    file, older, status = project.root / path, [], None
    if os.path.realpath(file) != str(file):
        raise BadFile(path, 1, "a symbolic link is not read")
    if kind == ITEM:
        item = Item(project, file.parent)
        name, title, outline = item.id, item.title, item.outline
        aliases = texts(item.meta.get("aliases"))
        links = [*item.labels, *texts(item.meta.get("imported_from"))]
        status = None if item.written_status in CLOSED else item.written_status
        more, faults = attached_words(item)
    else:
        record = records.read(project, file)
        name, title, outline = record.id, record.name, Outline(record.body)
        aliases, older = [], texts(record.meta.get("supersedes"))
        links = texts([value for key, value in record.meta.items() if key not in _NOT_WORDS])
        more, faults = [], []
    names = f" {' '.join(map(ids.key, [name, *aliases]))} "
    supersedes = ids.key(older[0]) if older else None
    body = " ".join([outline.visible(), *more])
    return SearchEntry(
        path, kind, name, title, status, names, supersedes, " ".join(links), body, faults
    )
