# yaml-language-server: $schema=../schemas/workflow.schema.json
# From an idea to stories: three runs, each ended by a person's approval.
#   gatework run discovery --input idea="…"
#   gatework run architect
#   gatework run change --input kind=requirement_addition --input request="…"
#
# Effects run when a phase is entered, so `write_up` saves the answer of the phase before, as
# <paths.product>/<run>/<phase>.md. To add a stage, copy a phase and its gate: the document
# follows from the schema, and later stages get the answer in `earlier_answers`.
version: 1

documents:
  mvp-scope:
    description: The least that is worth building, and where it ends.
    template: mvp-scope.md
    starts_from: scope_in_force
    sections: [The one thing, In scope, Out of scope, Core flows]
    prompt: >-
      Follow any pivot that was chosen. If the context has a scope in force, give all of it again,
      revised as the request asks, and list each of the capabilities that must go under Out of
      scope.
    criteria:
      - It names one thing, and all that is in scope serves it.
      - Each core flow can be done with what is in scope.
    clarify: false    # the stages before it did that
    consent: false    # a person approves the whole run

cycles:
  discovery:
    description: The product owner validates an idea and names its capabilities.
    inputs:
      idea: {required: true, description: The idea in a sentence or two.}
      kind:
        description: A feature of something that exists skips the market stage.
        choices: [product, feature]
        default: product
    entry_gates: [not_discovered_yet, only_run_of_its_cycle]
    phases:
      - name: idea_analysis
        exit_gates: [idea_analysis]
      - name: market_context
        when: is_new_product
        effects: [write_up]
        exit_gates: [market_context]
      - name: risk_assessment
        effects: [write_up]
        exit_gates: [risk_assessment]
      - name: pivot_strategy
        when: high_risk
        effects: [write_up]
        exit_gates: [pivot_options, pivot_choice]
      - name: validation_summary
        effects: [write_up]
        exit_gates: [validation_summary]
      - name: no_go
        when: is_no_go
        effects: [write_up, {effect: write_report, name: validation_report}]
        outcome: no_go
      - name: mvp_scope
        effects: [write_up]
        exit_gates: [mvp_scope_written]
        on_fail: blocked          # the document has had its own circuit breaker
      - name: capability_model
        exit_gates: [capability_model]
      - name: approval
        effects: [write_up, {effect: write_report, name: validation_report}]
        exit_gates: [discovery_approval]
        on_fail: rejected
      - name: approved
        effects: [publish_capabilities]
        outcome: approved
      - name: rejected
        effects: [{effect: write_report, name: validation_report}]
        outcome: rejected
      - name: blocked
        outcome: blocked

  architect:
    description: The architect turns the diff into decisions, entities and stories.
    inputs: {}
    entry_gates:
      - discovery_finished
      - has_functional_capability
      - has_mvp_scope
      - architect_has_work
      - only_run_of_its_cycle
    phases:
      - name: architecture_decisions
        effects: [freeze_diff]
        exit_gates: [architecture_decisions]
      - name: component_boundaries
        effects: [write_up]
        exit_gates: [component_boundaries]
      - name: story_generation
        effects: [write_up]
        exit_gates: [story_generation]
      - name: story_validation          # warns only
        effects: [write_up, validate_stories]
      - name: dependency_ordering       # publishes everything, or nothing
        effects: [publish_architecture]
      - name: approval
        exit_gates: [stories_approval]
        on_fail: rejected
      - name: approved
        effects: [release_stories, close_settled]
        outcome: approved
      - name: rejected
        effects: [withdraw_stories, close_withdrawn]
        outcome: rejected

  change:
    description: The product owner changes the scope, the risks or the requirements.
    inputs:
      kind:
        description: What sort of change it is.
        required: true
        choices: [scope_revision, risk_update, requirement_addition]
      request: {description: What should change and why.}
    entry_gates: [discovery_finished, only_run_of_its_cycle]
    phases:
      - name: scope_revision
        when: is_scope_revision
        exit_gates: [mvp_scope_written, scope_revision]
        on_fail: blocked
      - name: risk_update
        when: is_risk_update
        exit_gates: [risk_update]
      - name: requirement_addition
        when: is_requirement_addition
        exit_gates: [requirement_addition]
      - name: pivot_strategy
        when: high_risk
        effects: [write_up]
        exit_gates: [pivot_options, pivot_choice]
      - name: capability_revision
        when: pivot_taken
        effects: [write_up]
        exit_gates: [capability_revision]
      - name: approval
        effects: [write_up, {effect: write_report, name: change_report}]
        exit_gates: [change_approval]
        on_fail: rejected
      - name: approved
        effects: [publish_capabilities]
        outcome: approved
      - name: rejected
        effects: [{effect: write_report, name: change_report}]
        outcome: rejected
      - name: blocked
        outcome: blocked

