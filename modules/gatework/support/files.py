"""Reading text within a limit, and replacing files so that a kill never leaves half of one."""

import contextlib
import errno
import os
import stat
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from gatework.support import processes
from gatework.support.errors import BadFile, GateworkError

MAX_BYTES = 1024 * 1024
BOM = "\ufeff"
PATIENCE = 2  # seconds that Windows is given to let go of a file
_TEMPORARY = ".gatework-"
T = TypeVar("T")


class Changed(Exception):
    """Someone else saved the file between our read and our write."""


def patiently(operation: Callable[[], T]) -> T:
    """Do something to a file, and on Windows try again for a short while if it is in use.

    Windows renames or removes no file that another program has open, nor its folder, and opens
    none that is being replaced. A hook, the board or a virus scanner holds one only for a moment.
    Under Wine, beside a reader, 157 of 300 writes failed without this, and none with it.
    """
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return operation()
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
        time.sleep(os.urandom(1)[0] / 50_000)  # Up to 5 ms, so as not to keep a reader's pace.


def move(source: Path, target: Path) -> None:
    """Rename a folder, or a file, which replaces any at `target`."""
    patiently(lambda: os.replace(source, target))


def remove(path: Path) -> None:
    """Remove a file, if it is there."""
    patiently(lambda: path.unlink(missing_ok=True))


def read_text(path: str | Path, label: str, limit: int = MAX_BYTES) -> str:
    """The file's text exactly as stored, BOM and line ends included. `label` names it in errors."""
    try:
        return patiently(lambda: _read_bytes(path, label, limit)).decode("utf-8")
    except OSError as error:
        raise BadFile(label, 1, error.strerror or str(error)) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadFile(label, line, "not UTF-8 text; save it as UTF-8") from error


def _read_bytes(path: str | Path, label: str, limit: int) -> bytes:
    if not stat.S_ISREG((status := os.stat(path)).st_mode):
        raise BadFile(label, 1, "not a regular file")
    if status.st_size > limit:
        raise BadFile(label, 1, f"larger than the limit of {limit // MAX_BYTES} MiB")
    with open(path, "rb") as file:
        return file.read()


def plain(text: str) -> str:
    """As it would be with any editor's way of saving: with no BOM, and LF for CRLF."""
    return text.removeprefix(BOM).replace("\r\n", "\n")


def terminated(text: str, newline: str) -> str:
    """`text` with a line end after its last line."""
    return text if not text or text.endswith("\n") else text + newline


def require_within_limit(text: str, label: str, limit: int = MAX_BYTES) -> None:
    """Refuse to save what could not be read again."""
    if len(text.encode()) > limit:
        raise BadFile(label, 1, f"this change would take it past the limit of {limit >> 20} MiB")


def rewrite(path: Path, label: str, change: Callable[[str], str]) -> None:
    """Replace a file's text with `change(text)`, again if an editor saves meanwhile."""
    while True:
        before = read_text(path, label)
        after = change(before)
        require_within_limit(after, label)
        with contextlib.suppress(Changed):
            if after != before:
                write(path, after, was=before)
            return


def newline_of(text: str) -> str:
    """The line end that `text` mostly uses."""
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def write(path: Path, content: str | bytes, *, was: str | None = None, sync: bool = True) -> None:
    """Replace `path` by temporary file and rename, keeping its mode and any link to it.

    With `was`, raise Changed unless the file still holds that text. Without `sync`, the file is
    one that may be lost.
    """
    data = content.encode("utf-8") if isinstance(content, str) else content
    path = Path(os.path.realpath(path))
    if sys.platform == "win32" and path.exists() and not os.access(path, os.W_OK):
        # Windows would refuse the rename, and then the removal of our read-only temporary files.
        raise PermissionError(errno.EACCES, "The file is read-only", str(path))
    folder = next(filter(Path.exists, path.parents))  # A write that fails makes no folder.
    if sync:
        sweep(folder)
    temporary = _temporary(folder)
    try:
        with open(temporary, "wb") as file:
            file.write(data)
            file.flush()
            if sync:
                os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
        if was is None:
            path.parent.mkdir(parents=True, exist_ok=True)
            move(temporary, path)
        else:
            _exchange(temporary, path, was.encode("utf-8"))
    except BaseException:
        _discard(temporary)
        raise


def _temporary(folder: Path) -> Path:
    return folder / f"{_TEMPORARY}{os.getpid()}-{processes.namespace()}-{os.urandom(4).hex()}.tmp"


def _discard(temporary: Path) -> None:
    with contextlib.suppress(OSError):  # A later `sweep` takes it.
        remove(temporary)


def _exchange(temporary: Path, path: Path, was: bytes) -> None:
    """An editor takes no lock, and may save between our last look and the rename. A second link
    to the old file shows that afterwards, and puts the editor's version back.
    """
    old = _temporary(path.parent)

    def replace_if_unchanged() -> None:  # Each try looks again: it may be the editor we wait for.
        if path.read_bytes() != was:
            raise Changed(path)
        os.replace(temporary, path)

    try:
        with contextlib.suppress(OSError):  # Not every file system has hard links.
            os.link(path, old)
        patiently(replace_if_unchanged)
        if old.exists() and patiently(old.read_bytes) != was:
            move(old, path)
            raise Changed(path)
    finally:
        _discard(old)


def sweep(folder: Path) -> None:
    """Remove the temporary files that killed processes left in `folder`."""
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            if name.startswith(_TEMPORARY) and name.endswith(".tmp"):
                pid, *rest = name.removeprefix(_TEMPORARY).split("-")
                if len(rest) > 1 and rest[0] != processes.namespace():  # We cannot see its process.
                    is_left = os.stat(folder / name).st_mtime < time.time() - 600
                else:
                    is_left = pid.isdecimal() and processes.identity(int(pid)) is None
                if is_left:
                    os.unlink(folder / name)


def inside(root: Path, path: str | Path, base: Path | None = None) -> Path:
    """`path`, taken from `base` or the root, provided that it stays in the project."""
    resolved = Path(os.path.realpath((base or root) / path))
    if not resolved.is_relative_to(root):
        raise GateworkError(
            "outside-project",
            f"'{path}' points outside the project.",
            "Use a path inside the project.",
        )
    return resolved
