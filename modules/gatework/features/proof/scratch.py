"""The scratch copy in which tests run, and putting a mix of old and new files into it."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from gatework.config.project import Project
from gatework.features.proof import sides
from gatework.features.proof.change import NEW, OLD, Change, Mix
from gatework.features.proof.copying import Copier, remove
from gatework.git.command import Git, names
from gatework.support import layout
from gatework.support.hashing import of_text

_NEVER_COPIED = {layout.STATE, "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}


def _prefix(project: Project) -> str:
    return f"gatework-proof-{of_text(str(project.root))[:10]}-"


def sweep(project: Project) -> None:
    """Remove this project's copies, a killed run's included. Hold the proof's lock."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_prefix(project)}*"):
        with contextlib.suppress(OSError):
            remove(folder)


class Scratch:
    """A copy of the whole checkout, since a project in a subfolder may use its neighbours."""

    def __init__(self, change: Change, checkpoint: Callable[[], None]) -> None:
        self.change, self._git = change, Git(change.project.root)
        origin = Path(layout.repository_top(str(change.project.root)) or change.project.root)
        self.folder = Path(tempfile.mkdtemp(prefix=_prefix(change.project))).resolve()
        self.top = self.folder / "copy" / (origin.name or "project")
        self.root = self.top / self._git.prefix
        self.reports = self.folder / "reports"
        self.copier = Copier(origin, self.top, checkpoint)
        self.left_out: list[str] = []  # ignored files that were too large or unreadable
        self._kept = {".git"}  # stays as the runs leave it, such as node_modules
        self._placed: set[str] = set()  # what the last mix changed
        self._copy_history(origin)
        self._copy_files(Git(origin))
        self._write_old_files()
        self._pristine = dict(self._signatures())

    def _copy_history(self, origin: Path) -> None:
        """Tests may ask git for a version or a list of files. The clone only reads the original."""
        flags = ("--quiet", "--shared", "--no-checkout", "--template=")
        Git(self.folder).run("clone", *flags, "--origin=origin", str(origin), str(self.top))
        Git(self.top).run("config", "--remove-section", "remote.origin")
        Git(self.top).ask("read-tree", "HEAD")

    def _copy_files(self, git: Git) -> None:
        others = ("ls-files", "-z", "--others", "--exclude-standard")
        for path in dict.fromkeys(names(git.run("ls-files", "-z"))):  # A conflict lists it thrice.
            self.copier.copy(path)
        for path in names(git.run(*others)):
            if _NEVER_COPIED.isdisjoint(path.split("/")):
                self.copier.copy(path.rstrip("/"))
        # Not `ls-files --ignored`: in git 2.29 that misses what lies in an untracked folder.
        states = git.uncommitted("-unormal", "--ignored", "--ignore-submodules=all")
        ignored = [path.rstrip("/") for path, state in states.items() if state == "!!"]
        for path in sorted(ignored, key=lambda p: (not sides.is_left_by_tools(p), p)):
            if _NEVER_COPIED.isdisjoint(path.split("/")):
                self._kept.add(path)
                if not self.copier.copy_if_room(path):
                    self.left_out.append(path)
        self.copier.move_environments()

    def _write_old_files(self) -> None:
        """Through an index of our own, so that line ends and modes come out as in a checkout."""
        paths = [path for path in self.change.paths if path in self.change.files[OLD]]
        if paths and self.change.base:
            git = Git(self._git.folder, GIT_INDEX_FILE=str(self.folder / "index"))
            git.run("read-tree", self.change.base)
            prefix = f"--prefix={self.folder}/old/"
            git.run("checkout-index", prefix, "-z", "--stdin", stdin="\0".join(paths) + "\0")

    def _signatures(self, folder: str = "") -> Iterator[tuple[str, list[int]]]:
        for entry in list(os.scandir(self.top / folder)):
            path = folder + entry.name
            if path in self._kept:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from self._signatures(f"{path}/")
            else:
                status = entry.stat(follow_symlinks=False)
                yield path, [status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino]

    def _reset(self) -> None:
        """Undo the last mix, and whatever its run wrote, such as a snapshot."""
        while self._placed:  # Some may be in a folder that git ignores today.
            self._remove(self.root / self._placed.pop())
        found = dict(self._signatures())
        stale = {
            path for path in found | self._pristine if found.get(path) != self._pristine.get(path)
        }
        for path in stale & found.keys():
            self._remove(self.top / path)
        self.copier.forget_folders()
        for path in stale & self._pristine.keys():
            self.copier.copy(path)
            # A build tool must see that the file is newer than what it made from the other version.
            if os.path.isfile(self.top / path) and not os.path.islink(self.top / path):
                os.utime(self.top / path)
        if stale:
            self._pristine = dict(self._signatures())

    def _remove(self, file: Path) -> None:
        """An empty folder goes too: Python would import it as a package."""
        remove(file)
        with contextlib.suppress(OSError):
            os.removedirs(file.parent)

    def _clear(self, path: str) -> Path:
        """Make room for a file. No link on the way to it is written through."""
        for parent in reversed(Path(path).parents[:-1]):
            if (self.root / parent).is_symlink() or (self.root / parent).is_file():
                (self.root / parent).unlink()
        self._remove(self.root / path)
        self._placed.add(path)
        return self.root / path

    def write(self, path: str, text: str) -> None:
        file = self.root / path
        mode = file.stat().st_mode if file.is_file() else 0o644
        self._clear(path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode("utf-8", "surrogateescape"))
        file.chmod(mode)

    def arrange(self, mix: Mix, planted: dict[str, str]) -> None:
        self._reset()
        put_back = [path for path, v in self.change.versions(mix).items() if v != NEW]
        for path in put_back:
            self._clear(path)
        for path in put_back:
            if path in self.change.files[OLD]:
                (self.root / path).parent.mkdir(parents=True, exist_ok=True)
                old = self.folder / "old" / self._git.prefix / path
                shutil.copy(old, self.root / path, follow_symlinks=False)
        for path, text in (self.change.blended(mix) | planted).items():
            self.write(path, text)
        self.root.mkdir(parents=True, exist_ok=True)