gates:
  # Entry conditions.
  not_discovered_yet: {check: not_discovered_yet}
  only_run_of_its_cycle: {check: only_run_of_its_cycle}
  discovery_finished: {check: discovery_finished}
  has_functional_capability: {check: has_functional_capability}
  has_mvp_scope: {check: has_mvp_scope}
  architect_has_work: {check: architect_has_work}

  # Which phases apply.
  is_new_product: {check: field, key: inputs.kind, matches: product}
  is_scope_revision: {check: field, key: inputs.kind, matches: scope_revision}
  is_risk_update: {check: field, key: inputs.kind, matches: risk_update}
  is_requirement_addition: {check: field, key: inputs.kind, matches: requirement_addition}
  is_no_go: {check: answer_is, to: validation_summary, field: verdict, equals: no_go}
  high_risk: {check: high_risk}
  pivot_taken: {check: pivot_taken}

  # A person's decisions.
  pivot_choice: {check: pivot_chosen, among: pivot_options}
  discovery_approval:
    check: product_approval
    read: validation_report
    prompt: Should this be built? Approving records its capabilities; rejecting ends the run.
  change_approval:
    check: product_approval
    read: change_report
    prompt: Should this change be made? Rejecting leaves every record as it is.
  stories_approval:
    check: product_approval
    read: dependency_ordering
    prompt: >-
      May work on these stories begin? Rejecting withdraws them, and gives your reason to the
      next architect run. The decisions and entities stay in force.

  # Discovery.
  idea_analysis:
    check: answered
    context: [run_inputs]
    prompt: >-
      As the product owner, analyse the idea in the context: what problem it solves, for whom, and
      what they gain. Ask whoever had the idea what you cannot know, and list what you had to
      assume.
    schema:
      type: object
      additionalProperties: false
      required: [problem, users, value]
      properties:
        problem: &text {type: string, minLength: 1, maxLength: 4000, pattern: '\S'}
        users: &lines
          type: array
          minItems: 1
          maxItems: 30
          items: {type: string, minLength: 1, maxLength: 1000, pattern: '\S'}
        value: *text
        assumptions: {<<: *lines, minItems: 0}

  market_context:
    check: answered
    context: [run_inputs, earlier_answers]
    prompt: >-
      Describe the market for this idea, what its users do today, and how it would differ. Name
      only competitors that you know exist.
    schema:
      type: object
      additionalProperties: false
      required: [market, competitors, differentiation]
      properties:
        market: *text
        competitors:
          type: array
          maxItems: 30
          items:
            type: object
            additionalProperties: false
            required: [name, strengths, gaps]
            properties:
              name: &name {type: string, minLength: 1, maxLength: 200, pattern: '\S'}
              strengths: *text
              gaps: *text
        differentiation: *text

  risk_assessment:
    check: answered
    context: [run_inputs, earlier_answers]
    prompt: >-
      List what could make the product fail. Rate a risk high only if it threatens the product as
      it is conceived: a person is then asked to choose among pivots.
    schema:
      type: object
      additionalProperties: false
      required: [risks]
      properties:
        risks: &risks
          type: array
          minItems: 1
          maxItems: 30
          items:
            type: object
            additionalProperties: false
            required: [name, level, description, mitigation]
            properties:
              name: *name
              level: {enum: [low, medium, high]}
              description: *text
              mitigation: *text

  pivot_options:
    check: answered
    context: [run_inputs, goal, earlier_answers]
    rule: pivots_are_distinct
    prompt: >-
      A risk is high. Offer two to five pivots that would avoid it, the one that you recommend
      first. A person chooses among them, or keeps the course.
    schema:
      type: object
      additionalProperties: false
      required: [options]
      properties:
        options:
          type: array
          minItems: 2
          maxItems: 5
          items:
            type: object
            additionalProperties: false
            required: [name, description, trade_off]
            properties: {name: *name, description: *text, trade_off: *text}

  validation_summary:
    check: answered
    context: [run_inputs, earlier_answers]
    prompt: >-
      Weigh the earlier answers, with the pivot if one was chosen, and decide: go or no go.
      A no go ends this run, and another idea may follow.
    schema:
      type: object
      additionalProperties: false
      required: [verdict, summary, reasons]
      properties:
        verdict: {enum: [go, no_go]}
        summary: *text
        reasons: *lines

  mvp_scope_written:
    check: document
    type: mvp-scope
    title: MVP scope
    path: "{{product}}/{{id}}/mvp_scope.md"
    outcome: [stabilized]
    context: [run_inputs, earlier_answers, goal, scope_in_force, capabilities]

  capability_model:
    check: answered
    context: [run_inputs, earlier_answers, mvp_scope, capabilities]
    rule: capabilities_fit
    prompt: >-
      List the capabilities that the MVP scope needs: what the product must do, not how. At least
      one is functional. They become records when a person approves the run.
    schema:
      type: object
      additionalProperties: false
      required: [capabilities]
      properties:
        capabilities: &capabilities
          type: array
          minItems: 1
          maxItems: 100
          items:
            type: object
            additionalProperties: false
            required: [name, subtype, description]
            properties:
              name: *name
              subtype:
                description: What users can do; a quality, such as speed; what running it needs.
                enum: [functional, non_functional, operational]
              description: *text
              rationale: *text
              supersedes:
                <<: *name
                description: The ID of a current capability, if this is its new version.

  # Change.
  scope_revision:
    check: answered
    context: &product [run_inputs, goal, mvp_scope, risks, capabilities]
    rule: capabilities_fit
    prompt: >-
      The context has the revised MVP scope. Sum up what changed, and give only the capabilities
      that are new or need a new version, and any new risk. List each capability that is now out of
      scope under Withdraws.
    schema:
      type: object
      additionalProperties: false
      required: [summary, capabilities]
      properties: &change
        summary: *text
        capabilities: {<<: *capabilities, minItems: 0}
        withdraws: &withdraws
          description: IDs of current capabilities that leave the product.
          type: array
          maxItems: 100
          items: *name
        risks: {<<: *risks, minItems: 0}

  risk_update:
    check: answered
    context: *product
    rule: capabilities_fit
    prompt: >-
      Give the risks that are new or have changed, and any capability that must be added or get a
      new version because of them. A high risk has a person choose among pivots.
    schema:
      type: object
      additionalProperties: false
      required: [summary, risks]
      properties: {<<: *change, risks: *risks}

  requirement_addition:
    check: answered
    context: *product
    rule: capabilities_fit
    prompt: >-
      Turn the request into capabilities. For one that alters a current capability, name that
      under Supersedes and give the whole new version. Add any new risk.
    schema:
      type: object
      additionalProperties: false
      required: [summary, capabilities]
      properties: {<<: *change, capabilities: *capabilities}

  capability_revision:
    check: answered
    context: [run_inputs, earlier_answers, mvp_scope, capabilities]
    rule: capabilities_fit
    prompt: >-
      A person chose a pivot. Give every capability that is new or needs a new version under it.
      List those that it makes needless under Withdraws. Each list that you give replaces the one in
      the earlier answer, and a blank list keeps that one.
    schema:
      type: object
      additionalProperties: false
      required: [capabilities]
      properties:
        capabilities: {<<: *capabilities, minItems: 0}
        withdraws: *withdraws

  # The architect.
  architecture_decisions:
    check: answered
    context:
      - goal
      - mvp_scope
      - validation_summary
      - risks
      - capabilities
      - decisions
      - entities
      - diff
      - open_feedback
    rule: decisions_fit
    prompt: >-
      As the software architect, decide only what the diff, the risks and the open feedback call
      for. Serve each of the diff's uncovered capabilities with a decision. Give each of its
      affected decisions a new version that serves current capabilities, and name the old one under
      Supersedes. Answer each high risk, and weigh each of the diff's new risks: a decision names
      those that it answers under Mitigates. Do not repeat a decision that stands.
    schema:
      type: object
      additionalProperties: false
      required: [decisions]
      properties:
        decisions:
          type: array
          maxItems: 100
          items:
            type: object
            additionalProperties: false
            required: [name, description, rationale, serves]
            properties:
              name: {<<: *name, description: Later stages refer to the decision by this.}
              description: *text
              rationale: {<<: *text, description: "Why, and what else was weighed."}
              serves: &names
                description: IDs of current capabilities.
                type: array
                minItems: 1
                maxItems: 100
                items: *name
              entities: {<<: *names, minItems: 0, description: IDs of entities that exist already.}
              mitigates: {<<: *names, minItems: 0, description: Names of the risks that it answers.}
              supersedes:
                <<: *name
                description: The ID of a current decision, if this is its new version.

  component_boundaries:
    check: answered
    context:
      - goal
      - mvp_scope
      - validation_summary
      - risks
      - capabilities
      - decisions
      - entities
      - diff
      - open_feedback
      - earlier_answers
    rule: entities_fit
    prompt: >-
      Name the components, data and outside systems that your decisions bring in or alter; review
      the diff's affected entities. Each becomes an entity, and gatework draws the diagram from what
      each depends on. Do not repeat an entity that stands.
    schema:
      type: object
      additionalProperties: false
      required: [entities]
      properties:
        entities:
          type: array
          maxItems: 100
          items:
            type: object
            additionalProperties: false
            required: [name, subtype, description, decisions]
            properties:
              name: {<<: *name, description: Stories and other entities refer to it by this.}
              subtype: {enum: [component, data, external]}
              description: {<<: *text, description: "What it owns, and what it does not."}
              decisions:
                <<: *names
                minItems: 0
                description: Names of this run's decisions that refer to it.
              depends_on: &entities
                <<: *names
                minItems: 0
                description: Names of this run's entities, or IDs of existing ones.
              supersedes:
                <<: *name
                description: The ID of a current entity, if this is its new version.

  story_generation:
    check: answered
    context:
      - goal
      - mvp_scope
      - validation_summary
      - risks
      - capabilities
      - decisions
      - entities
      - diff
      - open_feedback
      - earlier_answers
      - existing_stories
    rule: stories_fit
    prompt: >-
      Write the stories that the diff and the feedback call for, each small enough for one sitting,
      with criteria that someone else could check. No sprints, no estimates. List each existing
      story that is marked as affected either under Relink or under a new story's Replaces. Answer
      all the open feedback under Feedback.
    schema:
      type: object
      additionalProperties: false
      required: [stories]
      properties:
        stories:
          type: array
          maxItems: 200
          items:
            type: object
            additionalProperties: false
            required: [title, description, acceptance_criteria]
            properties:
              title: *name
              description: {<<: *text, description: "Who needs what, and why."}
              acceptance_criteria: *lines
              implements:
                <<: *names
                minItems: 0
                description: IDs of current capabilities. Give at least one.
              uses:
                <<: *names
                minItems: 0
                description: Names of this run's decisions, or IDs of existing ones.
              touches: *entities
              depends_on:
                <<: *names
                minItems: 0
                description: Titles of stories here, or IDs of existing ones, that must come first.
              replaces:
                <<: *names
                minItems: 0
                description: IDs of existing stories that this one makes obsolete.
        relink:
          <<: *names
          minItems: 0
          maxItems: 10000
          description: IDs of affected stories that hold as they are under the new versions.
        feedback:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [id, answer]
            properties:
              id: *name
              answer: {<<: *text, description: "What this run does about it, or why nothing."}
