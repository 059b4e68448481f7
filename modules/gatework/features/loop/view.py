"""Showing a run of the loop: a live table on a terminal, and plain lines anywhere else."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, TextIO

from gatework.support import prose

if TYPE_CHECKING:
    from rich.table import Table

    from gatework.features.loop.job import Job
    from gatework.features.loop.running import Watcher


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"


def dollars(cost: float | None) -> str:
    return "" if cost is None else f"${cost:.2f}"


def _stamped(line: str) -> str:
    return f"{time.strftime('%H:%M:%S')}  {prose.one_line(line)}"


def _table(jobs: list[Job]) -> Table:
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, expand=True, show_header=bool(jobs))
    for title in ("ITEM", "ATTEMPT", "TIME", "COST"):
        table.add_column(title, no_wrap=True)
    table.add_column("TITLE", no_wrap=True, ratio=2)
    table.add_column("NOW", no_wrap=True, ratio=3)
    for job in jobs:
        known, report = job.place.record, job.attempts.report
        cells = (
            job.row.id,
            str(len(known.attempts) or ""),
            duration(time.monotonic() - job.began),
            dollars(known.cost),
            job.row.title,
            (report and report.doing) or job.place.doing,
        )
        table.add_row(*(Text(prose.one_line(cell)) for cell in cells))
    return table


@contextlib.contextmanager
def watching(stream: TextIO) -> Iterator[Watcher]:
    """A reader that goes away, as `head` does, must not end the work."""

    def plainly(line: str, jobs: list[Job]) -> None:
        with contextlib.suppress(OSError):
            if line:
                print(_stamped(line), file=stream, flush=True)

    if not stream.isatty():
        yield plainly
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=stream is sys.stderr)
    with Live(console=console, auto_refresh=False, transient=True) as live:

        def redraw(line: str, jobs: list[Job]) -> None:
            with contextlib.suppress(OSError):
                if line:
                    console.print(Text(_stamped(line)), soft_wrap=True)
                live.update(_table(jobs), refresh=True)

        yield redraw
