"""What this feature adds to gatework."""

from gatework.config.registry import ANSWER, Plugin

PLUGIN = Plugin(
    checks=["checks:observations_found", "checks:observations_decided"],
    effects=["effects:scan_observations", "effects:promote_observations"],
    answer_rules=["checks:each_observation_decided"],
    context_providers=["checks:observations"],
    notices=["decisions:triage_due"],
    reminders=["decisions:triage_due"],
    waits_for={"checks:observations_decided": ANSWER},
    actions={"/runs/triage": "pages:start"},
    extends={"board runs": "pages:start_button", "board request": "pages:with_captions"},
)
