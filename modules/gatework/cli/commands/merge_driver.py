"""`gatework merge-driver`, which git runs."""

from __future__ import annotations

from pathlib import Path

import click

from gatework.cli import common
from gatework.cli.output import Output

_VERSION = click.Path(exists=True, dir_okay=False, path_type=Path)


@common.command("merge-driver", hidden=True)
@click.argument("base", type=_VERSION)
@click.argument("ours", type=_VERSION)
@click.argument("theirs", type=_VERSION)
@click.argument("path")
def main(base: Path, ours: Path, theirs: Path, path: str) -> Output:
    """Merge two versions of a WORK.md or its ledger into OURS."""
    from gatework.work import merging

    if merging.drive(base, ours, theirs, path):
        return Output({"path": path, "clean": True})
    lines = [f"{path}: the two sides conflict."]
    if not base.stat().st_size and Path(path).name == "WORK.md":
        lines.append(
            "Both sides created it. If they are two items, abort the merge, run "
            f"`gatework renumber {Path(path).parent.name}`, commit, and merge (not rebase) again."
        )
    return Output({"path": path, "clean": False}, lines, exit_code=1, error="conflict")
