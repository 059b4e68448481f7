"""The document that a run writes: its type, its place and its text."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from gatework import agents
from gatework.config.model import DOCUMENT_CYCLE, Config, Table
from gatework.config.project import Project
from gatework.features.documents.inputs import MARKDOWN, expand
from gatework.support import files, layout, prose, sealed
from gatework.support.errors import GateworkError, did_you_mean
from gatework.work.item import EVIDENCE, Item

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
        return [name for name in expand(self.run.project, self.patterns) if name != self.path]

    def text(self) -> str:
        """As stored; empty if there is no file."""
        return files.read_text(self.file, self.path) if self.file.exists() else ""


def record(folder: Path) -> sealed.Json:
    """What the run in `folder` has noted: `inputs`, `findings` and `accepted`."""
    return sealed.read(folder / RECORD) or {}


def recording(run: Item, **values: object) -> dict[str, str]:
    """The record with these values set, as a file to write."""
    return {run.project.relative(run.folder / RECORD): sealed.render(record(run.folder) | values)}
