"""What this feature adds to gatework."""

from gatework.checks import Plugin
from gatework.features.proof import checks, session

PLUGIN = Plugin(
    checks=[checks.proof],
    closing_gates=[checks.proof_when_on],
    review_facts=[checks.proof_facts],
    stop_checks=[session.changed_tests],
)
