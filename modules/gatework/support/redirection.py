"""Leading a command that runs in a workspace away from the checkout that it was made from."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from gatework.support import files, layout, worktrees

_FILE = "gatework-redirection.json"  # in git's folder for the workspace
_LEFT_ALONE = ("HOME", "TMPDIR", "XDG_STATE_HOME")


@lru_cache(maxsize=64)
def _any_of(paths: frozenset[str]) -> re.Pattern[str]:
    longest_first = sorted(paths, key=len, reverse=True)
    return re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, longest_first))})(?![\w.-])")


class Redirection(NamedTuple):
    """To apply one twice, as for a command that an agent's command runs, changes nothing more."""

    moves: Mapping[str, str] = {}  # by the path of a folder: the one that stands in for it
    first_on: Mapping[str, Sequence[str]] = {}  # by variable, such as PATH: the folders to lead it
    variables: Mapping[str, str] = {}

    def text(self, text: str) -> str:
        """`text`, with each path into an original leading into what stands in for it."""
        if not self.moves:
            return text
        named = _any_of(frozenset([*self.moves, *self.moves.values()]))
        return named.sub(lambda found: self.moves.get(found[0], found[0]), text)

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        found = {key: v if key in _LEFT_ALONE else self.text(v) for key, v in env.items()}
        for key, folders in self.first_on.items():
            rest = found[key].split(os.pathsep) if found.get(key) else []
            found[key] = os.pathsep.join(dict.fromkeys([*folders, *rest]))
        return found | dict(self.variables)

    def after(self, earlier: Redirection) -> Redirection:
        """Both as one, for a workspace that is made from a workspace."""
        first_on = {key: list(map(self.text, paths)) for key, paths in earlier.first_on.items()}
        for key, folders in self.first_on.items():
            first_on[key] = [*folders, *first_on.get(key, [])]
        return Redirection(
            {old: self.text(new) for old, new in earlier.moves.items()} | dict(self.moves),
            first_on,
            {key: self.text(v) for key, v in earlier.variables.items()} | dict(self.variables),
        )

    def save(self, top: Path) -> None:
        """From now on it holds for each command that gatework runs in the checkout at `top`."""
        files.write(worktrees.git_folder(top) / _FILE, json.dumps(self), sync=False)


def of(folder: Path) -> Redirection:
    """The one that holds in that folder. Outside a workspace, it changes nothing."""
    top = layout.repository_top(str(folder))
    file = worktrees.git_folder(Path(top)) / _FILE if top else None
    return Redirection(*json.loads(file.read_bytes())) if file and file.exists() else Redirection()
