"""Caches under `.gatework/cache/`. One that is damaged or cannot be written costs only time.

The hook's fast path reads one, so loading imports nothing that is slow.
"""

import marshal
import os
import sys
import zlib

import gatework
from gatework.support.layout import STATE, signature


def _edition() -> list[object]:
    """Differs after an upgrade of gatework or of Python."""
    return [gatework.__version__, signature(gatework.__file__), sys.hexversion]


def load(root: str, name: str) -> object:
    """What was saved under `name`, or None."""
    try:
        with open(f"{root}/{STATE}/cache/{name}", "rb") as file:
            checksum, data = file.read(4), file.read()
        # marshal is the fastest format here, and must not be given damaged bytes.
        if checksum != zlib.crc32(data).to_bytes(4):
            return None
        edition, value = marshal.loads(data)
    except (OSError, ValueError, EOFError, TypeError):
        return None
    return value if edition == _edition() else None


def save(root: str, name: str, value: object) -> None:
    """Save plain data: dicts, lists, tuples, strings, numbers."""
    import contextlib
    from pathlib import Path

    from gatework.support.files import write

    data = marshal.dumps((_edition(), value))  # type: ignore[arg-type]
    with contextlib.suppress(OSError):
        path = Path(state_folder(root), "cache", name)
        write(path, zlib.crc32(data).to_bytes(4) + data, sync=False)


def state_folder(root: str) -> str:
    """`.gatework/`, made if need be. It tells git to ignore it, so it is harmless before `init`."""
    folder = f"{root}/{STATE}"
    if not any(signature(f"{folder}/.gitignore")[2:3]):
        os.makedirs(folder, exist_ok=True)
        with open(f"{folder}/.gitignore", "w", encoding="utf-8") as file:
            file.write("*\n")
    return folder
