"""`gatework statusline`."""

from __future__ import annotations

import json
from typing import Any

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.config.project import Project
from gatework.engine.opening import open_project
from gatework.hooks import context_use
from gatework.hooks.concern import text_at
from gatework.support import layout, prose
from gatework.support.errors import BadFile
from gatework.work import claims, index, sessions, views
from gatework.work.index import Row


def _payload() -> dict[str, Any]:
    try:
        payload = json.loads(common.read_input("-"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise BadFile("standard input", 1, "not the JSON object that Claude Code sends")
    return payload


def _used(payload: dict[str, Any]) -> int | None:
    window = payload.get("context_window")
    figure = window.get("used_percentage") if isinstance(window, dict) else None
    return int(figure) if isinstance(figure, int | float) and 0 <= figure <= 100 else None


def _save(project: Project, session: str, used: int | None) -> None:
    """For the hooks, whose payloads lack it. It must not make a session seem seen by them."""
    state = sessions.read(project, session)
    if state is not None and state.get(context_use.KEY) != used:
        with sessions.editing(project, session) as state:
            state[context_use.KEY] = used


def _item(project: Project, session: str) -> Row | None:
    """The session's item; outside a session, the one in progress that moved last."""
    if session:
        return next(map(index.summarise, claims.held(project, session)), None)
    going = (row for row in index.items(project) if row.phase)
    return max(going, key=lambda row: (row.moved or 0, row.order), default=None)


@common.command("statusline")
@click.argument("source", metavar="[-]", required=False, type=click.Choice(["-"]))
def main(source: str | None) -> Output:
    """Print the item and phase, for Claude Code's status line.

    With `-` it reads the status line's JSON on standard input, shows that session's item and how
    much of its context is used, and keeps that figure for the checkpoint reminder.
    """
    payload = _payload() if source else {}
    folder = text_at(payload, "workspace", "current_dir") or text_at(payload, "cwd") or "."
    session, used = text_at(payload, "session_id"), _used(payload)
    values: dict[str, Any] = {"item": None, "context_percent": used}
    if source and layout.find_root(folder) is None:  # A user's status line runs in any project.
        return Output(values)
    project = open_project(folder)
    if session:
        _save(project, session, used)
    parts = ["no item"]
    if row := _item(project, session):
        values["item"] = next(views.summaries(project, [row], []))
        where = f"{row.cycle}/{row.phase}" if row.phase else row.node
        parts = [f"{row.id} {where} {row.done}/{row.total}", prose.clip(row.title, 50)]
    if used is not None:
        is_due = 0 < project.config.thresholds["context_percent"] <= used
        parts.append(f"context {used}%" + ", checkpoint due" * is_due)
    return Output(values, [prose.one_line(" · ".join(parts))])
