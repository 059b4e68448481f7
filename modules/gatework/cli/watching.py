"""Watching the work: the boards, the diagrams and the status line."""

import contextlib
import json
import signal
import sys
from typing import Any

import click

from gatework.agents.claude import read_status_line
from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.config import registry
from gatework.config.project import Project
from gatework.running import activity
from gatework.service import queries
from gatework.service.opening import open_project, root_of
from gatework.support import layout, prose
from gatework.support.errors import BadFile, missing_extra
from gatework.work import claims, index, sessions
from gatework.work.index import Row


@common.command("board")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=7420,
    metavar="N",
    show_default=True,
    help="The port on 127.0.0.1; 0 takes any free one.",
)
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
def serve_board(port: int, no_open: bool) -> Output:
    """Serve a live board and inbox to this machine's browser.

    The address that it prints holds the token that every change needs. Ctrl-C ends it.
    """
    try:
        from gatework.board.server import Server
    except ImportError as error:
        raise missing_extra("board") from error

    ctx = click.get_current_context()
    server = Server(root_of(), port, output.progress)
    caller = server.site.caller
    lines = [f"The board is at {server.url}", "Ctrl-C ends it."]
    if caller.is_agent:
        lines.insert(1, "An agent started it, so it acts as that agent: no approval, no sign-off.")
    values = {"url": server.url, "port": server.port, "acts_as": str(caller)}
    signal.signal(signal.SIGINT, server.handle_exit)  # Ctrl-C may come before it serves.
    output.emit(Output(values, lines), as_json=common.wants_json())
    sys.stdout.flush()
    server.serve_forever(open_browser=not no_open)
    ctx.exit()


@common.command("watch")
def watch() -> Output:
    """Show a live board here, and advance items as you edit.

    Piped, it prints a line for each change; with --json, an object on each line. Ctrl-C ends it.
    """
    from gatework.board import terminal

    ctx = click.get_current_context()
    frames = terminal.follow(root_of(), output.progress)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the screen is put back.
    with contextlib.suppress(KeyboardInterrupt):
        if output.is_terminal() and not common.wants_json():
            terminal.draw(frames)
        for event in (event for frame in frames for event in frame.events):
            line = f"{event['at']}  {event['message']}"
            output.emit(Output(event, [line]), as_json=common.wants_json())
            sys.stdout.flush()
    ctx.exit()


@common.command("graph")
@click.argument("cycle", required=False, shell_complete=common.cycle_names)
@click.option("--items", is_flag=True, help="What blocks each open item.")
@click.option("--all", "everything", is_flag=True, help="What blocks each item, closed ones too.")
@click.option("--product", is_flag=True, help="Capability → decision → story.")
def draw_graph(cycle: str | None, items: bool, everything: bool, product: bool) -> Output:
    """Print a Mermaid diagram of cycles, items or the product.

    By default, the routes between the cycles in the config; with CYCLE, its phases and gates.
    """
    from gatework.board import graph

    if (cycle is not None) + (items or everything) + product > 1:
        message = "Give only one of CYCLE, --items and --product."
        raise click.UsageError(message, click.get_current_context())
    project, problems = open_project(), []
    if product:
        chart, problems = registry.extension("graph --product")(project)
    elif items or everything:
        rows = index.items(project, output.progress)
        chart = graph.dependencies(queries.select(project, rows, queries.Query(everything)), rows)
        problems = [row.problem for row in rows if row.is_broken and row.problem]
    elif cycle is None:
        chart = graph.cycles(project.config)
    else:
        chart = graph.phases(project.config.cycle(cycle))
    if not chart:
        chart.node("", "No capabilities yet" if product else "No item waits for another")
    for problem in problems:  # Standard output stays a diagram.
        output.warn(f"! {problem}")
    values = {"mermaid": str(chart), "problems": [problem._asdict() for problem in problems]}
    return Output(values, str(chart).splitlines())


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
    for run in activity.under_way(project)[:1]:
        parts.append(f"running {prose.clip(run.command, 24)} ({run.progress})")
        values["running"] = run.command
    if used is not None:
        is_due = 0 < project.config.thresholds.context_percent <= used
        parts.append(f"context {used}%, checkpoint due" if is_due else f"context {used}%")
    return Output(values, [prose.one_line(" · ".join(parts))])
