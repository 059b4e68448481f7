# yaml-language-server: $schema=schemas/gatework.schema.json
# The project's settings. A key that is absent has the value shown here.
version: 1

# What the tests_pass gate runs, in bash with pipefail, from the project's root.
# With none, that gate passes and says why.
test_command: null

# Whether checks_pass also runs the old tests on the new code, and the new tests on the old:
#   on      an agent must explain a change to behaviour that was tested
#   strict  only a person's sign-off clears it
#   off     only `gatework prove` does
prove: on

# Whether a close also breaks the changed lines, one at a time, to find those that no test checks.
# The broken code runs in a copy, but with your rights. It stops after mutate_seconds.
mutate: false
mutate_seconds: 30

# More tests, test data and test config than the usual names show, in the syntax of .gitignore.
# A pattern that starts with ! names code, e.g. [checks/, "!src/app/fixtures/"]
test_paths: []

# The JUnit XML that test_command writes: a file, folder or glob.
# pytest, jest, vitest and `node --test` need none.
test_report: null

# Failing tests that a person has accepted. `gatework quarantine` writes this list.
quarantine: []

# Which sessions are checked. When a turn has changed code, Stop evaluates checks_pass in:
#   all    every session
#   items  only those that hold a work item
govern: all

# What stands in for test_command at Stop, if that is too slow. It never serves a close.
stop_command: null

# A formatter. It runs before tests and reviews, which a later change would put out of date.
prepare_command: null

# Which items need an independent review to close:
#   agent-work  those that an agent has worked on
#   always      every item
review: agent-work

# Reviews where no reviewer subagent can: at a terminal, over MCP and in the loop.
# It gets the prompt on stdin and prints the verdict. For example:
#   reviewer_command: claude --print --tools Read,Grep,Glob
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

# For `gatework loop`, which leaves the ready items to agents.
loop:
  # A bash command that readies each worktree, e.g. npm run build
  # Installed packages and submodules are there already.
  setup: null
  # Files and folders that git ignores and a worktree needs, as globs, e.g. [.env]
  copy: []
  # More arguments for an agent's client, e.g. {claude: [--permission-mode, acceptEdits]}
  arguments: {}
  timeout: 3600      # seconds for each attempt
  max_cost: null     # US dollars for one run, where the client reports its cost
  max_pause: 21600   # seconds to wait for a usage limit to end; a longer wait stops the loop
