# yaml-language-server: $schema=../schemas/workflow.schema.json
# Triage: gatework run observation-triage
version: 1

cycles:
  observation-triage:
    description: Turn what was noticed along the way into items and memories.
    skill: triage
    inputs: {}
    phases:
      - name: SCAN
        effects: [{effect: scan_observations, most: 25}]
      - name: TRIAGE
        when: observations_found
        exit_gates: [observations_triaged]
      - name: PROMOTE
        when: observations_found
        effects: [{effect: promote_observations, answer: observations_triaged}]
        outcome: completed

gates:
  # Categories and priorities become labels, and are yours to change; the actions are fixed.
  observations_found: {check: observations_found}
  observations_triaged:
    check: observations_decided    # it narrows the schema to one decision for each number
    prompt: Decide on each observation, by its number.
    schema:
      type: object
      required: [decisions]
      additionalProperties: false
      properties:
        decisions:
          type: array
          items:
            type: object
            required: ["n", category, priority, action]
            additionalProperties: false
            properties:
              "n": {type: integer}
              category: {enum: [bug, gap, debt, insight, question, noise]}
              priority: {enum: [high, medium, low]}
              action:
                enum: [work, investigation, memory, dismiss]
                description: "work: the fix is known; investigation: the cause is not; memory: only worth knowing"
              title: {type: string, maxLength: 200, description: Needed for work and investigation}
              deliverables:
                type: array
                description: Checkable results; the title if none is given
                maxItems: 20
                items: {type: string, pattern: '\S', maxLength: 500}
              reason: {type: string, maxLength: 2000}
            if: {required: [action], properties: {action: {enum: [work, investigation]}}}
            then: {required: [title]}
