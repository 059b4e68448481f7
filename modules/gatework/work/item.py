"""One WORK.md, as read. Runs have one too."""

from __future__ import annotations

import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from gatework import migrations
from gatework.config.project import Project
from gatework.support import frontmatter, sealed
from gatework.support.errors import BadFile
from gatework.support.files import read_text
from gatework.support.markdown import Box, Outline, Section, heading_key
from gatework.work import ids

FILE = "WORK.md"
OBSERVATIONS = "observations.md"
EVIDENCE = "evidence"  # the folder that only gatework writes
LEDGER = f"{EVIDENCE}/work.json"
CLOSING = f"{EVIDENCE}/closing.json"
OWNED_KEYS = ("status", "closed", "current_node", "node_history")
_RUN_FACTS = ("cycle", "number", "trigger", "parent", "inputs", "outcome", "created")
RUN_BOOKKEEPING = ("parent_key", "run_order")  # Stored with a run, and never shown.
RUN_KEYS = _RUN_FACTS + RUN_BOOKKEEPING
ACTIVE, COMPLETE, ABANDONED = "active", "complete", "abandoned"
CLOSED = (COMPLETE, ABANDONED)
_TEXT_KEYS = ("id", "title", "status", "current_node")
_ENTRY = ("node", "cycle", "phase", "session", "entered", "exited")
# Words in a heading that say its boxes are not this item's to tick.
_NOT_PROMISED = frozenset(
    {"non", "not", "out", "future", "optional", "deferred", "dropped", "descoped", "described"}
)
Entry = dict[str, Any]


def texts(value: Any) -> list[str]:
    """A field that should be a list of words, also where one word or [[ID]] stands alone."""
    if isinstance(value, list):
        return [text for element in value for text in texts(element)]
    return [value.strip()] if isinstance(value, str) and value.strip() else []


def linked(value: Any) -> list[str]:
    """The IDs in a link field, which people also write as "A, B" or "[[A]]"."""
    names = (part.strip(" []") for text in texts(value) for part in text.split(","))
    return [name.upper() for name in names if name]


def part_name(name: str) -> str:
    """The key under which a closing record keeps that file of the evidence."""
    return name.removeprefix(f"{EVIDENCE}/").removesuffix(".json")


def was_started(folder: Path) -> bool:
    """Whether gatework has had the item in that folder in hand."""
    return (folder / LEDGER).exists() or (folder / CLOSING).exists()


def _holds_deliverables(section: Section) -> bool:
    """Also "Deliverables: phase 2" and "More deliverables", but not "Future deliverables"."""
    words = heading_key(section.title).split()
    if words == ["deliverables"]:
        return True
    is_named = words[:1] == ["deliverables"] or (words[-1:] == ["deliverables"] and len(words) <= 3)
    return is_named and section.level > 1 and _NOT_PROMISED.isdisjoint(words)


def _files_under(folder: Path) -> list[Path]:
    """Unlike `rglob`, this bears with a folder that another process is moving to the archive."""
    return [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]


