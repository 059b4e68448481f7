"""The templates, with every value escaped, and the filters that they use."""

import contextlib
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader
from jinja2.bccache import Bucket
from markupsafe import Markup, escape

from gatework import __version__
from gatework.config import shipped
from gatework.engine.gates import Line
from gatework.service import states
from gatework.support import clock, prose


def item_address(name: str) -> str:
    return f"/items/{quote(name, safe='')}"


def _when(stamp: object) -> str:
    """In this machine's zone, which is the reader's."""
    seconds = clock.epoch(stamp)
    if seconds is None or seconds < 0:
        return str(stamp or "")
    return time.strftime("%d %b %Y, %H:%M", time.localtime(seconds)).lstrip("0")


def _lasted(entry: dict[str, Any]) -> str:
    began, ended = clock.epoch(entry.get("entered")), clock.epoch(entry.get("exited"))
    seconds = ended - began if began is not None and ended is not None else 0
    return prose.duration(seconds) if seconds >= 60 else ""


def _with_code(text: str) -> Markup:
    """gatework's messages put commands in backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _check(line: Line) -> dict[str, Any]:
    """A gate's line in the shape that a closing record has."""
    found = line.found
    return line.to_json() | {"by": found.by, "running": found.running, "warns": found.warns}


def _places_once(
    lines: Iterable[dict[str, Any]], folder: str, above: Iterable[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    """Several gates may name the same lines of the item's files. Only the first lists them."""

    def places(line: dict[str, Any]) -> set[str]:
        return {text for text in line["details"] if folder and text.startswith(folder)}

    listed = {text for line in above for text in places(line)}
    for line in lines:
        # A gate may add a remark of its own to a place, after two spaces.
        known = listed | {text.rpartition("  ")[0] for text in listed}
        again = {t for t in places(line) if t in known or t.rpartition("  ")[0] in listed}
        listed |= places(line)
        fresh = [text for text in line["details"] if text not in again]
        yield line | {"details": fresh, "repeats": len(again)}


class _Compiled(FileSystemBytecodeCache):
    """Compiled templates, kept for the next start in a temporary folder that only this user has."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):  # A full disk is no reason to refuse a page.
            super().dump_bytecode(bucket)


def _compiled() -> _Compiled | None:
    try:
        return _Compiled(pattern=f"gatework-{__version__}-%s.cache")
    except (RuntimeError, OSError):  # There is no such folder to be had.
        return None


_TEMPLATES = Environment(
    bytecode_cache=_compiled(),
    loader=FileSystemLoader(
        [Path(__file__).with_name("templates"), *Path(shipped.FEATURES).glob("*/templates")]
    ),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "address": item_address,
    "when": _when,
    "lasted": _lasted,
    "duration": prose.duration,
    "check": _check,
    "places_once": _places_once,
    "as_worked": states.as_worked,
    "remarks": states.remarks,
    "review_remark": states.remark_on_review,
    "capital": lambda text: text[:1].upper() + text[1:],
    "sentence": lambda text: f"{text}." if text[-1:].isalnum() else text,
    "words": lambda name: str(name).replace("_", " ").capitalize(),
    "code": _with_code,
    "query": lambda values: "/?" + urlencode({key: v for key, v in values.items() if v}),
}
_TEMPLATES.tests |= {"out_of_reach": states.is_out_of_reach, "signed_off": states.is_signed_off}


def compile_all() -> None:
    """So that no later page waits for it. An item's page is the likeliest to come next."""
    for name in ("item.html", "request.html", "review.html", *_TEMPLATES.list_templates()):
        _TEMPLATES.get_template(name)


def macro(template: str, name: str, *arguments: object) -> Markup:
    """The HTML of one macro, for a feature to put on a page of the core."""
    return Markup(getattr(_TEMPLATES.get_template(f"{template}.html").module, name)(*arguments))


def render(template: str, values: dict[str, Any]) -> str:
    return prose.printable(_TEMPLATES.get_template(f"{template}.html").render(values))
