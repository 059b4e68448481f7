"""What `doctor` finds wrong with git itself, with the merge driver and with the team's remote."""

from __future__ import annotations

from collections.abc import Iterator

from gatework.config.project import Project
from gatework.git.command import Git
from gatework.git.remote import Unreachable
from gatework.install import merge_driver
from gatework.support.errors import GateworkError
from gatework.teams import reservations


def find(project: Project) -> Iterator[GateworkError]:
    git = Git(project.root)
    if git.ask("config", "--local", "--get", merge_driver.KEY) in merge_driver.EARLIER:
        yield GateworkError(
            "old-merge-driver",
            "This clone's merge driver hides the other side's edits if git cannot find gatework.",
            "gatework upgrade",
        )
    if cause := git.too_old():
        yield GateworkError("old-git", f"{cause}.", "Upgrade git.")
    elif project.config.settings.team.reserve:
        try:
            reservations.try_out(project)
        except Unreachable as failure:
            message = f"{failure}: IDs and claims hold in this clone only."
            yield GateworkError("cannot-reserve", message, failure.fix)
