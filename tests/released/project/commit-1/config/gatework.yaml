# yaml-language-server: $schema=schemas/gatework.schema.json
# The project's settings. A key that is absent has the value shown here.
version: 1

# What the tests_pass gate runs, in bash with pipefail, from the project's root.
# With none, that gate passes and says why.
test_command: grep -q Hello src/greeting.txt

# A formatter. It runs before tests and reviews, so that formatting later lapses neither.
prepare_command: null

# Which items need an independent review to close:
#   agent-work  those that an agent has worked on
#   always      every item
review: agent-work

# Reviews for a person at a terminal. It gets the prompt on stdin and prints the verdict, e.g.
#   reviewer_command: claude -p --agent anti-pattern-checker
reviewer_command: null

# Folders, from the project's root.
paths:
  work: docs/work
  product: docs/product
  backlog: backlog

# Where the architect publishes stories: gatework (as work items) or backlog-md (as its drafts).
stories: gatework

search:
  # For the `semantic` extra: a model on Hugging Face, or a folder that holds one.
  model: Xenova/all-MiniLM-L6-v2

team:
  # true reserves IDs and claims through a git ref on the remote, so that clones never clash.
  reserve: false
  remote: origin
