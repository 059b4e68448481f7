"""Reading text within a limit, and replacing files so that a kill never leaves half of one."""

from __future__ import annotations

import contextlib
import os
import stat
from pathlib import Path

from gatework.support import processes
from gatework.support.errors import BadFile, GateworkError

MAX_BYTES = 1024 * 1024
BOM = "\ufeff"
_TEMPORARY = ".gatework-"


class Changed(Exception):
    """Someone else saved the file between our read and our write."""


def read_text(path: str | Path, label: str, limit: int = MAX_BYTES) -> str:
    """The file's text exactly as stored, BOM and line ends included. `label` names it in errors."""
    try:
        if not stat.S_ISREG((status := os.stat(path)).st_mode):
            raise BadFile(label, 1, "not a regular file")
        if status.st_size > limit:
            raise BadFile(label, 1, f"larger than the limit of {limit // MAX_BYTES} MiB")
        with open(path, "rb") as file:
            return file.read().decode("utf-8")
    except OSError as error:
        raise BadFile(label, 1, error.strerror or str(error)) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadFile(label, line, "not UTF-8 text; save it as UTF-8") from error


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
            os.replace(temporary, path)
        else:
            _exchange(temporary, path, was.encode("utf-8"))
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def _temporary(folder: Path) -> Path:
    return folder / f"{_TEMPORARY}{os.getpid()}-{os.urandom(4).hex()}.tmp"


def _exchange(temporary: Path, path: Path, was: bytes) -> None:
    """An editor takes no lock, and may save between our last look and the rename. A second link
    to the old file shows that afterwards, and puts the editor's version back.
    """
    old = _temporary(path.parent)
    try:
        with contextlib.suppress(OSError):  # Not every file system has hard links.
            os.link(path, old)
        if path.read_bytes() != was:
            raise Changed(path)
        os.replace(temporary, path)
        if old.exists() and old.read_bytes() != was:
            os.replace(old, path)
            raise Changed(path)
    finally:
        old.unlink(missing_ok=True)


def sweep(folder: Path) -> None:
    """Remove the temporary files that killed processes left in `folder`."""
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            if name.startswith(_TEMPORARY) and name.endswith(".tmp"):
                pid = name.removeprefix(_TEMPORARY).partition("-")[0]
                if pid.isdecimal() and processes.identity(int(pid)) is None:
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
