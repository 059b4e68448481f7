#!/usr/bin/env bash
# Runs the tests of files, locks and processes on Windows's Python, under Wine. Arguments go to
# pytest. It needs Linux on x86-64, wine and micromamba. The other tests need Git for Windows.
set -euo pipefail
cd "$(dirname "$0")/../.."
for program in wine micromamba; do
    hash "$program" 2>/dev/null || { echo "Install $program first." >&2; exit 2; }
done
home=$PWD/.tools/windows
export WINEPREFIX=$home/wine WINEDEBUG=-all

if ! cmp -s pyproject.toml "$home/installed"; then
    rm -rf "$home"
    # Later Pythons ask WMI about the system, which crashes Wine 8.
    micromamba create --yes --quiet --prefix "$home/python" --platform win-64 \
        --channel conda-forge python=3.11
    # Linux's pip reads the markers as Linux, so what only Windows needs is named here.
    python -m pip install --quiet --no-compile --target "$home/python/Lib/site-packages" \
        --platform win_amd64 --python-version 3.11 --only-binary :all: \
        . colorama hypothesis pytest
    rm -r "$home/python/Lib/site-packages/gatework" # The checkout's own is tested.
    wine winecfg -v win10
    cp pyproject.toml "$home/installed"
fi

# Under Wine, Python starts only if its three streams are pipes or a terminal.
: | PYTHONPATH="Z:$PWD/modules" PYTHONUTF8=1 wine "$home/python/python.exe" \
    -m pytest -p no:cacheprovider "$@" tests/support/test_{files,locks,systems}.py 2>&1 | cat
