#!/bin/sh
# Sets the project up in .venv, then runs a recipe from the justfile.
set -e
cd "$(dirname "$0")"
if ! cmp -s pyproject.toml .venv/installed.toml; then
    "$(command -v python3 || command -v python)" -m venv .venv
    "$(ls -d .venv/bin .venv/Scripts 2>/dev/null)/python" -m pip install --quiet -e ".[dev]"
    cp pyproject.toml .venv/installed.toml
fi
PATH="$PWD/.venv/bin:$PWD/.venv/Scripts:$PATH"
command -v just >/dev/null || python -m pip install --quiet rust-just
exec just "$@"
