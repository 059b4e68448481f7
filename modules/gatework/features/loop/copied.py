"""What `loop.copy` brings from the person's checkout, and how its secrets are known elsewhere."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from gatework import agents
from gatework.config.project import Project
from gatework.git.command import Git, GitError
from gatework.support import env_files, layout
from gatework.support.errors import GateworkError

SHORTEST_SECRET = 8  # characters; any file may hold `{}`, or `DEBUG=1`
_SECRET_NAME = re.compile(r"KEY|SECRET|TOKEN|PASS|PWD|CREDENTIAL|PRIVATE|SALT", re.IGNORECASE)
_NO_WORD = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{12,}")
# Whatever its name: a URL with a password, or a long run of letters and digits.
_SECRET_VALUE = re.compile(r"://[^/@\s]*:[^/@\s]+@|(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{20}")


class Copied(NamedTuple):
    paths: Sequence[str]  # from the top of the checkout
    secrets: Sequence[str]  # texts that only its env files have

    @classmethod
    def of(cls, home: Project) -> Copied:
        paths = _paths(home)
        texts = {text for path in paths for text in _telling_texts(home.top / path)}
        return cls(paths, sorted(texts - _committed(home, texts)))


def _paths(home: Project) -> list[str]:
    """Git must ignore each: what it does not is there to be committed."""
    found, git = [], Git(home.root)
    own = (layout.STATE, agents.DEFAULT.worktrees_folder, ".git")
    for pattern in home.config.settings["loop"].get("copy", []):
        if os.path.isabs(pattern) or ".." in Path(pattern).parts:
            message = f"loop.copy has '{pattern}', which is outside the project."
            raise GateworkError("bad-config", message, "Copy it with loop.setup.")
        matches = glob.glob(pattern, root_dir=home.root, recursive=True, include_hidden=True)
        for path in map(Path, matches):
            if any(path.is_relative_to(one) or Path(one).is_relative_to(path) for one in own):
                continue
            if git.ask("check-ignore", "--quiet", "--", str(path)) is not None:
                found.append(git.prefix + path.as_posix())
            elif not git.ask("ls-files", "--", str(path)):  # A tracked one is there anyway.
                message = f"loop.copy names {path.as_posix()}, which git does not ignore."
                fix = "Add it to .gitignore. Commit it only if it holds no secret."
                raise GateworkError("bad-config", message, fix)
    return found


def _telling_texts(file: Path) -> Iterator[str]:
    """Work may well repeat a plain setting, such as NODE_ENV=development or a model's name."""
    if any(fnmatchcase(file.name, pattern) for pattern in env_files.NAMES):
        for name, value in env_files.assignments(file):
            is_secret = bool(_SECRET_NAME.search(name))
            for line in value.splitlines():
                if _SECRET_VALUE.search(line) or (is_secret and _NO_WORD.fullmatch(line)):
                    yield line
                elif is_secret and len(line) >= SHORTEST_SECRET:
                    yield from (f"{name}={quote}{line}" for quote in ("", '"', "'"))


def _committed(home: Project, texts: set[str]) -> set[str]:
    """Those that git has anyway, such as the defaults in a `.env.example`."""
    search = ("grep", "-h", "-I", "-F", "-f", "-", "HEAD")
    try:
        lines = Git(home.top).run(*search, stdin="\n".join(texts) + "\n") if texts else ""
    except GitError:  # It found none.
        return set()
    return {text for text in texts if text in lines}
