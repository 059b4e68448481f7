"""A project's changes, all worked out before the first is written."""

import contextlib
import os
from pathlib import Path

from gatework.git.command import Git
from gatework.install import manifest
from gatework.support import files


class Plan:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.texts: dict[str, str | None] = {}  # None removes the file
        self.git: list[tuple[str, ...]] = []  # arguments for `git config --local`
        self.kept: dict[str, str] = {}  # files that are left as they are, and why
        self.notes: list[str] = []
        recorded = self.read(manifest.PATH)
        self.installed = recorded is not None
        self.manifest = manifest.Manifest() if recorded is None else manifest.parse(recorded)

    def stored(self, name: str) -> str | None:
        path = files.inside(self.root, name)
        return files.read_text(path, name) if path.exists() else None

    def read(self, name: str) -> str | None:
        """The file as the plan leaves it so far."""
        return self.texts[name] if name in self.texts else self.stored(name)

    def is_ours_to_touch(self, name: str) -> bool:
        """A link that leads out of the project is left alone, and the user is told."""
        if Path(os.path.realpath(self.root / name)).is_relative_to(self.root):
            return True
        self.kept[name] = "a link leads out of the project"
        return False

    def put(self, name: str, text: str | None) -> None:
        if text == self.stored(name):
            self.texts.pop(name, None)
        else:
            self.texts[name] = text

    def amend(self, name: str, text: str) -> None:
        """A change of gatework's is no edit of the user's: a file that was unedited stays so."""
        if self.manifest.files.get(name) == manifest.content_hash(self.read(name) or ""):
            self.manifest.files[name] = manifest.content_hash(text)
        self.put(name, text)

    def changes(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {"created": [], "changed": [], "removed": []}
        for name, text in sorted(self.texts.items()):
            exists = (self.root / name).exists()
            found["removed" if text is None else "changed" if exists else "created"].append(name)
        return found

    def apply(self) -> None:
        # A first manifest goes first and any other last: after a kill, running again finishes.
        for name in sorted(self.texts, key=lambda name: (name == manifest.PATH) == self.installed):
            if (text := self.texts[name]) is None:
                self._remove(self.root / name)
            else:
                files.write(self.root / name, text, sync=(self.root / name).exists())
        for arguments in self.git:
            Git(self.root).run("config", "--local", *arguments)

    def _remove(self, path: Path) -> None:
        files.remove(path)
        with contextlib.suppress(OSError):  # The first folder that holds something ends it.
            while (path := path.parent) != self.root:
                path.rmdir()
