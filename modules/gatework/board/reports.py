"""A product run's report, made again from its answers.

The run also leaves it as a document, but outside the work folder, where the board does not read.
"""

from __future__ import annotations

from gatework.checks import Mode
from gatework.effects.product_documents import write_report
from gatework.engine import gates
from gatework.product import progress
from gatework.work import sessions
from gatework.work.item import Item


def of(run: Item) -> str | None:
    """Markdown; None for an item, or a run of another cycle."""
    cycle = run.meta.get("cycle")
    if not run.is_run or cycle not in progress.CYCLES:
        return None
    name = progress.REPORT if cycle == progress.DISCOVERY else f"{cycle}_report"
    # An effect only describes a change; the writer never sees this one.
    change = write_report(gates.context(run, sessions.PERSON, Mode.LOOK), name=name)
    return next(iter(change.files.values()))
