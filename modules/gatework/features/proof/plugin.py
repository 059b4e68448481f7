"""What this feature adds to gatework."""

from gatework.config.registry import Plugin

PLUGIN = Plugin(
    checks=["checks:proof"],
    review_facts=["checks:proof_facts"],
    needs_no_item=["checks:proof"],
    commands={
        "prove": "commands:prove",
        "explain": "commands:explain",
        "report": "commands:report_items",
    },
    help_section="Checks",
    actions={"/items/{name}/prove": "pages:run"},
    extends={
        "mcp step explain": "commands:explain_over_mcp",
        "board review": "pages:panel",
        "board concerns": "pages:concerns",
        "closing record": "records:for_closing_record",
    },
)
