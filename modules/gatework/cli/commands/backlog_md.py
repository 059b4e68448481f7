"""`gatework backlog`, of the Backlog.md feature."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.service.opening import open_project
from gatework.support import prose


@common.command("relink")
def relink() -> Output:
    """Point dependencies on promoted drafts at their tasks."""
    from gatework.features.backlog_md import backlog
    from gatework.work import journal

    project = open_project()
    with project.lock():
        if changed := backlog.relinked(project):
            journal.commit(project, journal.Batch(dict(changed), {}, {}))
    said = f"Relinked the dependencies of {prose.count(len(changed), 'task')}."
    return Output({"changed": sorted(changed)}, [said])


backlog_group = click.Group(
    "backlog", [relink], help="Mend the stories that are kept in Backlog.md."
)
