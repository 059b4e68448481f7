"""What this feature adds to gatework."""

from gatework.config.registry import Plugin

PLUGIN = Plugin(
    drivers=["holds:loop"],
    commands={"loop": "commands:loop"},
    help_section="The loop",
    extends={"upgrade": "worktree:move_misplaced", "closing record": "record:for_closing_record"},
)
