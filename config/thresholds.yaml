# yaml-language-server: $schema=schemas/thresholds.schema.json
# Limits and reminders. Each reminder is given once in a session; 0 switches it off.
version: 1

context_percent: 80        # share of the context used before a checkpoint is suggested
context_window: 200000     # the context's size in tokens, where Claude Code does not say
stale_days: 7              # days without movement before `list` and `status` say "stale"
pending_observations: 10   # untriaged observations before triage is suggested

circuit_breaker: 3         # failures of one phase before its on_fail loop ends as blocked
agent_wait: 90             # seconds that an agent's call waits for a slow command

# An agent that stops is sent back for each new failure, and for an item that is still open.
stop:
  # unfinished  for an item: after the first turn of work on it, and when every box is ticked
  # always      at every stop, for unattended work
  when: unfinished
  max_blocks: 3            # for each prompt that you type, your own Stop handlers included
  wait: 15                 # seconds that you wait for the checks at the end of a turn
  background: true         # what has not ended by then runs on; with false, it is ended
