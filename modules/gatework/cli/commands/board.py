"""`gatework board`."""

from __future__ import annotations

import contextlib
import sys

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine.opening import root_of
from gatework.support.errors import missing_extra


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
def main(port: int, no_open: bool) -> Output:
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
    if caller.unseen:
        output.warn(
            "This runs inside Claude Code, but gatework's hooks have not seen the session, so the "
            "board acts as a person. `gatework doctor` checks the hooks."
        )
    lines = [f"The board is at {server.url}", "Ctrl-C ends it."]
    if caller.is_agent:
        lines.insert(1, "An agent started it, so it acts as that agent: no approval, no sign-off.")
    values = {"url": server.url, "port": server.port, "acts_as": str(caller)}
    output.emit(Output(values, lines), as_json=ctx.params["as_json"])
    sys.stdout.flush()
    with contextlib.suppress(KeyboardInterrupt):
        server.serve_forever(open_browser=not no_open)
    ctx.exit()
