"""`gatework mcp`."""

from __future__ import annotations

from importlib.util import find_spec

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.support.errors import missing_extra


@common.command("mcp")
def main() -> Output:
    """Serve gatework's tools to an agent, by MCP over stdio.

    The agent's client starts this in the project, and speaks to it on standard input.

    \b
    claude mcp add --scope project gatework -- gatework mcp
    """
    if not (find_spec("mcp") and find_spec("mcp_types")):  # The second came with version 2.
        raise missing_extra("mcp")
    from gatework.mcp.server import serve

    serve()
    raise click.exceptions.Exit  # Standard output is the protocol's: print nothing more on it.
