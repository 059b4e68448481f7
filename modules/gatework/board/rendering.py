"""The templates, with every value escaped, and the filters that they use."""

from __future__ import annotations

import re
import time
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from gatework.engine.gates import Line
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
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return prose.count(int(seconds // length), unit)
    return ""


def _with_code(text: str) -> Markup:
    """gatework's messages put commands in backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _check(line: Line) -> dict[str, Any]:
    """A gate's line in the shape that a closing record has."""
    return line.to_json() | {"by": line.found.by}


_TEMPLATES = Environment(
    loader=PackageLoader("gatework.board"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "address": item_address,
    "when": _when,
    "lasted": _lasted,
    "check": _check,
    "words": lambda name: str(name).replace("_", " ").capitalize(),
    "code": _with_code,
    "query": lambda values: "/?" + urlencode({key: v for key, v in values.items() if v}),
}


def render(template: str, values: dict[str, Any]) -> str:
    return prose.printable(_TEMPLATES.get_template(f"{template}.html").render(values))
