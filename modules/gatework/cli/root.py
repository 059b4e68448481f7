"""Finds the command, and is the one place where errors become exit codes."""

import sys
from collections.abc import Iterable, Iterator
from importlib import import_module

import click

import gatework
from gatework.cli import output
from gatework.config import registry
from gatework.support.errors import GateworkError, did_you_mean, explained

# By module. Only the module of the command that is run is imported.
_MODULES = {
    "listing": "list ready status",
    "editing": "new edit tick untick reword descope defer note",
    "stepping": "start advance back pause close-work abandon reopen run",
    "checking": "check quarantine",
    "answering": "requests respond approve reject sign-off",
    "show": "show runs",
    "teams": "audit renumber merge-driver",
    "watching": "board watch graph statusline",
    "setup": "init upgrade uninstall doctor config demo completion mcp",
}
_OTHER_NAMES = {"close": "close-work"}
_MODULE_OF = {
    name: f"gatework.cli.{module}" for module, names in _MODULES.items() for name in names.split()
}
# The main path comes first. A feature adds to one of these, or gets a section after them.
_SECTIONS = {
    "Checks": "check quarantine",
    "Items": "new list ready show status edit tick note close-work sign-off",
    "Cycles": "start advance back pause graph requests approve reject respond",
    "The loop": "",
    "Setting up": "init doctor config demo upgrade uninstall completion mcp",
    "Looking after items": "untick reword descope defer abandon reopen renumber audit",
    "Watching": "board watch statusline",
    "Optional: runs and documents": "run runs",
}


def _of_features() -> dict[str, tuple[str, str]]:
    """By the command's name: its place, and the package that this is in."""
    plugins = registry.features().items()
    return {n: (place, package) for package, one in plugins for n, place in one.commands.items()}


def _of_the_core(name: str) -> click.Command:
    defined = vars(import_module(_MODULE_OF[name])).values()
    commands = [one for one in defined if isinstance(one, click.Command)]
    groups = (one for one in commands if isinstance(one, click.Group))
    nested = [inner for group in groups for inner in group.commands.values()]
    return next(one for one in commands if one.name == name and one not in nested)


def sections() -> dict[str, list[str]]:
    """The commands' names under each heading of `--help`."""
    found = {title: names.split() for title, names in _SECTIONS.items()}
    for plugin in registry.features().values():
        own = [name for name in plugin.commands if " " not in name]
        found.setdefault(plugin.help_section, []).extend(own)
    return {title: names for title, names in found.items() if names}


def commands_in(
    group: click.Group, names: Iterable[str] | None = None
) -> Iterator[tuple[str, click.Command]]:
    """Each command, or each that is named, by its whole name. A group gives those inside it."""
    ctx = click.Context(group)
    for name in group.list_commands(ctx) if names is None else names:
        command = group.get_command(ctx, name)
        if isinstance(command, click.Group):
            yield from ((f"{name} {inner}", found) for inner, found in commands_in(command))
        elif command:
            yield name, command


class Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name for name in (*_MODULE_OF, *_of_features()) if " " not in name)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        cmd_name = _OTHER_NAMES.get(cmd_name, cmd_name)
        if cmd_name in _MODULE_OF:
            return _of_the_core(cmd_name)
        if cmd_name not in (known := self.list_commands(ctx)):
            if ctx.resilient_parsing:
                return None
            ctx.fail(f"No such command '{cmd_name}'{did_you_mean(cmd_name, known) or '.'}")
        command: click.Command = registry.load(*(others := _of_features())[cmd_name])
        for name, place in others.items():
            if name.startswith(f"{cmd_name} ") and isinstance(command, click.Group):
                command.add_command(registry.load(*place))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in sections().items():
            found = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(str(one.name), one.get_short_help_str(200)) for one in found])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(gatework.__version__, prog_name="gatework")
def root() -> None:
    """Hold coding agents to your checks, and keep their work in git.

    Begin with `gatework init`. The main path is the first four sections: checks, items, cycles and
    the loop.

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
    output.use_utf8()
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
