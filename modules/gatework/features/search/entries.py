"""What is searched: the words of each record, and of each item with its plans and notes."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from gatework.config.project import Project
from gatework.features.search import attached
from gatework.support import stamps
from gatework.support.errors import BadFile
from gatework.work import ids, records
from gatework.work.item import CLOSED, FILE, Item, texts

ITEM = "item"
KINDS = (*records.FOLDERS, ITEM)
_NOT_WORDS = ("id", "kind", "name", "created", "seal", "supersedes")


class Place(NamedTuple):
    kind: str
    folder: Path
    inner: str = ""  # the file to read in each of its folders


class Entry(NamedTuple):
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
    return attached.with_stamps(project, place.folder, found) if place.kind == ITEM else found


def read(project: Project, kind: str, path: str) -> Entry:
    from gatework.support.markdown import Outline

    file, older, status = project.root / path, [], None
    if os.path.realpath(file) != str(file):
        raise BadFile(path, 1, "a symbolic link is not read")
    if kind == ITEM:
        item = Item(project, file.parent)
        name, title, outline = item.id, item.title, item.outline
        aliases = texts(item.meta.get("aliases"))
        links = [*item.labels, *texts(item.meta.get("imported_from"))]
        status = None if item.written_status in CLOSED else item.written_status
        more, faults = attached.words(item)
    else:
        record = records.read(project, file)
        name, title, outline = record.id, record.name, Outline(record.body)
        aliases, older = [], texts(record.meta.get("supersedes"))
        links = texts([value for key, value in record.meta.items() if key not in _NOT_WORDS])
        more, faults = [], []
    names = f" {' '.join(map(ids.key, [name, *aliases]))} "
    supersedes = ids.key(older[0]) if older else None
    body = " ".join([outline.visible(), *more])
    return Entry(path, kind, name, title, status, names, supersedes, " ".join(links), body, faults)
