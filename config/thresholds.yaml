# yaml-language-server: $schema=schemas/thresholds.schema.json
# Limits and reminders. Each reminder is given once in a session; 0 switches it off.
version: 1

context_percent: 80        # share of the context used before a checkpoint is suggested
context_window: 200000     # the context's size in tokens, where Claude Code does not say
stale_days: 7              # days without movement before `list` and `status` say "stale"
pending_observations: 10   # untriaged observations before triage is suggested

circuit_breaker: 3         # failures of one phase before its on_fail loop ends as blocked
agent_wait: 90             # seconds that an agent's call, or Stop, waits for slow tests

# An agent that stops with its item unfinished is sent back.
stop:
  # unfinished    after a turn that changed code or boxes, unless it asks or says what is left
  # done-claimed  only if it matches the patterns below, or has ticked every box
  # always        for unattended work
  when: unfinished
  max_blocks: 3            # in all, for one item in one session
  # A sentence claims completion if it matches one of these, in any letter case…
  done_patterns:
    - '^\W*(all )?(done|finished|complete|completed)\W*$'
    - '\ball (done|finished|complete|set)\b'
    - '\b(everything|it|this|that|work|task|item|feature|fix|implementation|deliverables?|[a-z]+-\d+)( is| are| has been| have been|.s)( now| all| fully)* (done|finished|completed?|implemented|closed|ready to (merge|ship|close))\b'
    - '\b(work|task|implementation) (done|complete|completed|finished)\b'
    - '\bI(.ve| have|.m| am)?( now| successfully| fully)* (done|finished|completed|implemented)( with)?(\W*$| (it|everything|all|the (work|task|item|feature|fix|implementation)|[a-z]+-\d+)\b)'
  # …and none of these.
  hedge_patterns:
    - '\?\W*$'
    - "\\b(not|once|when|until|if|unless|almost|nearly|partly|yet)\\b|n.t\\b(?<=['’]t)"
