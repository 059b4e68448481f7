"""The files that a document is written from, and fingerprints that formatting cannot change."""

from __future__ import annotations

import glob
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from gatework.config.project import Project
from gatework.support import files, frontmatter, yaml_read
from gatework.support.errors import BadFile, GateworkError
from gatework.support.hashing import fingerprint
from gatework.support.markdown import Outline

MARKDOWN = (".md", ".markdown")
MOST = 500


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


def expand(project: Project, patterns: Iterable[str]) -> list[str]:
    """The files that these paths, folders and globs name now."""
    found = (name for pattern in patterns for name in _matches(project, pattern))
    names = list(islice(found, MOST + 1))
    if len(names) > MOST:
        message = f"The inputs name more than {MOST} files."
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


def digest(project: Project, name: str) -> str:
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


def snapshot(project: Project, patterns: Iterable[str], document: str) -> dict[str, str]:
    """Each input's digest. A document is never its own input."""
    return {name: digest(project, name) for name in expand(project, patterns) if name != document}
