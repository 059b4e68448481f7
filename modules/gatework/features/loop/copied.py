"""What `loop.copy` brings from the person's checkout, and how its secrets are known elsewhere."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from gatework import agents
from gatework.config.project import Project
from gatework.git.command import Git, GitError
from gatework.support import env_files, layout
from gatework.support.errors import GateworkError

SHORTEST_SECRET = 8  # characters; any file may hold `{}`, or `DEBUG=1`
_SECRET_NAME = re.compile(
    r"(KEY|SECRET|TOKEN|PASS(WORD|WD|PHRASE)?|PWD|CREDENTIALS?|SALT)(_BASE|_?\d+)?$", re.IGNORECASE
)
_NO_WORD = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{8,}")
_PASSWORD_IN_URL = re.compile(r"://[^/@\s]*:([^/@\s]+)@")
_RANDOM_RUN = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{20}")


class Copied(NamedTuple):
    paths: Sequence[str]  # from the top of the checkout
    secrets: Mapping[str, str]  # by a text that only its env files have: the variable's name

    @classmethod
    def of(cls, home: Project) -> Copied:
        paths = _paths(home)
        named = {
            text: name
            for path in paths
            if any(fnmatchcase(Path(path).name, pattern) for pattern in env_files.NAMES)
            for name, value in env_files.assignments(home.top / path)
            for line in value.splitlines()
            for text in _telling_texts(name, line)
        }
        committed = _committed(home, set(named))
        return cls(paths, {text: name for text, name in named.items() if text not in committed})


def _paths(home: Project) -> list[str]:
    """Git must ignore each: what it does not is there to be committed."""
    found, git = [], Git(home.root)
    own = (layout.STATE, agents.DEFAULT.worktrees_folder, ".git")
    for pattern in home.config.settings.loop.copy:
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


def _telling_texts(name: str, value: str) -> Iterator[str]:
    """Work may well repeat a plain setting, such as NODE_ENV=development or a model's name."""
    passwords = _PASSWORD_IN_URL.findall(value)
    yield from filter(_NO_WORD.fullmatch, passwords)
    is_secret = bool(_SECRET_NAME.search(name))
    if passwords or _RANDOM_RUN.search(value) or (is_secret and _NO_WORD.fullmatch(value)):
        yield value
    elif is_secret and len(value) >= SHORTEST_SECRET:  # A word tells only with its name.
        yield from (f"{name}={quote}{value}" for quote in ("", '"', "'"))


def _committed(home: Project, texts: set[str]) -> set[str]:
    """Those that git has anyway, such as the defaults in a `.env.example`."""
    search = ("grep", "-h", "-I", "-F", "-f", "-", "HEAD")
    try:
        lines = Git(home.top).run(*search, stdin="\n".join(texts) + "\n") if texts else ""
    except GitError:  # It found none.
        return set()
    return {text for text in texts if text in lines}
