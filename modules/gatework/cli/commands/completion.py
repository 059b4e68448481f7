"""`gatework completion`."""

from __future__ import annotations

import click
from click.shell_completion import get_completion_class

from gatework.cli import common
from gatework.cli.output import Output


@common.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def main(shell: str) -> Output:
    """Print the script for shell completion.

    \b
    eval "$(gatework completion bash)"
    """
    root, completion = click.get_current_context().find_root(), get_completion_class(shell)
    assert completion
    script = completion(root.command, {}, "gatework", "_GATEWORK_COMPLETE").source()
    return Output({"script": script}, [script])
