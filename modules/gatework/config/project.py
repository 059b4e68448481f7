"""A project: its root, its config, and the places where gatework keeps things."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gatework.config import shipped
from gatework.config.model import Config
from gatework.support import cache, layout, locks, worktrees
from gatework.support.files import BOM, inside, read_text


def _plain_text(path: Path, label: str) -> str:
    return read_text(path, label).removeprefix(BOM).replace("\r\n", "\n")


class Project:
    def __init__(self, root: Path, config_folder: str | None, config: Config) -> None:
        self.root, self.config_folder, self.config = root, config_folder, config
        self.work = inside(root, config.settings.paths.work)
        self.active, self.archive = self.work / "active", self.work / "archive"
        self.runs, self.records = self.work / "runs", self.work / "records"
        self.state = root / layout.STATE

    @property
    def top(self) -> Path:
        """The top of the git checkout, where the project may be in a subfolder."""
        return Path(layout.repository_top(str(self.root)) or self.root)

    def relative(self, path: str | Path) -> str:
        """`path` as messages and stored files give it: from the root, with forward slashes."""
        return os.fspath(path).removeprefix(f"{self.root}{os.sep}").replace(os.sep, "/")

    def state_path(self, *parts: str) -> Path:
        """A path under `.gatework/`, for something that is about to be written."""
        return Path(cache.state_folder(str(self.root)), *parts)

    def deferred_effects(self, name: str) -> Path:
        """Where effects that run after a transition wait until they have succeeded."""
        return self.state / "afterwards" / f"{name}.json"

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other gatework processes from writing, in any worktree of this clone."""
        with locks.locked(self.state_path("lock")):
            shared = worktrees.shared_folder(self.root)
            if shared and not (shared / "lock").exists() and worktrees.is_read_only(shared):
                shared = None  # No other process has needed it yet.
            with locks.locked((shared or self.state) / "lock"):
                yield

    def own_or_shipped(self, name: str) -> str | None:
        """The text of the project's file, or else of the one that gatework ships at that path."""
        found = (
            path for path in (inside(self.root, name), Path(shipped.ROOT, name)) if path.is_file()
        )
        return next((_plain_text(path, name) for path in found), None)

    def template(self, name: str) -> str:
        """A file from `templates/` in the config folder: the project's, or else the shipped one."""
        label = f"{self.config_folder or 'config'}/templates/{name}"
        own = inside(self.root, label)
        return _plain_text(
            own if own.is_file() else shipped.config_files().get(f"templates/{name}", own), label
        )
