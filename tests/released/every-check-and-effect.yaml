# Every check, effect, answer rule and context provider of 0.1.0. Each that has options is here
# with all of them, and with only those that it needed. It is for `config check`, and never runs.
version: 1

gates:
  our_question:
    check: answered
    prompt: "Go?"
    schema:
      type: object
      properties: {go: {type: boolean}, reason: {type: string}}
    kind: question
    who: person
    rule: no_field_left_blank
    on_approve: {go: true}
    on_reject: {go: false}
    context:
      - run_inputs
      - earlier_answers
      - goal
      - scope_in_force
      - mvp_scope
      - validation_summary
      - risks
      - capabilities
      - decisions
      - entities
      - diff
      - open_feedback
      - existing_stories
      - observations
  our_run: {check: nested_run, cycle: our-effects, inputs: {tag: v1}, outcome: [completed]}

  our_item_checks:
    all:
      - {check: anti_pattern_check}
      - {check: blockers_closed}
      - {check: command, run: "true"}
      - {check: command, run: "true", timeout: 1.5, paths: [src], cache: false}
      - {check: deliverables_checked}
      - {check: field, key: owner}
      - {check: field, key: labels, matches: urgent}
      - {check: field, key: labels, matches: [urgent, "ui-*"]}
      - {check: file_contains, path: notes.md, pattern: "^Yes"}
      - {check: file_exists, path: notes.md}
      - {check: file_filled, path: notes.md}
      - {check: has_deliverables}
      - {check: no_remaining_work}
      - {check: observed}
      - {check: proofs}
      - {check: section_filled, section: Risks}
      - {check: section_filled, section: Risks, path: notes.md}
      - {check: tests}
      - {check: tests, timeout: 60, paths: [src], skip_unchanged: "INV-*"}
      - {any: [{not: our_run}], when: our_run, blocking: false, message: Not yet}

  our_run_checks:
    all:
      - {check: answer_is, to: our_question, field: go, equals: "true"}
      - {check: answer_is, to: our_words, equals: [one, two]}
      - {check: answered, prompt: "Go?", rule: capabilities_fit}
      - {check: answered, prompt: "Go?", rule: complete_verdict}
      - {check: answered, prompt: "Go?", rule: decisions_fit}
      - {check: answered, prompt: "Go?", rule: each_observation_decided}
      - {check: answered, prompt: "Go?", rule: entities_fit}
      - {check: answered, prompt: "Go?", rule: pivots_are_distinct}
      - {check: answered, prompt: "Go?", rule: stories_fit}
      - {check: approval}
      - {check: approval, prompt: "Go?", of: [notes.md]}
      - {check: checkpoint_written, prompt: Write it.}
      - {check: nested_run, cycle: checkpoint}
      - {check: observations_decided, prompt: Decide., schema: {type: object}}
      - {check: observations_found}
      - {check: outcome_is, of: our_run, equals: [completed]}
  our_words: {check: answered, prompt: "Go?"}

  our_document_checks:
    all:
      - {check: document, type: adr, path: docs/a.md}
      - check: document
        type: adr
        path: docs/a.md
        outcome: [stabilized]
        context: [run_inputs]
        inputs: [src]
        title: A store
        brief: Pick one.
      - {check: document_clarified}
      - {check: document_decided}
      - {check: document_decided, equals: [approve]}
      - {check: document_matches, pattern: SQLite}
      - {check: document_matches, pattern: SQLite, section: Decision}
      - {check: document_may_start}
      - {check: document_mended}
      - {check: document_needs, step: clarify}
      - {check: document_reviewed}
      - {check: document_sound}
      - {check: document_written}

  our_product_checks:
    all:
      - {check: architect_has_work}
      - {check: discovery_finished}
      - {check: has_functional_capability}
      - {check: has_mvp_scope}
      - {check: high_risk}
      - {check: not_discovered_yet}
      - {check: only_run_of_its_cycle}
      - {check: pivot_chosen, among: our_question}
      - {check: pivot_taken}
      - {check: product_approval, read: report.md, prompt: "Go?"}

cycles:
  our-effects:
    phases:
      - name: ITEMS
        effects:
          - {effect: add_label, label: ours}
          - archive
          - remember
          - {effect: scaffold, template: PLAN.md, path: plans/PLAN.md}
      - name: CHECKPOINTS
        effects:
          - capture_checkpoint
          - {effect: capture_checkpoint, section: Learned}
          - commit_checkpoint
          - {effect: commit_checkpoint, subject: Save}
          - {effect: fill_checkpoint, answer: our_question}
          - {effect: promote_observations, answer: our_question}
          - scaffold_checkpoint
          - {effect: scaffold_checkpoint, template: CHECKPOINT.md}
          - scan_observations
          - {effect: scan_observations, most: 5}
      - name: DOCUMENTS
        effects: [accept_document, note_inputs, report_refusal, scaffold_document, write_document]
      - name: PRODUCT
        effects:
          - close_settled
          - close_withdrawn
          - freeze_diff
          - publish_architecture
          - publish_capabilities
          - release_stories
          - validate_stories
          - withdraw_stories
          - {effect: write_report, name: report.md}
          - write_up
