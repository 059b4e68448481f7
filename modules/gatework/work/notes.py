"""Notes on an item: dated, signed, and no part of the text that a verdict is about."""

import os
from typing import NamedTuple

from gatework.config.project import Project
from gatework.git.command import Git
from gatework.support import clock, prose, sealed
from gatework.support.errors import GateworkError, Problem
from gatework.work import ids, logs, store
from gatework.work.item import Item, texts
from gatework.work.sessions import PERSON, Caller

MOST_CHARACTERS = 10_000


class Note(NamedTuple):
    at: str
    by: str  # a person's name in git, or "agent"
    role: str  # "person" or "agent". It decides who wrote the note; a name can be anything.
    text: str

    @property
    def is_persons(self) -> bool:
        return self.role == str(PERSON)

    @property
    def line(self) -> str:
        """On one line, so that no part of the text can pass for another note."""
        who = self.by if self.by == self.role else f"{self.by} ({self.role})"
        return prose.one_line(f"{self.at} {who}: {self.text}")


class Notes(NamedTuple):
    intact: list[Note]  # oldest first
    problems: list[Problem]  # the files that do not count

    def to_json(self) -> sealed.Json:
        return {
            "notes": [note._asdict() for note in self.intact],
            "ignored_notes": [problem._asdict() for problem in self.problems],
        }


def signature(project: Project, caller: Caller) -> str:
    import shutil

    if caller.is_agent or not shutil.which("git"):
        return str(caller)
    name = Git(project.root).ask("config", "user.name") or os.environ.get("GIT_AUTHOR_NAME", "")
    return prose.clip(prose.one_line(name), 100) or str(caller)


def add(item: Item, text: str, caller: Caller) -> Note:
    """Anyone may note any item, open or closed. It takes no claim."""
    text = prose.printable(text).strip()
    if not text:
        raise GateworkError("empty-text", "The note is empty.", "Give the note in words.")
    if len(text) > MOST_CHARACTERS:
        raise GateworkError(
            "too-large",
            f"The note has {len(text):,} characters; the limit is {MOST_CHARACTERS:,}.",
            "Put the text into a file, and name that in the note.",
        )
    note = Note(clock.now(), signature(item.project, caller), str(caller), text)
    with item.project.lock():
        item = store.current(item)
        logs.add(item, logs.NOTES, {"item": item.id} | note._asdict())
    return note


def of_values(values: sealed.Json) -> Note | None:
    """None if they are not those of a note's file."""
    is_note = all(isinstance(values.get(key), str) for key in ("item", *Note._fields))
    return Note(*(values[key] for key in Note._fields)) if is_note else None


def read(item: Item) -> Notes:
    found = Notes([], [])
    earlier_ids = texts([item.meta.get("aliases"), item.meta.get("renumbered_from")])
    own_keys = {ids.key(name) for name in (item.id, *earlier_ids)}
    for file in logs.entries(item.project, item.folder, logs.NOTES):
        path = item.project.relative(file)
        values = sealed.read(file, path) or {}
        if (note := of_values(values)) is None:
            found.problems.append(Problem(path, 1, "not as gatework wrote it"))
        elif ids.key(values["item"]) not in own_keys:
            found.problems.append(Problem(path, 1, f"it was written on {values['item']}"))
        else:
            found.intact.append(note)
    return found


def latest_lines(notes: list[Note], room: int, longest: int) -> list[str]:
    """The last notes that fit into `room` characters, oldest first, each cut to `longest`."""
    lines: list[str] = []
    for note in reversed(notes):
        line = prose.clip(note.line, longest)
        room -= len(line)
        if room < 0:
            break
        lines.append(line)
    return lines[::-1]


def reminder(item: Item, room: int = 1500) -> list[str]:
    """The latest notes, for whoever takes the item up again."""
    notes = read(item).intact
    lines = latest_lines(notes[-5:], room, min(room, 500))
    earlier = len(notes) - len(lines)
    more = [f"{prose.count(earlier, 'earlier note')}: gatework show {item.id}"] if earlier else []
    return [*more, *(f"Note, {line}" for line in lines)]
