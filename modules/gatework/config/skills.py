"""Finding skills and subagents whose frontmatter an agent's client would drop without a word."""

from __future__ import annotations

from pathlib import Path

from gatework.support import files, frontmatter
from gatework.support.errors import BadFile, Problem


def problems(root: Path, globs: list[str]) -> list[Problem]:
    found = []
    for path in sorted(path for glob in globs for path in root.glob(glob)):
        label = path.relative_to(root).as_posix()
        try:
            text = files.read_text(path, label)
            if text.removeprefix(files.BOM).startswith("---"):
                frontmatter.read(text, label)
        except BadFile as error:
            found.append(error.problem)
    return found
