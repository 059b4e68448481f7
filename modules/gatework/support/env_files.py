"""Files such as `.env`, in which a project keeps its secrets."""

import contextlib
import re
from pathlib import Path

NAMES = (".env", ".env[._-]*", ".envrc*", "*.env", ".flaskenv", ".dev.vars*")
_ASSIGNMENT = re.compile(
    r"""^[^\S\n]*(?:export\s+)?([\w.-]+)[^\S\n]*[=:][^\S\n]*(?:"([^"]*)"|'([^']*)'|(.*))""", re.M
)


def assignments(file: Path) -> list[tuple[str, str]]:
    """Each name and its value. A file that cannot be read has none."""
    with contextlib.suppress(OSError):
        data = file.read_bytes() if file.is_file() else b""
        is_wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")  # as PowerShell writes it
        text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace")
        return [
            (name, double or single or bare.partition(" #")[0].strip())
            for name, double, single, bare in _ASSIGNMENT.findall(text)
        ]
    return []
