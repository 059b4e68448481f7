"""What the loop puts into a worktree: `loop.copy`, and dependencies that another has left."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gatework import agents
from gatework.config.project import Project
from gatework.git.command import Git, GitError
from gatework.running import copying
from gatework.support import env_files, files, layout, worktrees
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


_FILE = "gatework-provided.json"  # in git's folder for the worktree


class Provided(NamedTuple):
    """Paths are from the top of the worktree."""

    copied: Sequence[str] = ()  # from the person's checkout
    dependencies: Sequence[str] = ()
    files: Mapping[str, list[int]] = {}  # the signature of each that a set-up copied or made
    contents: Mapping[str, int] = {}  # the size of each copied file, by its blob ID
    ignored: Sequence[str] = ()  # the copied files that git ignored when they came
    how: str = ""  # the settings of the last set-up that came to its end
    has_moved: bool = False  # the branch has moved, and the submodules have not yet followed
    loose_before: Sequence[str] | None = None  # while a set-up runs: what was there before it

    @classmethod
    def of(cls, top: Path) -> Provided:
        file = worktrees.git_folder(top) / _FILE
        return cls(*json.loads(file.read_bytes())) if file.exists() else cls()

    def save(self, top: Path) -> None:
        files.write(worktrees.git_folder(top) / _FILE, json.dumps(self), sync=False)

    def is_as_provided(self, top: Path, path: str) -> bool:
        """Whether another set-up would bring the file back."""
        is_unchanged = path in self.files and self.files[path] == signature(top / path)
        return is_unchanged or is_under(path, self.dependencies)

    def is_private(self, top: Path, path: str) -> bool:
        """Whether no commit may hold the file."""
        return is_under(path, self.copied) or self.is_as_provided(top, path)


def signature(file: Path) -> list[int]:
    """Git may rewrite a repository's own files as it looks, so those do not count."""
    return [] if file.name == ".git" else layout.signature(str(file))


def is_under(path: str, places: Sequence[str]) -> bool:
    return any(map(PurePosixPath(path).is_relative_to, places))


# Dependencies that a landed item's worktree leaves to the next, for the length of a run.
#
# To set a used copy right takes a fifth of the time that it takes to delete one and make another.

_REMOVERS = 8  # To delete is mostly to wait for the disk.


class Spares:
    def __init__(self, folder: Path, dependencies: Sequence[str]) -> None:
        self._folder, self._dependencies = folder, dependencies
        self._kept: dict[str, list[Path]] = {path: [] for path in dependencies}

    def take_from(self, top: Path) -> None:
        """From a worktree that is about to be removed."""
        for path in self._dependencies:
            if (top / path).is_dir() and (top / path).resolve() == top / path:
                self._folder.mkdir(parents=True, exist_ok=True)
                spare = Path(tempfile.mkdtemp(dir=self._folder), "spare")
                self._kept[path].append((top / path).rename(spare))

    def give_to(self, top: Path) -> None:
        """Where it has none. Its set-up must then make each just as the person has it."""
        for path, spares in self._kept.items():
            if not (top / path).exists():
                with contextlib.suppress(IndexError, OSError):  # Then it gets a new copy.
                    spares.pop().rename(top / path)

    def close(self) -> None:
        """Also those that a killed run has left."""
        with ThreadPoolExecutor(_REMOVERS) as pool:
            list(pool.map(copying.remove, self._folder.glob("*/spare/*")))
        copying.remove(self._folder)
