# `./just RECIPE` sets up .venv first. `./just --list` shows the recipes.

set positional-arguments

# Show a refusal, the fix and the close in a scratch project
demo *ARGS:
    @gatework demo "$@"

# Run the tests; arguments go to pytest
test *ARGS:
    @python -m pytest --numprocesses auto "$@"

# Lint, check formatting and types, and check that imports run one way
lint:
    ruff check .
    ruff format --check .
    mypy
    lint-imports

# Install the outside programs that some tests drive into .tools/: Claude Code and Backlog.md
tools:
    python -m pip install --quiet --no-deps --upgrade --target .tools/client claude-agent-sdk==0.2.205
    npm install --silent --no-audit --no-fund --no-package-lock --prefix .tools/backlog backlog.md@1.52.0

# Measure an installed wheel against its baselines
bench *ARGS:
    @python benchmarks/run.py "$@"

# Close a work item, if its gates pass
close-work ID *FLAGS:
    @gatework close-work "$@"
