"""Records: Markdown files under `records/` that are never changed, only superseded."""

import os
import re
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import clock, files, frontmatter, prose, stamps
from gatework.support.errors import BadFile, Problem
from gatework.support.hashing import fingerprint
from gatework.support.markdown import Outline
from gatework.support.yaml_write import as_read
from gatework.work import ids
from gatework.work.item import texts

CAPABILITY, WITHDRAWN = "capability", "withdrawn"
FOLDERS = {
    CAPABILITY: "capabilities",
    "decision": "decisions",
    "entity": "entities",
    "memory": "memories",
}
RATIONALE = "## Rationale"


class Record(NamedTuple):
    id: str
    kind: str
    name: str
    path: str
    meta: dict[str, Any]
    body: str

    @property
    def is_intact(self) -> bool:
        """Whether it still says what it said when it was written, formatting aside."""
        return self.meta.get("seal") == seal(self.meta, self.body)

    @property
    def description(self) -> str:
        return self._halves[0].strip()

    @property
    def rationale(self) -> str:
        return "".join(self._halves[1:]).strip()

    @property
    def _halves(self) -> list[str]:
        outline = Outline(self.body.replace("\r\n", "\n"))
        for section in outline.named(RATIONALE):
            return [
                outline.source(0, section.start),
                outline.source(section.content, len(outline.data)),
            ]
        return [outline.data.decode()]


def is_withdrawal(record: Record) -> bool:
    """Whether this version only says that the capability has left the product."""
    return record.meta.get("status") == WITHDRAWN


class Versions:
    """Which record supersedes which."""

    def __init__(self, found: Iterable[Record]) -> None:
        self.records = list(found)
        self.by_key = {ids.key(record.id): record for record in self.records}
        # By the key of the record that it supersedes.
        self.successors = {
            ids.key(old): record
            for record in self.records
            for old in texts(record.meta.get("supersedes"))
        }

    def get(self, name: str, kind: str | None = None) -> Record | None:
        found = self.by_key.get(ids.key(name))
        return found if found and kind in (None, found.kind) else None

    def spelled(self, name: str) -> str:
        """An ID as its record spells it."""
        return found.id if (found := self.get(name)) else name

    def latest(self, name: str) -> str:
        """The ID of the newest version."""
        seen = set()  # Files that were edited by hand can form a loop.
        while (key := ids.key(name)) in self.successors and key not in seen:
            seen.add(key)
            name = self.successors[key].id
        return self.spelled(name)

    @cached_property
    def withdrawn(self) -> dict[str, str]:
        """By the key of each version of a withdrawn capability, the ID of its last version."""
        if not (withdrawals := {record.id for record in self.records if is_withdrawal(record)}):
            return {}
        newest = {key: self.latest(key) for key in (*self.by_key, *self.successors)}
        return {key: name for key, name in newest.items() if name in withdrawals}


def seal(meta: dict[str, Any], body: str) -> str:
    values = {key: value for key, value in as_read(meta).items() if key != "seal"}
    return fingerprint([values, Outline(body).meaning()])


def path_of(project: Project, kind: str, name: str) -> str:
    return project.relative(project.records / FOLDERS[kind] / f"{name}.md")


def next_version(name: str) -> str:
    """CAP-F-003 gives CAP-F-003-v2, and that gives CAP-F-003-v3."""
    match = re.fullmatch(r"(.+)-v([0-9]+)", name)
    return f"{match[1]}-v{int(match[2]) + 1}" if match else f"{name}-v2"


def render(name: str, kind: str, title: str, fields: dict[str, Any], body: str) -> str:
    """The text of a new record. `body` is Markdown: pass users' words through `prose`."""
    meta = {"id": name, "kind": kind, "name": prose.one_line(title), "created": clock.now()}
    meta |= fields
    body = body.strip() + "\n"
    return frontmatter.render(meta | {"seal": seal(meta, body)}, body)


def read(project: Project, file: Path) -> Record:
    path = project.relative(file)
    meta, parts = frontmatter.read(files.read_text(file, path), path)
    for key in ("id", "kind", "name"):
        if not isinstance(meta.get(key), str):
            raise BadFile(path, 1, f"the frontmatter has no '{key}'")
    if meta["kind"] not in FOLDERS:
        raise BadFile(path, 1, f"'kind' must be one of: {', '.join(FOLDERS)}")
    if not ids.is_id(meta["id"]):
        raise BadFile(path, 1, f"'{meta['id'][:40]}' is no ID")
    return Record(meta["id"], meta["kind"], meta["name"], path, meta, parts.body)


def _as_cached(project: Project, file: str) -> tuple[tuple[Any, ...], list[str]]:
    if os.path.islink(file):
        raise BadFile(project.relative(file), 1, "a symbolic link is not read")
    return tuple(read(project, Path(file))), []


def _of_kind(project: Project, kind: str, problems: list[Problem]) -> list[Record]:
    name = FOLDERS[kind]
    found, unread = stamps.derived(
        project.root, name, [project.records / name], partial(_as_cached, project)
    )
    problems += unread
    return sorted(map(Record._make, found), key=lambda record: (ids.order(record.id), record.path))


def scan(project: Project, kinds: Iterable[str] = FOLDERS) -> tuple[list[Record], list[Problem]]:
    """Every record of those kinds, superseded ones too, and the files that cannot be read."""
    problems: list[Problem] = []
    found = [record for kind in kinds for record in _of_kind(project, kind, problems)]
    return found, sorted(problems)


def memory(
    project: Project, about: str, title: str, body: str, fields: dict[str, Any] | None = None
) -> tuple[str, dict[str, str | None]]:
    """The ID and file of a new memory, MEM-<about>. It supersedes any earlier one."""
    name, meta = f"MEM-{about}", {"source": about} | (fields or {})
    while (project.root / path_of(project, "memory", name)).exists():
        meta["supersedes"], name = name, next_version(name)
    return name, {path_of(project, "memory", name): render(name, "memory", title, meta, body)}
