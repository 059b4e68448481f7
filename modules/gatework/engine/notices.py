"""A line each on what `status` and a new session should know beyond the items in progress."""

from __future__ import annotations

from gatework.config.project import Project
from gatework.support import prose
from gatework.work import index
from gatework.work.index import Row


def of(project: Project, rows: list[Row]) -> list[str]:
    runs = [(row, row.run) for row in index.runs(project) if row.run]
    lines = []
    if going := [
        f"{row.id} ({run['cycle']})" for row, run in runs if not (row.is_closed or run["parent"])
    ]:
        lines.append(f"Unfinished runs, for `gatework advance`: {prose.some(going, 3)}.")
    if broken := [row.path for row in rows if row.is_broken]:
        lines.append(f"Unreadable: {prose.some(broken, 3)} (`gatework list` says why).")
    return lines
