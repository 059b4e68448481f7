"""Which YAML files make up a project's config, and in what order they apply."""

import os
from pathlib import Path
from typing import NamedTuple

from gatework.config import shipped
from gatework.support import layout
from gatework.support.errors import BadFile, Problem
from gatework.support.files import BOM, inside, read_text

FILES = layout.CONFIG_FILES


class Source(NamedTuple):
    label: str  # the path that messages show
    name: str  # the path from the config folder
    text: str

    @property
    def schema(self) -> str:
        return "workflow" if "/" in self.name else self.name.removesuffix(".yaml")


def _names_in(folder: Path) -> list[str]:
    workflows = os.listdir(f"{folder}/workflows") if os.path.isdir(f"{folder}/workflows") else []
    names = [f"workflows/{name}" for name in sorted(workflows) if name.endswith(".yaml")]
    return names + [f"{name}.yaml" for name in FILES if os.path.lexists(f"{folder}/{name}.yaml")]


def defaults() -> list[Source]:
    found = shipped.config_files()
    names = [*(n for n in found if n.startswith("workflows/")), *(f"{n}.yaml" for n in FILES)]
    return [Source(f"(shipped) {name}", name, read_text(found[name], name)) for name in names]


def own(root: Path, folder: str) -> tuple[list[Source], list[Problem]]:
    """The project's files, and why any could not be read."""
    found, problems = [], []
    for name in _names_in(root / folder):
        label = f"{folder}/{name}"
        try:
            path = inside(root, label) if os.path.islink(root / label) else root / label
            found.append(Source(label, name, read_text(path, label).removeprefix(BOM)))
        except BadFile as error:
            problems.append(error.problem)
    return found, problems
