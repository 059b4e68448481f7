"""`gatework renumber`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.support import prose
from gatework.work import sessions


@common.command("renumber")
@click.argument("name", metavar="ID|PATH")
def main(name: str) -> Output:
    """Give an item a new ID, and mend every link to it.

    Where two items have one ID, give the path of the WORK.md, or the folder, that is to change.
    """
    from gatework.work import renumbering, team_claims

    project = open_project()
    before = renumbering.named(project, name)
    item, mended, unsure = renumbering.renumber(before, sessions.caller(project))
    lines = [f"{before.id} is now {item.id}: {item.path}"]
    if mended:
        lines.append(f"Mended {prose.some(mended)}")
    if unsure:
        lines.append(f"Could not tell whether these mean {item.id}; they are unchanged:")
        lines += (f"  {place}" for place in unsure)
    if project.config.settings["team"]["reserve"] and item.entry.get("cycle"):
        lines += team_claims.rename(project, before.id, item.id)
    values = {"id": item.id, "was": before.id, "path": item.path}
    return Output(values | {"mended": mended, "unsure": unsure}, lines, "gatework audit")
