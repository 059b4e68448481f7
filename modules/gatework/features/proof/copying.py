"""Copying a checkout so that nothing done in the copy reaches the original."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import shutil
import stat
import sys
from collections.abc import Callable
from pathlib import Path

MOST_BYTES, MOST_FILES = 4 * 1024**3, 500_000  # of what git ignores
# The files in which a Python environment names its own place and its editable installs.
_IN_ENVIRONMENT = ("bin/*", "Scripts/*", "pyvenv.cfg")
_IN_SITE_PACKAGES = ("*.pth", "*.egg-link", "*editable*.py", "*.dist-info/direct_url.json")


class TooLarge(OSError):
    def __init__(self) -> None:
        super().__init__(errno.EFBIG, "what a link leads to is too large to copy")


class Copier:
    def __init__(self, origin: Path, target: Path, checkpoint: Callable[[], None]) -> None:
        self.origin, self.target = str(origin), str(target)
        self._checkpoint = checkpoint  # raises once the time is up
        self._folders: set[str] = set()
        self._followed: set[str] = set()
        self._environments: list[Path] = []
        self._origin_named = re.compile(re.escape(self.origin) + r"(?![\w.-])")
        self._bytes = self._files = 0

    def repointed(self, text: str) -> str:
        """`text`, with each path into the original leading into the copy."""
        return self._origin_named.sub(lambda _: self.target, text)

    def copy(self, path: str) -> None:
        """Copy a file, link or folder, named from the top of the checkout."""
        self._copy(f"{self.origin}/{path}", f"{self.target}/{path}", limited=False)

    def copy_if_room(self, path: str) -> bool:
        used = self._bytes, self._files
        try:
            self._copy(f"{self.origin}/{path}", f"{self.target}/{path}", limited=True)
        except (TooLarge, PermissionError):
            remove(Path(self.target, path))
            self._bytes, self._files = used
            return False
        return True

    def _copy(self, source: str, target: str, *, limited: bool) -> None:
        self._checkpoint()
        try:
            status = os.lstat(source)
        except (FileNotFoundError, NotADirectoryError):
            return
        if (folder := os.path.dirname(target)) not in self._folders:
            os.makedirs(folder, exist_ok=True)
            self._folders.add(folder)
        if stat.S_ISLNK(status.st_mode):
            self._copy_link(source, target)
        elif stat.S_ISDIR(status.st_mode):
            self._copy_folder(source, target, limited=limited)
        elif stat.S_ISREG(status.st_mode):
            if limited:
                self._bytes, self._files = self._bytes + status.st_size, self._files + 1
                if self._bytes > MOST_BYTES or self._files > MOST_FILES:
                    raise TooLarge
            _copy_file(source, target, status)

    def _copy_folder(self, source: str, target: str, *, limited: bool) -> None:
        if source == os.path.dirname(self.target):  # The temporary folder is in the project.
            return
        os.makedirs(target, exist_ok=True)
        for name in os.listdir(source):
            if name == "pyvenv.cfg":
                self._environments.append(Path(target))
            if name != ".git":  # A submodule's would lead back to the original.
                self._copy(f"{source}/{name}", f"{target}/{name}", limited=limited)

    def _copy_link(self, source: str, target: str) -> None:
        """A link to the outside becomes a copy, since a run could write through it.

        One to a program stays, since a program finds its own files from where it really is.
        """
        end = os.path.realpath(source)
        if Path(end).is_relative_to(self.origin):
            written = os.readlink(source)
            os.symlink(self.repointed(end) if os.path.isabs(written) else written, target)
        elif not os.path.isdir(end):
            if any(Path(end).is_relative_to(folder) for folder in self._followed):
                os.symlink(os.readlink(source), target)
            elif os.access(end, os.X_OK):
                os.symlink(end, target)
            else:
                self._copy(end, target, limited=True)
        elif end not in self._followed and not Path(self.origin).is_relative_to(end):
            self._followed.add(end)
            try:
                self._copy_folder(end, target, limited=True)
            finally:
                self._followed.remove(end)

    def move_environments(self) -> None:
        """Make each copied Python environment use itself, and the copy's code."""
        for folder in self._environments:
            patterns = [f"[Ll]ib/python*/site-packages/{name}" for name in _IN_SITE_PACKAGES]
            patterns += [f"Lib/site-packages/{name}" for name in _IN_SITE_PACKAGES]
            for file in (f for p in (*patterns, *_IN_ENVIRONMENT) for f in folder.glob(p)):
                if file.is_file() and not file.is_symlink() and file.stat().st_size < 1024**2:
                    with contextlib.suppress(UnicodeDecodeError):
                        file.write_bytes(self.repointed(file.read_bytes().decode()).encode())

    def forget_folders(self) -> None:
        """Call it when folders of the copy may have been removed."""
        self._folders.clear()


def _copy_file(source: str, target: str, status: os.stat_result) -> None:
    """With its mode and times. `shutil.copy2` makes twice as many system calls."""

    def create(path: str, flags: int) -> int:
        return os.open(path, flags, stat.S_IMODE(status.st_mode))

    with open(source, "rb", buffering=0) as old, open(target, "wb", opener=create) as new:
        shutil.copyfileobj(old, new)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def remove(path: Path) -> None:
    """Remove whatever is there, without following a link, even if a run made it read-only."""
    if path.is_symlink():
        path.unlink()
    elif path.is_file():
        if sys.platform == "win32":  # There, the file's own mode decides.
            path.chmod(stat.S_IWRITE)
        path.unlink()
    elif path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
        if path.exists():
            path.chmod(stat.S_IRWXU)
            for inner in path.iterdir():
                remove(inner)
            path.rmdir()
    elif path.exists():
        path.unlink()
