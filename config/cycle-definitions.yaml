# yaml-language-server: $schema=schemas/cycle-definitions.schema.json
# The cycles that work moves through. To add one, copy `quick`, rename it, and give each phase
# the gates from gates.yaml that end it. Then: gatework config check; gatework start ID --cycle NAME
#
# A cycle has:  node, phases, and optionally skill, entry_gates, completion_gate, chain
# A phase has:  name, and optionally
#   exit_gates   all must pass to leave it; with none, it waits for `gatework advance`
#   entry_gates  all must pass to enter it
#   when         a gate; unless it passes, the phase is skipped
#   effects      what happens on entry
#   on_fail      the phase to go to when `advance` finds an exit gate failing
#   next         the phase that follows, if not the one below
#   guidance     what to tell the agent; otherwise the phase's section of the cycle's skill
#   memory       `query` shows related memories on entry
#   tools        tools that suit it (advice only)
# CHAIN is entered once the completion gate passes, and takes the first route that applies.
# A cycle that a route's `when` selects cannot be skipped: `close-work` needs its gates too.
#
# A cycle here replaces the shipped one of its name; one that is absent keeps its shipped form.
version: 1

nodes:
  backlog: {}
  # When work begins, the deliverables are fixed and changes start to count as the item's. For an
  # agent, that is as soon as it takes the item.
  discovery: {begins_work: is_investigation}
  plan: {}
  implement: {begins_work: true}
  close: {}

routing:
  start:                   # `start`, and the item that is named after a close
    routes:
      - {cycle: investigation, when: is_investigation}
      - {cycle: implementation, when: has_plan}
      - {cycle: work-creation}
    fallback: await_operator
  quick: quick             # `new --quick`
  close: close-work        # `close-work`

cycles:
  work-creation:
    node: backlog
    skill: work-creation-cycle
    phases:
      - name: VERIFY
      - name: POPULATE
        exit_gates: [has_context, has_deliverables]
      - name: READY
      - name: CHAIN
    completion_gate: item_ready
    chain:
      routes:
        - {cycle: implementation, when: has_plan}
        - {cycle: investigation, when: needs_discovery}
        - {cycle: plan-authoring}
      fallback: await_operator

  investigation:
    node: discovery
    skill: investigation-cycle
    phases:
      - name: HYPOTHESIZE
        memory: query
      - name: EXPLORE
        tools: [Read, Grep, Glob, Bash]
      - name: CONCLUDE
        exit_gates: [findings_written]
      - name: CHAIN
    completion_gate: investigation_complete
    chain:
      routes:
        - {cycle: close-work, when: is_investigation}
        - {cycle: plan-authoring}
      fallback: await_operator

  plan-authoring:
    node: plan
    skill: plan-authoring-cycle
    phases:
      - name: ANALYZE
        memory: query
      - name: AUTHOR
        effects: [{effect: scaffold, template: PLAN.md, path: plans/PLAN.md}]
        exit_gates: [plan_filled]
      - name: VALIDATE
        # exit_gates: [plan_approved]   # makes every plan wait for a person
      - name: CHAIN
    completion_gate: plan_filled
    chain:
      routes:
        - {cycle: implementation}
      fallback: await_operator

  implementation:
    node: implement
    skill: implementation-cycle
    phases:
      - name: PLAN
        memory: query
      - name: DO
        exit_gates: [deliverables_checked]
      - name: CHECK
        exit_gates: [tests_pass]
      - name: DONE
      - name: CHAIN
    completion_gate: objective_complete
    chain:
      routes:
        - {cycle: close-work}
      fallback: await_operator

  quick:
    node: implement
    skill: quick-cycle
    phases:
      - name: DO
        exit_gates: [deliverables_checked]
      - name: CHAIN
    completion_gate: objective_complete
    chain:
      routes:
        - {cycle: close-work}
      fallback: await_operator

  # All of this cycle's gates are checked before anything moves; then it runs as one change.
  close-work:
    node: close
    skill: close-work-cycle
    phases:
      - name: VALIDATE
        exit_gates: [blockers_closed, checks_pass, proofs_pass, objective_complete]
      - name: OBSERVE
        exit_gates: [observed]
      - name: ARCHIVE
        effects: [archive]
      - name: MEMORY
        effects: [remember]
      - name: CHAIN            # names the next ready item, by the routes of `start`

  # Cycles with no node are runs: `gatework run NAME`. A run goes on through every phase whose
  # gates pass, and ends at a phase with an `outcome`, or after its last.
  # To edit one that gatework ships, copy its file: gatework config copy checkpoints
