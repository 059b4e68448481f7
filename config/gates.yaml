# yaml-language-server: $schema=schemas/gates.schema.json
# Gates, which cycles name. A gate is a check with its options, or combines other gates:
#   all: [a, b]    any: [a, b]    not: a
# Any gate may also have:
#   when: GATE        it applies only if that gate passes
#   blocking: false   a failure is shown, and stops nothing
#   message: TEXT     the headline of a refusal
# A gate here replaces the shipped one of its name; one that is absent keeps its shipped form.
# `gatework config copy` lists more gates and cycles. After an edit, run `gatework config check`.
version: 1

gates:
  # What every change must pass: at Stop, at a close, in the loop, and in `gatework check`.
  checks_pass: {all: [tests_pass, change_proven]}

  # Gates to copy, and to name in checks_pass. Commands run in the project's root, or in `cwd`.
  # style: {check: command, run: "ruff format --check {files}", paths: ["*.py"]}
  # site_tests: {check: tests, run: npm test, cwd: site, when: {check: changed, paths: [site]}}
  # changelog: {check: changed, paths: [CHANGELOG.md], when: {check: changed, paths: [src]}}

  # Gates to copy, and to name in a cycle. They need an item, and paths start in its folder.
  # has_notes: {check: file_exists, path: notes.md}
  # has_risks: {check: section_filled, section: Risks}
  # has_owner: {check: field, key: owner}

  # What "done" means for an item.
  objective_complete:
    all: [deliverables_checked, no_remaining_work, anti_pattern_check]
    message: Cycle objective not met - review remaining work
  deliverables_checked: {check: deliverables_checked}
  no_remaining_work: {check: no_remaining_work}
  anti_pattern_check: {check: anti_pattern_check}   # rules first, then an independent review

  # Closing.
  blockers_closed: {check: blockers_closed}
  tests_pass: {check: tests, timeout: 1800, skip_unchanged: "INV-*"}   # runs test_command
  proofs_pass: {check: proofs}                      # each deliverable's `proof: GATE ARG`
  observed: {check: observed}                       # `required: true` makes an agent say

  # Creating, investigating and planning.
  has_context: {check: section_filled, section: Context}
  has_deliverables: {check: has_deliverables}
  item_ready: {all: [has_context, has_deliverables]}
  has_hypotheses: {check: section_filled, section: Hypotheses}
  findings_written: {check: section_filled, section: Findings}
  investigation_complete:
    all:
      - findings_written
      - {all: [objective_complete], when: is_investigation}
  plan_filled: {check: file_filled, path: plans/PLAN.md}
  plan_approved: {check: approval, of: [plans/PLAN.md], prompt: "Is this plan the right one?"}

  # Routing.
  is_investigation: {check: field, key: id, matches: "INV-*"}
  has_plan: {check: file_exists, path: plans/PLAN.md}
  needs_discovery: {check: field, key: labels, matches: needs-discovery}
