"""Files that show which tools a package uses, and how it starts them."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gatework.support import layout


class Sign(NamedTuple):
    glob: str  # from the package's folder
    holds: str = ""  # a regular expression that the file must match

    def is_in(self, folder: Path) -> bool:
        found = (file for file in folder.glob(self.glob) if file.is_file())
        texts = (file.read_text("utf-8-sig", "replace") for file in found)
        return any(re.search(self.holds, text, re.MULTILINE) for text in texts)


def has_any(folder: Path, signs: Sequence[Sign]) -> bool:
    return any(sign.is_in(folder) for sign in signs)


def has_all(folder: Path, signs: Sequence[Sign]) -> bool:
    return bool(signs) and all(sign.is_in(folder) for sign in signs)


def upwards(folder: Path) -> Iterator[Path]:
    """The folder, and those above it in its checkout: a workspace has one lock file for all."""
    top = Path(layout.repository_top(str(folder)) or folder)
    return (one for one in (folder, *folder.parents) if one.is_relative_to(top))


def python_launcher(folder: Path) -> str:
    """The words before a Python tool's name, where an installed tool manages the environment."""
    for place in upwards(folder):
        for tool in ("uv", "poetry"):
            if (place / f"{tool}.lock").exists() and shutil.which(tool):
                return f"{tool} run "
    return ""
