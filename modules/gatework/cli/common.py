"""What the commands share: --json, the ID argument, and opening the project."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from gatework.cli import output
from gatework.cli.output import Output
from gatework.service.opening import open_project
from gatework.support import files
from gatework.support.errors import BadFile, GateworkError
from gatework.work import index, sessions, store

if TYPE_CHECKING:
    from gatework.config.project import Project
    from gatework.evidence.requests import Request
    from gatework.work.item import Item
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


def wants_json() -> bool:
    return bool(click.get_current_context().params["as_json"])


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
    from gatework.evidence import requests

    return [request.id for request in requests.all_waiting(project)]


def _words(ctx: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    from gatework.work.drafts import required

    return value if value is None or ctx.resilient_parsing else required(value, "reason")


open_ids = completing(_open_ids)
item_id = click.argument("name", metavar="ID", shell_complete=open_ids)
request_id = click.argument("name", metavar="REQUEST", shell_complete=completing(_request_ids))
reason = click.option("--reason", required=True, metavar="TEXT", callback=_words, help="Why.")
cycle_names = completing(lambda project: list(project.config.cycles))


def caller_of(project: Project, *, warn: bool) -> Caller:
    caller = sessions.caller(project)
    if caller.unseen and warn:
        output.warn(
            "This is an agent's shell, but gatework's hooks have not seen the session: its review "
            "must come from reviewer_command or a person. `gatework doctor` checks the hooks."
        )
    return caller


def find(name: str) -> tuple[Item, Caller]:
    """The item with that ID in the project here, and who is asking."""
    project = open_project()
    return store.find(project, name), sessions.caller(project)


def find_work(name: str) -> tuple[Item, Caller]:
    """For a command about an item's code, which may be held elsewhere."""
    from gatework.service import answers

    item, caller = find(name)
    return answers.at_its_work(item), caller


def step(name: str, kind: str, **details: Any) -> Output:
    """Send the writer an event about the item with that ID."""
    return step_on(*find(name), kind, **details)


def step_on(item: Item, caller: Caller, kind: str, **details: Any) -> Output:
    from gatework.engine.moves import Event
    from gatework.service import steps

    return output.of_step(
        steps.take(item, Event(kind, caller, busy=output.busy, **details)), caller
    )


def answered(request: Request, item: Item, verb: str) -> Output:
    from gatework.service.answers import command_after_answer

    values = {"id": request.id, "item": item.id}
    return Output(
        values,
        [f"{verb} {request.id}, for {item.id}."],
        command_after_answer(request, item, sessions.caller(item.project)),
    )


def read_input(path: str) -> str:
    """A file's text, or with `-` standard input: the only way in which gatework ever reads it."""
    if path != "-":
        return files.read_text(path, path).removeprefix(files.BOM)
    data = sys.stdin.buffer.read(files.MAX_BYTES + 1)
    if len(data) > files.MAX_BYTES:
        raise BadFile("standard input", 1, "larger than the limit of 1 MiB")
    return data.decode("utf-8-sig", "replace")
