"""The general checks and rules that gatework ships."""

from gatework.checks import (
    Plugin,
    anti_pattern,
    approvals,
    commands,
    files,
    items,
    repository,
    review,
    runs,
)
from gatework.config.registry import ANSWER, APPROVAL, RUN

PLUGIN = Plugin(
    checks=[
        anti_pattern.anti_pattern_check,
        approvals.approval,
        approvals.answered,
        approvals.answer_is,
        commands.command,
        commands.tests,
        commands.proofs,
        repository.changed,
        files.file_exists,
        files.file_filled,
        files.file_contains,
        files.section_filled,
        files.field,
        items.has_deliverables,
        items.deliverables_checked,
        items.no_remaining_work,
        items.blockers_closed,
        items.observed,
        runs.nested_run,
        runs.outcome_is,
    ],
    answer_rules=[review.complete_verdict],
    closing_rules=[
        anti_pattern.gate_config_unchanged,
        repository.no_merge_conflicts,
        repository.kept_in_git,
    ],
    waits_for={approvals.approval: APPROVAL, approvals.answered: ANSWER, runs.nested_run: RUN},
    needs_no_item=[commands.command, commands.tests, repository.changed],
)
