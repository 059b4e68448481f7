"""What this feature adds to gatework."""

from gatework.config.registry import Plugin

PLUGIN = Plugin(
    commands={"import": "commands:import_group"},
    help_section="Looking after items",
    extends={"mcp run import": "commands:over_mcp"},
)
