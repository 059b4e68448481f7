"""What is searched: the words of each record and item."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from gatework.config.project import Project
from gatework.support.errors import BadFile
from gatework.work import ids, records
from gatework.work.item import FILE, Item, texts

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
    names: str  # the keys of its ID and old IDs, each between spaces
    supersedes: str | None  # a key
    links: str  # labels and other fields
    body: str


def places(project: Project) -> list[Place]:
    found = [Place(kind, project.records / folder) for kind, folder in records.FOLDERS.items()]
    return [*found, Place(ITEM, project.active, FILE), Place(ITEM, project.archive, FILE)]


def read(project: Project, kind: str, path: str) -> Entry:
    from gatework.support.markdown import Outline

    file, older = project.root / path, []
    if os.path.realpath(file) != str(file):
        raise BadFile(path, 1, "a symbolic link is not read")
    if kind == ITEM:
        item = Item(project, file.parent)
        name, title, outline = item.id, item.title, item.outline
        aliases, links = texts(item.meta.get("aliases")), item.labels
    else:
        record = records.read(project, file)
        name, title, outline = record.id, record.name, Outline(record.body)
        aliases, older = [], texts(record.meta.get("supersedes"))
        links = texts([value for key, value in record.meta.items() if key not in _NOT_WORDS])
    names = f" {' '.join(map(ids.key, [name, *aliases]))} "
    supersedes = ids.key(older[0]) if older else None
    return Entry(path, kind, name, title, names, supersedes, " ".join(links), outline.visible())