class Item:
    def __init__(self, project: Project, folder: Path, text: str | None = None) -> None:
        """Read the folder's WORK.md, or take `text` as its content."""
        self.project, self.folder = project, folder
        self.file = folder / FILE
        self.path = project.relative(self.file)
        self.text = read_text(self.file, self.path) if text is None else text
        written, self.parts = frontmatter.read(self.text, self.path)
        self.meta = {frontmatter.plain_key(key): value for key, value in written.items()}
        self._validate(list(written))
        self.id: str = self.meta["id"].strip().upper()
        self.title: str = " ".join(self.meta["title"].split())

    def line_of(self, key: str) -> int:
        found = list(re.finditer(rf"(?im)^\W?{re.escape(key)}\W*:", self.parts.head))
        return self.parts.head.count("\n", 0, found[-1].start()) + 1 if found else 1

    def _validate(self, keys: list[str]) -> None:
        def refuse(key: str, cause: str) -> None:
            raise BadFile(self.path, self.line_of(key), cause)

        if len(keys) != len(self.meta):
            lowered = [frontmatter.plain_key(key) for key in keys]
            repeated = next(key for n, key in enumerate(lowered) if key in lowered[:n])
            refuse(repeated, f"the key '{repeated}' is repeated")
        for key in _TEXT_KEYS:
            if not isinstance(self.meta.get(key), str | None):
                refuse(key, f"'{key}' must be text; put it in quotes")
        for key in ("id", "title"):
            if not (self.meta.get(key) or "").strip():
                refuse(key, f"the frontmatter has no '{key}'")
        if not ids.is_id(self.meta["id"].strip()):
            refuse("id", f"'{self.meta['id'][:40]}' is no ID: write one such as WORK-012")
        if isinstance(self.meta.get("blocked_by"), dict):
            refuse("blocked_by", "'blocked_by' must be a list of IDs")
        history = self.meta.get("node_history") or []
        if not isinstance(history, list) or not all(
            isinstance(entry, dict) and all(isinstance(entry.get(k), str | None) for k in _ENTRY)
            for entry in history
        ):
            refuse("node_history", "'node_history' must be a list of {node, entered, exited}")

    def reread(self) -> Item:
        return Item(self.project, self.folder)

    def read_evidence(self, name: str) -> sealed.Json | None:
        """A sealed file in the folder, or its part of the closing record.

        None if it is absent or was edited.
        """
        path = self.folder / name
        if name != CLOSING and not path.exists():
            part: sealed.Json | None = (self.closing_record or {}).get(part_name(name))
            return part
        values = sealed.read(path, self.project.relative(path))
        return values and migrations.evidence(self.project, self.folder, name, values)

    @property
    def was_started(self) -> bool:
        return was_started(self.folder)

    def require_known_formats(self) -> None:
        """Refuse an item that has evidence from a newer gatework, before anything changes it."""
        for path in _files_under(self.folder / EVIDENCE):
            if path.suffix == ".json":
                sealed.read(path, self.project.relative(path))

    def place(self, line: int) -> str:
        return f"{self.path}:{line}"

    @property
    def is_run(self) -> bool:
        return self.folder.parent == self.project.runs

    @property
    def is_archived(self) -> bool:
        return self.folder.parent == self.project.archive

    @property
    def written_status(self) -> str:
        status: str = (self.meta.get("status") or ACTIVE).strip()
        return status.lower() if status.lower() in (ACTIVE, *CLOSED) else status

    @cached_property
    def closing_record(self) -> sealed.Json | None:
        record = self.read_evidence(CLOSING)
        is_ours = record and "status" in record and ids.key(record["id"]) == ids.key(self.id)
        return record if is_ours else None

    @cached_property
    def status(self) -> str:
        """What counts: an item that gatework started is closed only by its closing record."""
        if self.written_status in CLOSED and self.was_started:
            return str(self.closing_record["status"]) if self.closing_record else ACTIVE
        return self.written_status

    @property
    def is_closed(self) -> bool:
        return self.status in CLOSED

    @property
    def history(self) -> list[Entry]:
        return self.meta.get("node_history") or []

    @property
    def entry(self) -> Entry:
        """The open history entry, or an empty one."""
        if self.history and self.history[-1].get("exited") is None and not self.is_closed:
            return self.history[-1]
        return {}

    @property
    def node(self) -> str | None:
        last = self.history[-1].get("node") if self.history else None
        default = None if self.is_run else next(iter(self.project.config.nodes))
        node: str | None = self.meta.get("current_node") or last or default
        return node

    @property
    def is_interrupted(self) -> bool:
        """Whether its history, perhaps another tool's, left it midway, in no cycle of ours."""
        is_midway = self.node in list(self.project.config.nodes)[1:]
        in_cycle = self.entry.get("cycle") in self.project.config.cycles and self.entry.get("phase")
        return bool(self.entry) and is_midway and not in_cycle

    @property
    def session(self) -> str | None:
        return self.entry.get("session")

    @property
    def owned(self) -> dict[str, Any]:
        """What only the writer may change, and the ID that evidence and links hang on."""
        keys = OWNED_KEYS + RUN_KEYS if self.is_run else OWNED_KEYS
        return {"id": ids.key(self.id)} | {key: self.meta.get(key) for key in keys}

    @property
    def labels(self) -> list[str]:
        return texts(self.meta.get("labels"))

    @property
    def blocked_by(self) -> list[str]:
        return linked(self.meta.get("blocked_by"))

    @property
    def spawned_by(self) -> list[str]:
        return linked(self.meta.get("spawned_by"))

    @property
    def documents(self) -> list[str]:
        listed = self.meta.get("documents")
        return texts(list(listed.values()) if isinstance(listed, dict) else listed)

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.parts.body, self.parts.body_line)

    @cached_property
    def deliverables(self) -> list[Box]:
        return self.outline.boxes(self.deliverable_sections)

    @property
    def deliverable_sections(self) -> list[Section]:
        return [section for section in self.outline.sections if _holds_deliverables(section)]

    @property
    def ticked(self) -> int:
        return sum(box.ticked for box in self.deliverables)

    @property
    def all_ticked(self) -> bool:
        return 0 < self.ticked == len(self.deliverables)

    def markdown_files(self) -> list[str]:
        """Every Markdown file in the folder that is not gatework's evidence, by relative name."""
        names = (path.relative_to(self.folder) for path in _files_under(self.folder))
        return sorted(
            name.as_posix()
            for name in names
            if name.suffix.lower() in (".md", ".markdown")
            and name.parts[0] != EVIDENCE
            and (self.folder / name).is_file()
        )

    def outline_of(self, name: str) -> Outline:
        """The body of a Markdown file in the folder."""
        if name == FILE:
            return self.outline
        path = self.folder / name
        parts = frontmatter.split(read_text(path, self.project.relative(path)))
        return Outline(parts.body, parts.body_line)
