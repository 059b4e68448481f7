"""Sealed JSON files, such as those under an item's `evidence/`.

Each carries a seal: a checksum of its parsed values. A formatter keeps it valid and a hand edit
does not. It is no signature: a program that sets out to forge one can.
"""

import json
from pathlib import Path
from typing import Any

from gatework.support.errors import FORMAT, BadFile, NewerFormat, require_known_format
from gatework.support.files import BOM, MAX_BYTES, read_text
from gatework.support.hashing import fingerprint

LIMIT = 16 * MAX_BYTES
Json = dict[str, Any]


def render(values: Json) -> str:
    """The text of a sealed file."""
    values = {"version": FORMAT} | {key: value for key, value in values.items() if key != "seal"}
    return json.dumps(values | {"seal": fingerprint(values)}, indent=2) + "\n"


def parse(text: str, label: str) -> Json:
    """The values of a sealed file, without the seal."""
    try:
        values = json.loads(text.removeprefix(BOM))
    except (ValueError, RecursionError) as error:
        raise BadFile(label, getattr(error, "lineno", 1), "not valid JSON") from error
    if isinstance(values, dict):  # Before the seal, which a later format may work out differently.
        require_known_format(values.get("version"), label)
    if not isinstance(values, dict) or values.pop("seal", None) != fingerprint(values):
        raise BadFile(label, 1, "not as gatework wrote it")
    return values


def read(path: Path, label: str = "") -> Json | None:
    """The values of a sealed file; None if it is absent or its seal is broken.

    One of a newer format raises NewerFormat, so that no caller takes it for absent.
    """
    label = label or "/".join(path.parts[-3:])
    try:
        return parse(read_text(path, label, LIMIT), label)
    except NewerFormat:
        raise
    except BadFile:
        return None
