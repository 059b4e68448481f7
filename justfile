# `./just RECIPE` sets up .venv first. `./just --list` shows the recipes.

set positional-arguments

# Show a send-back, a refusal, the close and a loop in scratch projects
demo *ARGS:
    @gatework demo "$@"

# Run the tests; arguments go to pytest, and `tests` as one adds the long tests that CI runs
test *ARGS:
    @python -m pytest --numprocesses auto --dist worksteal "$@"

# Lint, check formatting and types, and check that imports run one way
lint:
    ruff check .
    ruff format --check .
    mypy
    mypy --platform win32
    lint-imports

# Write the command and configuration references from --help and the schemas
docs:
    python docs/generate_reference.py

# Install the outside programs that some tests drive into .tools/: the four clients, Backlog.md, test runners, linters and package managers
tools:
    python -m pip install --quiet --no-deps --upgrade --target .tools/client claude-agent-sdk==0.2.205
    npm install --silent --no-audit --no-fund --no-package-lock --ignore-scripts --prefix .tools/agents @openai/codex@0.177.3 @github/copilot@1.0.102 @google/gemini-cli@0.72.0
    npm install --silent --no-audit --no-fund --no-package-lock --prefix .tools/backlog backlog.md@1.52.0
    npm install --silent --no-audit --no-fund --no-package-lock --prefix .tools/js jest@30.5.2 vitest@4.1.12 mocha@12.0.3 turbo@2.11.18
    python -m pip install --quiet --no-deps --upgrade --target .tools/coverage pytest-cov==7.1.0 coverage==7.18.1
    npm install --silent --no-audit --no-fund --no-package-lock --prefix .tools/linters eslint@10.17.0 @biomejs/biome@2.6.12 typescript@7.1.2 pyright@1.1.414
    npm install --silent --no-audit --no-fund --no-package-lock --prefix .tools/pnpm pnpm@10.34.10
    python -m pip install --quiet --upgrade --target .tools/uv uv==0.13.15
    python -m venv .tools/poetry && .tools/poetry/bin/pip install --quiet poetry==2.5.4

# Run the tests of files, locks and processes on Windows's Python, under Wine; arguments go to pytest
wine *ARGS:
    @tests/support/wine.sh "$@"

# Measure an installed wheel against its baselines
bench *ARGS:
    @python benchmarks/run.py "$@"

# Close a work item, if its gates pass
close-work ID *FLAGS:
    @gatework close-work "$@"
