# The quick tests, on each system. The whole suite needs Linux and outside programs: see .ci/run.
name: Quick tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  quick:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      PYTHONUTF8: "1" # The tests' own files are UTF-8, whatever the system's code page.
    steps:
      - name: Check files out as they are stored
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --editable ".[dev]"
      - run: python -m pytest --numprocesses auto --dist worksteal -m "not slow"
      - name: Files and locks, with real processes
        if: ${{ !cancelled() }}
        run: python -m pytest tests/support -m "slow and not needs"
