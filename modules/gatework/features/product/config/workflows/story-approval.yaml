# yaml-language-server: $schema=../schemas/workflow.schema.json
# An architect run that is cancelled at its approval leaves its stories undecided.
# To approve or reject them after all: gatework run story-approval
version: 1

cycles:
  story-approval:
    description: A person decides on the stories of an architect run that was cancelled.
    inputs: {}
    entry_gates: [stories_are_left_over, only_run_of_its_cycle]
    phases:
      - name: approval
        effects: [take_over_stories]
        exit_gates: [stories_approval]
        on_fail: rejected
      - name: approved
        effects: [release_stories, close_settled]
        outcome: approved
      - name: rejected
        effects: [withdraw_stories, close_withdrawn]
        outcome: rejected

gates:
  stories_are_left_over: {check: stories_are_left_over}
