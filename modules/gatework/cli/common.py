"""What the commands share: --json, the ID argument, and opening the project."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from gatework.cli import output
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.support import files
from gatework.support.errors import BadFile, GateworkError
from gatework.work import index, sessions, store

if TYPE_CHECKING:
    from gatework.config.project import Project
    from gatework.work.item import Item
    from gatework.work.requests import Request
    from gatework.work.sessions import Caller

Function = Callable[..., Output]


def command(name: str, **settings: Any) -> Callable[[Function], click.Command]:
    """A command that returns an Output and takes --json."""

    def decorate(function: Function) -> click.Command:
        @functools.wraps(function)
        def run(as_json: bool, **options: Any) -> int:
            return output.emit(function(**options), as_json=as_json)

        made: click.Command = click.command(name, **settings)(run)
        flag = click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object.")
        made.params.append(flag)
        return made

    return decorate


def completing(names: Callable[[Project], list[str]]) -> Callable[..., list[str]]:
    """Shell completion from the project, if there is a sound one here."""

    def complete(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        try:
            return [n for n in names(open_project()) if n.lower().startswith(typed.lower())]
        except (GateworkError, OSError):
            return []

    return complete


def _open_ids(project: Project) -> list[str]:
    return [row.id for row in (*index.items(project), *index.runs(project)) if not row.is_closed]


def _request_ids(project: Project) -> list[str]:
    from gatework.work import requests

    return [request.id for request in requests.all_waiting(project)]


def _words(ctx: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    from gatework.work.create import required

    return value if value is None or ctx.resilient_parsing else required(value, "reason")


item_id = click.argument("name", metavar="ID", shell_complete=completing(_open_ids))
request_id = click.argument("name", metavar="REQUEST", shell_complete=completing(_request_ids))
reason = click.option("--reason", required=True, metavar="TEXT", callback=_words, help="Why.")
cycle_names = completing(lambda project: list(project.config.cycles))


def find(name: str) -> tuple[Item, Caller]:
    """The item with that ID in the project here, and who is asking."""
    project = open_project()
    return store.find(project, name), sessions.caller(project)


def step(name: str, kind: str, **details: Any) -> Output:
    """Send the writer an event about an item."""
    from gatework.engine.moves import Event
    from gatework.hooks import steps

    item, caller = find(name)
    if caller.unseen and kind in ("start", "close"):
        output.warn(
            "This runs inside Claude Code, but gatework's hooks have not seen the session, so it "
            "counts as a person's. `gatework doctor` checks the hooks."
        )
    taken = steps.take(item, Event(kind, caller, busy=output.busy, **details))
    return output.of_step(taken, agent=caller.is_agent)


def answered(request: Request, item: Item, verb: str) -> Output:
    from gatework.engine.answers import picked_up_by

    values = {"id": request.id, "item": item.id}
    return Output(values, [f"{verb} {request.id}, for {item.id}."], picked_up_by(request, item))


def read_input(path: str) -> str:
    """A file's text, or with `-` standard input: the only way in which gatework ever reads it."""
    if path != "-":
        return files.read_text(path, path).removeprefix(files.BOM)
    data = sys.stdin.buffer.read(files.MAX_BYTES + 1)
    if len(data) > files.MAX_BYTES:
        raise BadFile("standard input", 1, "larger than the limit of 1 MiB")
    return data.decode("utf-8-sig", "replace")
