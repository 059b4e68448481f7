"""Records: Markdown files under `records/` that are never changed, only superseded."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import cache, clock, files, frontmatter, prose
from gatework.support.errors import BadFile, Problem
from gatework.support.hashing import fingerprint
from gatework.support.yaml_render import as_read
from gatework.work import ids

FOLDERS = {
    "capability": "capabilities",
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
        return re.split(rf"(?m)^{RATIONALE}[ \t]*$", self.body.replace("\r\n", "\n"), maxsplit=1)


def seal(meta: dict[str, Any], body: str) -> str:
    from gatework.support.markdown import Outline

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


def _of_kind(project: Project, kind: str, problems: list[Problem]) -> list[Record]:
    """Only files whose signature changed are parsed again."""
    folder, began = project.records / FOLDERS[kind], time.time_ns()
    cached = cache.load(str(project.root), FOLDERS[kind])
    known = cached if isinstance(cached, dict) else {}
    found, kept = [], {}
    for file in os.scandir(folder) if folder.is_dir() else ():
        if not file.name.lower().endswith(".md") or file.name.startswith("."):
            continue
        stat = file.stat(follow_symlinks=False)
        signature = (stat.st_ctime_ns, hash((stat.st_mtime_ns, stat.st_size, stat.st_ino)))
        entry = known.get(file.path)
        if not entry or entry[0] != signature:
            try:
                if file.is_symlink():
                    raise BadFile(project.relative(file.path), 1, "a symbolic link is not read")
                entry = (signature, tuple(read(project, Path(file.path))))
            except BadFile as error:
                problems.append(error.problem)
                continue
        found.append(Record._make(entry[1]))
        if cache.settled(signature, began):
            kept[file.path] = entry
    if kept != known:
        cache.save(str(project.root), FOLDERS[kind], kept)
    return sorted(found, key=lambda record: (ids.order(record.id), record.path))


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
