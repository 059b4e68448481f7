"""What this feature adds to gatework."""

from gatework.config.registry import Plugin

PLUGIN = Plugin(
    commands={"stats": "commands:stats"},
    help_section="Watching",
    pages={"/stats": "pages:page"},
    tabs={"/stats": "Stats"},
    extends={"mcp list stats": "figures:of_project"},
)
