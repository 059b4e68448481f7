"""The JSON files under an item's `evidence/`.

Each carries a seal: a checksum of its parsed values. A formatter keeps it valid and a hand edit
does not. It is no signature: a program that sets out to forge one can.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from gatework.support.errors import BadFile
from gatework.support.files import BOM, MAX_BYTES, read_text
from gatework.support.hashing import fingerprint

FOLDER = "evidence"
LEDGER = f"{FOLDER}/work.json"
CLOSING = f"{FOLDER}/closing.json"
LIMIT = 16 * MAX_BYTES
Json = dict[str, Any]


def render(values: Json) -> str:
    """The text of a sealed file."""
    values = {"version": 1} | {key: value for key, value in values.items() if key != "seal"}
    return json.dumps(values | {"seal": fingerprint(values)}, indent=2) + "\n"


def parse(text: str, label: str) -> Json:
    """The values of a sealed file, without the seal."""
    try:
        values = json.loads(text.removeprefix(BOM))
    except (ValueError, RecursionError) as error:
        raise BadFile(label, getattr(error, "lineno", 1), "not valid JSON") from error
    if not isinstance(values, dict) or values.pop("seal", None) != fingerprint(values):
        raise BadFile(label, 1, "not as gatework wrote it")
    return values


def read(path: Path) -> Json | None:
    """The values of a sealed file; None if it is absent or its seal is broken."""
    try:
        return parse(read_text(path, path.name, LIMIT), path.name)
    except BadFile:
        return None


def broken(folder: Path) -> list[Path]:
    """The files in an item's evidence that gatework did not write as they stand."""
    return [path for path in sorted((folder / FOLDER).rglob("*.json")) if read(path) is None]
