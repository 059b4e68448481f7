"""Which of several items with one ID a link meant, as far as git's history tells.

A link means the item that had the ID in the commit where the link was written.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable

from gatework.git.command import Git, names
from gatework.support.errors import BadFile
from gatework.teams import mentions
from gatework.work import ids
from gatework.work.item import FILE, Item


def _likeness(then: Item, now: Item) -> int:
    """Titles are edited and folders are moved, but seldom all of these change."""
    born = [item.history[0].get("entered") if item.history else None for item in (then, now)]
    return (
        2 * (then.title == now.title)
        + 2 * (born[0] is not None and born[0] == born[1])
        + (then.path == now.path)
    )


class Clash:
    def __init__(self, twins: list[Item]) -> None:
        self.twins, self.project = twins, twins[0].project
        self.git = Git(self.project.root)
        self.spelled = mentions.spellings(twins[0].id)
        self._holders: dict[str, Item | None] = {}

    def _holder(self, commit: str) -> Item | None:
        """The twin that alone had the ID in that commit."""
        if commit not in self._holders:
            pattern = f"^[\"']?id[\"']? *: *[\"']?{self.spelled}([^0-9a-z]|$)"
            place = f"{self.project.relative(self.project.work)}/*/{FILE}"
            listed = self.git.ask("grep", "-liEz", pattern, commit, "--", place) or ""
            found = []
            for path in (name.partition(":")[2] for name in names(listed)):
                with contextlib.suppress(BadFile, UnicodeError):
                    text = self.git.run("show", f"{commit}:./{path}")
                    found.append(Item(self.project, (self.project.root / path).parent, text))
            found = [item for item in found if ids.key(item.id) == ids.key(self.twins[0].id)]
            self._holders[commit] = self._nearest(found[0]) if len(found) == 1 else None
        return self._holders[commit]

    def _nearest(self, then: Item) -> Item | None:
        first, second, *_ = sorted(self.twins, key=lambda now: -_likeness(then, now))
        return first if _likeness(then, first) > _likeness(then, second) else None

    def _agreed(self, commits: Iterable[str]) -> Item | None:
        found = {self._holder(commit) for commit in commits}
        return found.pop() if len(found) == 1 else None

    def meant(self, path: str, line: int) -> Item | None:
        """The item that the link on that line meant; None if that cannot be known."""
        blamed = self.git.ask("blame", "--porcelain", f"-L{line},{line}", "--", path) or ""
        commit = blamed.partition(" ")[0]
        if commit.strip("0") and (found := self._holder(commit)):
            return found
        # The line was edited since both exist. See where the file gained its links, if it has
        # gained none since the last commit.
        committed = self.git.ask("show", f"HEAD:./{path}") or ""
        current = (self.project.root / path).read_text("utf-8")
        if len({len(re.findall(self.spelled, text, re.I)) for text in (committed, current)}) > 1:
            return None
        search = ("-i", "--pickaxe-regex", f"-S{self.spelled}")
        return self._agreed((self.git.ask("log", "--format=%H", *search, "--", path) or "").split())
