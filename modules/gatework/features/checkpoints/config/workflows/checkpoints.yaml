# yaml-language-server: $schema=../schemas/workflow.schema.json
# Checkpoints: gatework run checkpoint
version: 1

cycles:
  checkpoint:
    description: Save where the work stands, for a later session.
    skill: checkpoint
    inputs: {}
    phases:
      - name: SCAFFOLD         # templates/CHECKPOINT.md, with the items, phases and git changes
        effects: [scaffold_checkpoint]
      - name: FILL
        exit_gates: [checkpoint_written]
      - name: VERIFY           # the run is held here while a placeholder is left
        effects: [{effect: fill_checkpoint, answer: checkpoint_written}]
      - name: CAPTURE          # "Learned" becomes a memory; the items link to the checkpoint
        entry_gates: [checkpoint_complete]
        effects: [capture_checkpoint]
      - name: COMMIT           # its own files only; drop the effect to commit by hand
        effects: [{effect: commit_checkpoint, subject: "Checkpoint {{number}}"}]
        outcome: completed

gates:
  # The request has a field for each placeholder in templates/CHECKPOINT.md.
  checkpoint_written:
    check: checkpoint_written
    prompt: Write what the scaffold cannot know, for a reader who has seen none of this work.
  checkpoint_complete:
    all:
      - checkpoint_filled
      - {check: section_filled, path: CHECKPOINT.md, section: Summary, when: checkpoint_filled}
      - {check: section_filled, path: CHECKPOINT.md, section: Next, when: checkpoint_filled}
    message: The checkpoint is not filled in
  checkpoint_filled: {check: file_filled, path: CHECKPOINT.md}
