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
_WIDTH = 160  # characters
NEWEST = 2  # Sealed files share their versions. Only an item's closing record has this one.
Json = dict[str, Any]


def without_empty(values: Json) -> Json:
    """Without the keys that say nothing. False and 0 say something."""
    return {key: value for key, value in values.items() if value not in (None, "", [], {})}


def render(values: Json) -> str:
    """The text of a sealed file. One of version 2 is for people to read, so it is kept short."""
    values = {"version": FORMAT} | {key: value for key, value in values.items() if key != "seal"}
    values |= {"seal": fingerprint(values)}
    if values["version"] == FORMAT:
        return json.dumps(values, indent=2) + "\n"
    lines = (f"  {_on_a_line(key)}: {_spread(value)}" for key, value in values.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _on_a_line(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text.encode("utf-8", "backslashreplace").decode()  # A file's name may not be UTF-8.


def _spread(value: object) -> str:
    """A line for each entry of a list or a mapping, unless they all fit on one."""
    whole = _on_a_line(value)
    if not isinstance(value, list | dict) or len(value) < 2 or len(whole) <= _WIDTH:
        return whole
    entries = (
        [dict([one]) for one in value.items()]
        if isinstance(value, dict)
        else [[one] for one in value]
    )
    lines = ",\n".join(f"    {_on_a_line(entry)[1:-1]}" for entry in entries)
    return f"{whole[0]}\n{lines}\n  {whole[-1]}"


def parse(text: str, label: str) -> Json:
    """The values of a sealed file, without the seal."""
    try:
        values = json.loads(text.removeprefix(BOM))
    except (ValueError, RecursionError) as error:
        raise BadFile(label, getattr(error, "lineno", 1), "not valid JSON") from error
    if isinstance(values, dict):  # Before the seal, which a later format may work out differently.
        require_known_format(values.get("version"), label, newest=NEWEST)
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
