"""The document that a run writes: its type, its place, its text and its input files."""

from __future__ import annotations

import glob
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gatework import agents
from gatework.config.model import DOCUMENT_CYCLE, Config, Table
from gatework.config.project import Project
from gatework.support import files, frontmatter, layout, prose, sealed, yaml_read
from gatework.support.errors import BadFile, GateworkError, did_you_mean
from gatework.support.hashing import fingerprint
from gatework.support.markdown import Outline
from gatework.work.item import EVIDENCE, Item

CLARIFY, QUESTIONS, WRITE, REVIEW, CONSENT = "clarify", "questions", "write", "review", "consent"


CYCLE = DOCUMENT_CYCLE
RECORD = f"{EVIDENCE}/document.json"


def type_name(config: Config, name: str) -> str:
    """The type as the config spells it."""
    spellings = {known.casefold(): known for known in config.documents}
    if name not in config.documents and name.casefold() not in spellings:
        raise GateworkError(
            "unknown-document-type",
            f"Unknown document type '{name}'{did_you_mean(name, config.documents)}",
            "gatework doc types",
        )
    return name if name in config.documents else spellings[name.casefold()]


def place(project: Project, path: str, base: Path | None = None) -> str:
    """`path` from the root, provided that a document may stand there."""

    def refuse(cause: str) -> GateworkError:
        message = f"'{prose.clip(prose.one_line(path), 200)}' {cause}."
        return GateworkError("bad-path", message, "Give a path such as docs/adr/0001-storage.md")

    if "\n" in path or prose.printable(path) != path:
        raise refuse("holds a control character")
    if any(len(part.encode()) > 255 for part in Path(path).parts):
        raise refuse("has a part of more than 255 bytes")
    file = files.inside(project.root, path, base)
    name = project.relative(file)
    if file.suffix.lower() not in MARKDOWN or file.is_dir():
        raise refuse("is no Markdown file: the name must end in .md")
    reserved = {".git", layout.STATE, *(agent.folder for agent in agents.every())}
    reserved &= set(name.casefold().split("/"))
    if reserved or name.casefold().startswith(f"{project.relative(project.work).casefold()}/"):
        raise refuse("is in a folder that is not for documents")
    if any(folder.is_file() for folder in file.parents):
        raise refuse("leads through a file")
    return name


class Document(NamedTuple):
    run: Item
    type: str
    spec: Table  # the type's definition
    path: str
    given: dict[str, str]  # the run's inputs

    @classmethod
    def of(cls, run: Item, config: Config) -> Document:
        given = run.meta.get("inputs") or {}
        if not (given.get("type") and given.get("path")):
            message = f"{run.id} is not the run of a document."
            raise GateworkError("no-document", message, "Use this among a type's `qa_gates`.")
        name = type_name(config, given["type"])
        return cls(run, name, config.documents[name], place(run.project, given["path"]), given)

    @property
    def file(self) -> Path:
        return self.run.project.root / self.path

    @property
    def title(self) -> str:
        words = self.file.stem.replace("-", " ").replace("_", " ").lstrip("0123456789 ")
        return self.given.get("title") or words[:1].upper() + words[1:] or self.file.stem

    @property
    def patterns(self) -> list[str]:
        """Its inputs: the type's, and those given for this run."""
        return [*self.spec.get("inputs", []), *self.given.get("inputs", "").splitlines()]

    def sources(self) -> list[str]:
        return [
            name for name in expand_inputs(self.run.project, self.patterns) if name != self.path
        ]

    def text(self) -> str:
        """As stored; empty if there is no file."""
        return files.read_text(self.file, self.path) if self.file.exists() else ""


def record(folder: Path) -> sealed.Json:
    """What the run in `folder` has noted: `inputs`, `findings` and `accepted`."""
    return sealed.read(folder / RECORD) or {}


def recording(run: Item, **values: object) -> dict[str, str]:
    """The record with these values set, as a file to write."""
    return {run.project.relative(run.folder / RECORD): sealed.render(record(run.folder) | values)}


MARKDOWN = (".md", ".markdown")
MOST_INPUTS = 500


def _matches(project: Project, pattern: str) -> Iterator[str]:
    place = files.inside(project.root, pattern)
    if place.exists():
        pattern = glob.escape(project.relative(place) if place != project.root else ".")
        if place.is_dir():
            pattern += "/**"
    for name in glob.iglob(pattern, root_dir=project.root, recursive=True):
        found = Path(os.path.realpath(project.root / name))
        if found.is_file() and found.is_relative_to(project.root):
            yield project.relative(found)


def expand_inputs(project: Project, patterns: Iterable[str]) -> list[str]:
    """The files that these paths, folders and globs name now."""
    found = (name for pattern in patterns for name in _matches(project, pattern))
    names = list(islice(found, MOST_INPUTS + 1))
    if len(names) > MOST_INPUTS:
        message = f"The inputs name more than {MOST_INPUTS} files."
        raise GateworkError("too-many-inputs", message, "Name the files that matter.")
    return sorted(set(names))


def _content(text: str, suffix: str, label: str) -> object:
    if suffix in MARKDOWN:
        parts = frontmatter.split(text)
        return [yaml_read.parse(parts.yaml, label), Outline(parts.body).meaning()]
    if suffix == ".json":
        return json.loads(text)
    return yaml_read.parse(text, label) if suffix in (".yaml", ".yml") else _lines(text)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def input_digest(project: Project, name: str) -> str:
    """Markdown, JSON and YAML count as parsed, other text by its lines, the rest as bytes."""
    path = files.inside(project.root, name)
    try:
        text = files.read_text(path, name).removeprefix(files.BOM).replace("\r\n", "\n")
    except BadFile:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    try:
        return fingerprint(_content(text, path.suffix.lower(), name))
    except (BadFile, ValueError, RecursionError):
        return fingerprint(_lines(text))


def input_snapshot(project: Project, patterns: Iterable[str], document: str) -> dict[str, str]:
    """Each input's digest. A document is never its own input."""
    return {
        name: input_digest(project, name)
        for name in expand_inputs(project, patterns)
        if name != document
    }
