"""What this feature adds to gatework."""

from gatework.config.registry import Plugin

PLUGIN = Plugin(
    drivers=["branches:loop"],
    commands={"loop": "commands:loop"},
    help_section="Unattended work",
    extends={"upgrade": "worktree:move_misplaced"},
)
