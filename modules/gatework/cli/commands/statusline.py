"""`gatework statusline`."""

from __future__ import annotations

import json
from typing import Any

import click

from gatework.agents.claude import read_status_line
from gatework.cli import common
from gatework.cli.output import Output
from gatework.config.project import Project
from gatework.service import queries
from gatework.service.opening import open_project
from gatework.support import layout, prose
from gatework.support.errors import BadFile
from gatework.work import claims, index, sessions
from gatework.work.index import Row


def _payload() -> dict[str, Any]:
    try:
        payload = json.loads(common.read_input("-"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise BadFile("standard input", 1, "not the JSON object that Claude Code sends")
    return payload


def _save(project: Project, session: str, used: int | None) -> None:
    """For the hooks, whose payloads lack it. It must not make a session seem seen by them."""
    if sessions.is_known(project, session) and sessions.state_of(project, session).context != used:
        with sessions.editing(project, session) as state:
            state.context = used


def _item(project: Project, session: str) -> Row | None:
    """The session's item; outside a session, the one in progress that moved last."""
    if session:
        return next(map(index.summarise, claims.held(project, session)), None)
    going = (row for row in index.items(project) if row.phase)
    return max(going, key=lambda row: (row.moved or 0, row.order), default=None)


@common.command("statusline")
@click.argument("source", metavar="[-]", required=False, type=click.Choice(["-"]))
def statusline(source: str | None) -> Output:
    """Print the item and phase, for Claude Code's status line.

    With `-` it reads the status line's JSON on standard input, shows that session's item and how
    much of its context is used, and keeps that figure for the checkpoint reminder.
    """
    payload = _payload() if source else {}
    folder, session, used = read_status_line(payload)
    values: dict[str, Any] = {"item": None, "context_percent": used}
    if source and layout.find_root(folder) is None:  # A user's status line runs in any project.
        return Output(values)
    project = open_project(folder)
    if session:
        _save(project, session, used)
    parts = ["no item"]
    if row := _item(project, session):
        values["item"] = next(queries.summaries(project, [row], []))
        where = f"{row.cycle}/{row.phase}" if row.phase else row.node
        parts = [f"{row.id} {where} {row.done}/{row.total}", prose.clip(row.title, 50)]
    if used is not None:
        is_due = 0 < project.config.thresholds.context_percent <= used
        parts.append(f"context {used}%, checkpoint due" if is_due else f"context {used}%")
    return Output(values, [prose.one_line(" · ".join(parts))])
