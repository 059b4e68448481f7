"""The board's button that makes a checkpoint."""

from gatework.board import runs_page
from gatework.board.site import Insert, Notice, Visit
from gatework.config.project import Project


def start_button(project: Project) -> Insert:
    title = "Save where the work stands, and commit that record"
    return runs_page.start_button("/runs/checkpoints", "Make a checkpoint", title)


def start(call: Visit) -> Notice:
    return runs_page.start(call, "checkpoint", {})
