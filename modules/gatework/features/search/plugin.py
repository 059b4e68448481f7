"""What this feature adds to gatework."""

from gatework.config.registry import Plugin

PLUGIN = Plugin(
    guides=["ranking:related_memories"],
    commands={"search": "commands:search"},
    help_section="Looking after items",
)
