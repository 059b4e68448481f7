"""What this feature adds to gatework."""

from gatework.config.registry import ANSWER, Plugin

PLUGIN = Plugin(
    checks=["checks:checkpoint_written"],
    effects=[
        "effects:commit_checkpoint",
        "effects:scaffold_checkpoint",
        "effects:fill_checkpoint",
        "effects:capture_checkpoint",
    ],
    answer_rules=["checks:no_field_left_blank"],
    notices=["checks:latest_checkpoint"],
    waits_for={"checks:checkpoint_written": ANSWER},
    actions={"/runs/checkpoints": "pages:start"},
    extends={"board runs": "pages:start_button"},
)
