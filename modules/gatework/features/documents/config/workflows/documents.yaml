# yaml-language-server: $schema=../schemas/workflow.schema.json
# Document types, and the cycle that takes a document from template to accepted text.
# To add a type, copy one, write its template, and run: gatework config check
#
# A type has:  template, and optionally
#   description  what such a document is for
#   sections     headings that must be there, with text under each
#   qa_gates     gates that the text must pass; a command gets the document's path
#   inputs       files, folders or globs; a change to one makes the document stale
#   starts_from  a context provider of the parent run; its text, if any, replaces the template
#   prompt       what to tell the writer
#   criteria     what the review judges
#   clarify, review, consent   false skips that step
#
# A phase of any cycle can require a document, with a gate such as
#   has_design: {check: document, type: design, path: "docs/design/{{id}}.md", outcome: stabilized}
version: 1

documents:
  adr:
    description: One architecture decision, the options that lost, and what follows from it.
    template: adr.md
    sections: [Context, Options, Decision, Consequences]
    criteria:
      - It makes one decision, and says why it beat real alternatives.
      - The consequences include costs.

  prd:
    description: What a product or feature must do, for whom, and how success is measured.
    template: prd.md
    sections: [Problem, Users, Goals, Non-goals, Requirements, Success metrics]
    qa_gates: [requirements_listed]
    criteria:
      - Each requirement can be tested, and says what rather than how.
      - Each goal has a metric with a target.

  design:
    description: How something will be built, in enough detail to review before the code exists.
    template: design.md
    sections: [Overview, Architecture, Interfaces, Error handling, Testing, Alternatives]
    # inputs: [docs/prd.md]
    criteria:
      - An engineer could build it without asking what was meant.
      - It meets its inputs, and says what happens when each part fails.

cycles:
  document:
    description: Write one document. `gatework doc new TYPE PATH` starts it.
    inputs:
      type: {required: true, description: A document type.}
      path: {required: true, description: "The Markdown file, from the project's root."}
      title: {description: Its heading. By default it comes from the file's name.}
      brief: {description: What it should say.}
      inputs: {description: "More input files, one a line."}
      context: {description: Context providers of the parent run.}
    entry_gates: [document_may_start]
    phases:
      - name: PREPARE
        kind: task
        effects: [scaffold_document]
      - name: CLARIFY
        kind: concierge
        when: document_needs_clarifying
        exit_gates: [document_clarified]
      - name: ABANDONED
        when: document_not_needed
        outcome: abandoned
      - name: UNANSWERED         # the circuit breaker also counts the rounds of questions
        when: document_unanswerable
        effects: [report_missing]
        outcome: blocked
      - name: GENERATE
        kind: task
        effects: [note_inputs]
        exit_gates: [document_written]
      - name: QA
        kind: qa
        effects: [write_document]
        exit_gates: [document_sound, document_reviewed]
        on_fail: REMEDIATE       # the circuit breaker ends this loop as blocked
        next: CONSENT
      - name: REMEDIATE
        kind: task
        exit_gates: [document_mended]
        next: QA
      - name: CONSENT
        kind: gate
        when: document_needs_consent
        exit_gates: [document_decided]
      - name: BLOCKED
        when: document_refused
        effects: [report_refusal]
        outcome: blocked
      # A person drives these two loops, so they are no failures and the breaker ignores them.
      - name: REVISE
        kind: task
        when: document_sent_back
        exit_gates: [document_mended]
        next: QA
      - name: EDITED
        kind: task
        when: document_edited
        next: QA
      - name: STABILIZED
        entry_gates: [document_approved]
        effects: [accept_document]
        outcome: stabilized

gates:
  # QA gates to copy.
  # spelled: {check: command, run: codespell}
  requirements_listed:
    check: document_matches
    section: Requirements
    pattern: '^\s*([-*+]|\d+[.)]|\||#+) '
    message: give each requirement a list item, table row or heading of its own

  document_may_start: {check: document_may_start}
  document_needs_clarifying: {check: document_needs, step: clarify}
  document_needs_review: {check: document_needs, step: review}
  document_needs_consent: {check: document_needs, step: consent}
  document_clarified: {check: document_clarified}
  document_unanswerable: {check: document_unanswerable}
  document_written: {check: document_written}
  document_sound: {check: document_sound}
  document_reviewed: {check: document_reviewed, when: document_needs_review}
  document_mended: {check: document_mended}
  document_decided: {check: document_decided}
  document_not_needed: {check: document_decided, equals: abandon}
  document_refused: {check: document_decided, equals: refuse}
  document_sent_back: {check: document_decided, equals: revise}
  document_edited: {check: document_decided, equals: edited}
  document_approved: {check: document_decided, equals: approve, when: document_needs_consent}
