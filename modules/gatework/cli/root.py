"""Finds the command, and is the one place where errors become exit codes."""

from __future__ import annotations

import io
import os
import sys
from importlib import import_module

import click

import gatework
from gatework.cli import output
from gatework.support.errors import GateworkError, did_you_mean, explained

_COMMANDS = os.path.join(os.path.dirname(__file__), "commands")
_SECTIONS = {
    "Items": "new edit list ready show status tick reword descope renumber",
    "Cycles and closing": "start advance back pause check close-work sign-off abandon reopen",
    "Requests": "requests respond approve reject",
    "Runs and documents": "run runs doc elaborate",
    "Product": "record superseded diff coverage handoff feedback search import backlog",
    "Watching": "board watch graph statusline audit",
}


class Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        files = (name for name in os.listdir(_COMMANDS) if name.endswith(".py") and name[0] != "_")
        return sorted(name.removesuffix(".py").rstrip("_").replace("_", "-") for name in files)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (names := self.list_commands(ctx)):
            if ctx.resilient_parsing:
                return None
            ctx.fail(f"No such command '{cmd_name}'{did_you_mean(cmd_name, names) or '.'}")
        module = cmd_name.replace("-", "_") + "_" * (cmd_name == "import")
        found: click.Command = import_module(f"gatework.cli.commands.{module}").main
        return found

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = self.list_commands(ctx)
        for title, names in [*_SECTIONS.items(), ("Setting up", " ".join(left))]:
            rows = []
            for name in names.split():
                if name in left and (found := self.get_command(ctx, name)) and not found.hidden:
                    left.remove(name)
                    rows.append((name, found.get_short_help_str(formatter.width - 18)))
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(gatework.__version__, prog_name="gatework")
def root() -> None:
    """Work items in git that close only when their gates pass.

    Every command takes --json. Exit codes: 0 done; 1 refused, or findings; 2 bad usage, config or
    file; 3 waiting for an answer or a slow gate.
    """


def _as_ours(error: Exception) -> GateworkError:
    if isinstance(error, click.ClickException):
        ctx = getattr(error, "ctx", None)
        path = ctx.command_path if ctx else "gatework"
        if getattr(error, "option_name", None) == "--json":
            return GateworkError("usage", "--json goes after the command's name.", f"{path} --help")
        return GateworkError("usage", error.format_message(), f"{path} --help")
    return explained(error)


def run() -> int:
    """Run the command in `sys.argv`, and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        code = root.main(prog_name="gatework", standalone_mode=False, windows_expand_args=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        code = 2
    except click.Abort:
        code = 130
    except Exception as error:
        code = output.fail(_as_ours(error), as_json="--json" in sys.argv)
    return int(code or 0)
