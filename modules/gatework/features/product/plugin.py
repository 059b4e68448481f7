"""What this feature adds to gatework."""

from gatework.checks import Plugin
from gatework.config.catalog import ANSWER, APPROVAL
from gatework.features.product import (
    audit,
    checks,
    context_providers,
    document_effects,
    effects,
    story_rules,
)

PLUGIN = Plugin(
    checks=[
        checks.not_discovered_yet,
        checks.discovery_finished,
        checks.only_run_of_its_cycle,
        checks.has_functional_capability,
        checks.has_mvp_scope,
        checks.architect_has_work,
        checks.high_risk,
        checks.pivot_taken,
        checks.pivot_chosen,
        checks.product_approval,
    ],
    effects=[
        document_effects.write_up,
        document_effects.write_report,
        effects.publish_capabilities,
        effects.freeze_diff,
        effects.validate_stories,
        effects.publish_architecture,
        effects.release_stories,
        effects.close_settled,
        effects.withdraw_stories,
        effects.close_withdrawn,
    ],
    answer_rules=[
        checks.pivots_are_distinct,
        checks.capabilities_fit,
        checks.decisions_fit,
        checks.entities_fit,
        checks.stories_fit,
    ],
    context_providers=[
        context_providers.run_inputs,
        context_providers.earlier_answers,
        context_providers.goal,
        context_providers.scope_in_force,
        context_providers.mvp_scope,
        context_providers.validation_summary,
        context_providers.risks,
        context_providers.capabilities,
        context_providers.decisions,
        context_providers.entities,
        context_providers.diff,
        context_providers.open_feedback,
        context_providers.existing_stories,
    ],
    closing_rules=[story_rules.story_was_approved, story_rules.story_was_current],
    starting_rules=[story_rules.story_approved, story_rules.story_is_current],
    notices=[story_rules.open_feedback],
    audits=[audit.product_findings],
    waits_for={checks.pivot_chosen: ANSWER, checks.product_approval: APPROVAL},
)
