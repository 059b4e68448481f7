"""`gatework watch`."""

from __future__ import annotations

import contextlib
import signal
import sys

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine.opening import root_of


@common.command("watch")
def main() -> Output:
    """Show a live board here, and advance items as you edit.

    Piped, it prints a line for each change; with --json, an object on each line. Ctrl-C ends it.
    """
    from gatework.board import terminal

    ctx = click.get_current_context()
    frames = terminal.follow(root_of(), output.progress)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the screen is put back.
    with contextlib.suppress(KeyboardInterrupt):
        if output.is_terminal() and not ctx.params["as_json"]:
            terminal.draw(frames)
        for event in (event for frame in frames for event in frame.events):
            line = f"{event['at']}  {event['message']}"
            output.emit(Output(event, [line]), as_json=ctx.params["as_json"])
            sys.stdout.flush()
    ctx.exit()
