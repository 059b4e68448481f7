"""`gatework config`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.config import load, skills
from gatework.engine.catalog import discover
from gatework.engine.opening import root_of
from gatework.support import layout, prose


@common.command("check")
def check() -> Output:
    """Report every problem in the config and the skills, with file and line."""
    root = root_of()
    config, problems = load.validate(root, layout.config_folder(str(root)), discover())
    problems += skills.problems(root)
    values = {"problems": [problem._asdict() for problem in problems]}
    if problems:
        lines = [f"The config has {prose.count(len(problems), 'problem')}:", *map(str, problems)]
        return Output(values, lines, exit_code=2, error="bad-config")
    counts = f"{prose.count(len(config.cycles), 'cycle')}, {prose.count(len(config.gates), 'gate')}"
    return Output(values, [f"The config is sound: {counts}."])


main = click.Group("config", [check], help="Check the YAML files.")
