"""Copying from a checkout so that nothing done in the copy reaches the original."""

import contextlib
import errno
import os
import re
import shlex
import stat
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from gatework.support.redirection import Redirection

MOST_BYTES, MOST_FILES = 4 * 1024**3, 500_000  # of what git ignores
SMALL = 1024**2  # bytes; a script, or a file of settings, is no larger
_PROGRAM_FOLDERS = ("bin", ".bin", "Scripts")
# The other files in which installed packages name their own place, or the project's. An
# uninstall deletes what RECORD lists, and Poetry lists whole paths.
_NAMES_PLACES = (
    r"RECORD|pyvenv\.cfg|direct_url\.json|\.modules\.yaml|\.pnpm-workspace-state.*"
    r"|.*\.(pth|egg-link)|.*editable.*\.py"
)
_MACHINE_CODE = (b"\x7fELF", b"MZ\x90", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_LONGEST_SHEBANG = 127
_BINARY = getattr(os, "O_BINARY", 0)


class TooLarge(OSError):
    def __init__(self) -> None:
        super().__init__(errno.EFBIG, "what a link leads to is too large to copy")


class Copier:
    """Each call makes a path of the target what it is in the origin. What is so already stays."""

    def __init__(self, origin: Path, target: Path, checkpoint: Callable[[], None]) -> None:
        self.origin, self.target = str(origin), str(target)
        self.moves = {self.origin: self.target}  # and each folder outside that a link led to
        self._checkpoint = checkpoint  # raises once the time is up
        self._followed: list[str] = []
        self._bytes = self._files = 0
        self._shares_files = False

    def copy(self, paths: Iterable[str]) -> None:
        """Copy files, links or folders as they are. Each path is from the top of the checkout."""
        self._copy_paths(paths, is_ignored=False)

    def copy_ignored(self, path: str, *, shares_files: bool = False) -> bool:
        """The same, with the paths in installed packages repointed. False if there is no room.

        `shares_files` makes hard links, so it is only for an origin that is itself a copy.
        """
        used, self._shares_files = (self._bytes, self._files), shares_files
        try:
            self._copy_paths([path], is_ignored=True)
        except (TooLarge, PermissionError):
            remove(Path(self.target, path))
            self._bytes, self._files = used
            return False
        finally:
            self._shares_files = False
        return True

    def _copy_paths(self, paths: Iterable[str], *, is_ignored: bool) -> None:
        there: dict[str, set[str]] = {}  # by folder: the names in it
        for path in paths:
            (folder, _, name), source = path.rpartition("/"), f"{self.origin}/{path}"
            if folder not in there:
                if not os.path.lexists(source):
                    continue
                make_folders(Path(self.target), path)
                there[folder] = set(os.listdir(f"{self.target}/{folder}"))
            self._copy(source, f"{self.target}/{path}", is_ignored, name in there[folder])
            there[folder].add(name)

    def _copy(self, source: str, target: str, is_ignored: bool, is_taken: bool) -> None:
        self._checkpoint()
        try:
            status = os.lstat(source)
        except (FileNotFoundError, NotADirectoryError):
            return
        if is_ignored and stat.S_ISREG(status.st_mode):
            self._bytes, self._files = self._bytes + status.st_size, self._files + 1
            if self._bytes > MOST_BYTES or self._files > MOST_FILES:
                raise TooLarge
        if stat.S_ISDIR(status.st_mode):
            self._copy_folder(source, target, is_ignored)
        elif stat.S_ISLNK(status.st_mode):
            self._copy_link(source, target, is_taken)
        elif stat.S_ISREG(status.st_mode) and not (is_taken and _is_same(status, target)):
            if is_taken:
                remove(Path(target))
            self._copy_file(source, target, status, is_ignored)

    def _copy_file(self, source: str, target: str, status: os.stat_result, ignored: bool) -> None:
        *_, folder, name = source.rsplit("/", 2)
        names_places = folder in _PROGRAM_FOLDERS or re.fullmatch(_NAMES_PLACES, name)
        is_repointed = ignored and names_places and status.st_size < SMALL
        if is_repointed and copy_repointed(Path(source), Path(target), Redirection(self.moves)):
            return
        if self._shares_files:
            with contextlib.suppress(OSError):  # Such as between two file systems.
                os.link(source, target)
                return
        _copy_content(source, target, status)

    def _copy_folder(self, source: str, target: str, is_ignored: bool) -> None:
        if Path(self.target).parent == Path(source):  # The temporary folder is in the project.
            return
        if os.path.islink(target) or os.path.isfile(target):
            os.unlink(target)
        try:
            os.mkdir(target)
            there = set()
        except FileExistsError:
            there = set(os.listdir(target))
        names = set(os.listdir(source)) - {".git"}  # A submodule's would lead back to the original.
        for name in there - names:
            remove(Path(target, name))
        for name in sorted(names):
            self._copy(f"{source}/{name}", f"{target}/{name}", is_ignored, name in there)

    def _copy_link(self, source: str, target: str, is_taken: bool) -> None:
        """A link to the outside becomes a copy, since a run could write through it.

        One to a program stays, since a program finds its own files from where it really is.
        """
        end, written = os.path.realpath(source), os.readlink(source)
        copied = [top for top in (*self._followed, self.origin) if Path(end).is_relative_to(top)]
        if copied:
            top, as_written = copied[0], Path(os.path.normpath(Path(source).parent / written))
            stays_inside = as_written.is_relative_to(top) and Path(source).is_relative_to(top)
            if os.path.isabs(written) or not stays_inside:
                written = self.moves[top] + end.removeprefix(top)
        elif _is_program(end, source):
            written = end
        else:
            if not os.path.isdir(end):
                self._copy(end, target, True, is_taken)
            elif not Path(self.origin).is_relative_to(end):
                self.moves[end] = target
                self._followed.append(end)
                try:
                    self._copy_folder(end, target, True)
                finally:
                    self._followed.pop()
            return
        if is_taken:
            remove(Path(target))
        os.symlink(written, target)


def _is_program(file: str, link: str) -> bool:
    """The execute bit alone says little: on some file systems every file has it."""
    if not (os.path.isfile(file) and os.access(file, os.X_OK | os.R_OK)):
        return False
    with open(file, "rb") as opened:
        start = opened.read(4)
    is_script = start.startswith(b"#!") and Path(link).parent.name in _PROGRAM_FOLDERS
    return is_script or start.startswith(_MACHINE_CODE)


def _is_same(status: os.stat_result, target: str) -> bool:
    there = os.lstat(target)
    return all(getattr(there, key) == getattr(status, key) for key in ("st_mtime_ns", "st_size"))


def _copy_content(source: str, target: str, status: os.stat_result) -> None:
    """With its mode and times. `shutil.copy2` makes three times as many system calls."""
    with contextlib.ExitStack() as opened:
        old = os.open(source, os.O_RDONLY | _BINARY)
        opened.callback(os.close, old)
        creating = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
        new = os.open(target, creating, stat.S_IMODE(status.st_mode))
        opened.callback(os.close, new)
        while data := os.read(old, 65536):
            while data:
                data = data[os.write(new, data) :]
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def copy_repointed(source: Path, target: Path, redirection: Redirection) -> bool:
    """Copy a text file with its paths repointed. False, and no copy, if it has none of them."""
    import shutil

    try:
        old = source.read_bytes().decode()
    except UnicodeDecodeError:
        return False
    if (new := redirection.text(old)) == old:
        return False
    old_start, (start, _, rest) = old.partition("\n")[0], new.partition("\n")
    is_unusable = len(start) > _LONGEST_SHEBANG or start.count(" ") > old_start.count(" ")
    if start.startswith("#!") and "python" in start and start != old_start and is_unusable:
        # To the shell this starts Python, and to Python it is a string.
        command = shlex.join(map(redirection.text, old_start[2:].split()))
        new = f"#!/bin/sh\n'''exec' {command} \"$0\" \"$@\"\n' '''\n{rest}"
    target.write_bytes(new.encode())
    shutil.copymode(source, target)
    return True


def make_folders(top: Path, path: str) -> None:
    """Those on the way to `path`. A link or a file in the way goes, so none is written through."""
    for part in path.split("/")[:-1]:
        top = top / part
        if top.is_symlink() or top.is_file():
            top.unlink()
        top.mkdir(exist_ok=True)


def remove(path: Path) -> None:
    """Remove whatever is there, without following a link, even if a run made it read-only."""
    import shutil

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
