"""Printing a command's result, as text or as one JSON object."""

from __future__ import annotations

import contextlib
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gatework.support import prose
from gatework.support.errors import GateworkError

if TYPE_CHECKING:
    from gatework.service.results import Step
    from gatework.work.sessions import Caller

_COLOURS = {"✓": "32", "✗": "31", "·": "33", "!": "33"}


class Output(NamedTuple):
    json: dict[str, Any]
    lines: Iterable[str] = ()  # read only for text, so a generator costs --json nothing
    next: str | None = None
    exit_code: int = 0
    error: str = "refused"  # the code of a failure; its message is the first line


def use_utf8() -> None:
    """And LF, on Windows too: bash takes a CR for part of the script, path or ID that it reads."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")


def _coloured(line: str) -> str:
    if line[:2] == "  " and line[2:3] in _COLOURS and line[3:4] == " ":
        return f"  \033[{_COLOURS[line[2]]}m{line[2]}\033[0m{line[3:]}"
    return line


def render(result: Output, *, as_json: bool) -> str:
    if as_json:
        values = {"version": 1} | result.json | ({"next": result.next} if result.next else {})
        if result.exit_code in (1, 2):
            message = next(iter(result.lines), "")
            fix = result.next or "See the details in this object."
            values["error"] = {"code": result.error, "message": message, "fix": fix}
        return json.dumps(values, check_circular=False)
    lines = [prose.printable(line) for line in result.lines]
    if is_terminal() and sys.platform != "win32" and not os.environ.get("NO_COLOR"):
        lines = [_coloured(line) for line in lines]
    if result.next:
        lines.append(f"Next: {result.next}")
    return "\n".join(lines)


def emit(result: Output, *, as_json: bool) -> int:
    if text := render(result, as_json=as_json):
        print(text)
    return result.exit_code


def fail(error: GateworkError, *, as_json: bool) -> int:
    if as_json:
        said = {"code": error.code, "message": error.message, "fix": error.fix}
        problems = {"problems": [p._asdict() for p in error.problems]} if error.problems else {}
        print(json.dumps({"version": 1, "error": said} | problems))
    else:
        print(prose.printable(f"{error.message}\n{error.advice}"), file=sys.stderr)
    return error.exit_code


def warn(message: str) -> None:
    print(prose.printable(message), file=sys.stderr)


def is_terminal() -> bool:
    return sys.stdout.isatty()


def of_step(step: Step, caller: Caller) -> Output:
    from gatework.service.wording import step_lines

    return Output(step.to_json(), step_lines(step, caller), step.next, step.exit_code)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Aligned columns. The last is not padded, so a long title costs the other rows nothing."""
    body = [[prose.one_line(cell) for cell in row] for row in rows]
    if body:
        widths = [max(map(len, column)) for column in zip(header, *body, strict=True)][:-1]
        for row in [header, *body]:
            yield "  ".join([*map(str.ljust, row, widths), row[-1]]).rstrip()


@contextlib.contextmanager
def busy(what: str) -> Iterator[None]:
    """A spinner, on a terminal only: rich takes longer to import than most commands take."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(f"Running {what}")):
        yield


def progress(
    things: list[str], description: str = "Reading items", least: int = 500
) -> Iterable[str]:
    """`things`, with a progress bar if they are many and someone is watching."""
    if len(things) < least or not sys.stderr.isatty():
        return things
    from rich.console import Console
    from rich.progress import track

    return track(things, description, console=Console(stderr=True), transient=True)
