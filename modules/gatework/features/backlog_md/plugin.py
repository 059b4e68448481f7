"""What this feature adds to gatework."""

from gatework.config.registry import Plugin

PLUGIN = Plugin(
    commands={"backlog": "commands:backlog_group", "import backlog": "commands:from_backlog"},
    help_section="Optional: the product workflow",
)
