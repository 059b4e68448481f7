#!/bin/sh
# Sets the project up in .venv, then runs a recipe from the justfile.
set -e
cd "$(dirname "$0")"
case "$1" in demo | close-work) extra= ;; *) extra=dev ;; esac
if ! cmp -s pyproject.toml ".venv/installed$extra"; then
    echo "Installing gatework${extra:+ and its development tools} into .venv; this happens once." >&2
    "$(command -v python3 || command -v python)" -m venv .venv
    "$(ls -d .venv/bin .venv/Scripts 2>/dev/null)/python" -m pip install --quiet -e ".${extra:+[dev]}"
    cp pyproject.toml .venv/installed && cp pyproject.toml ".venv/installed$extra"
fi
PATH="$PWD/.venv/bin:$PWD/.venv/Scripts:$PATH"
[ "$1" != demo ] || python -c "import pytest" 2>/dev/null || python -m pip install --quiet pytest
command -v just >/dev/null || python -m pip install --quiet rust-just
exec just "$@"
