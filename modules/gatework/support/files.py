"""Reading text within a limit, and replacing files so that a kill never leaves half of one."""

from __future__ import annotations

import contextlib
import os
import stat
from pathlib import Path

from gatework.support.errors import BadFile, GateworkError

MAX_BYTES = 1024 * 1024
BOM = "\ufeff"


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

    With `was`, raise Changed unless the file still holds that text.
    """
    data = content.encode("utf-8") if isinstance(content, str) else content
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(temporary, "wb") as file:
            file.write(data)
            file.flush()
            if sync:
                os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
        if was is not None and path.read_bytes() != was.encode("utf-8"):
            raise Changed(path)
        os.replace(temporary, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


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
