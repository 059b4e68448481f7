"""Measure an installed wheel against its baselines, and print a Markdown table."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import cheat_cases
import command_cases
import footprint_cases
import hook_cases
import import_cases
import list_cases
import loop_cases
import product_cases
import proof_cases
import session_cases
import slow_suite_cases
from timing import FITTED, Bench

import board

REPOSITORY = Path(__file__).resolve().parents[1]
CASES = [*hook_cases.CASES, *command_cases.CASES, *list_cases.CASES, *product_cases.CASES]
CASES += [*session_cases.CASES, *proof_cases.CASES, *import_cases.CASES, *loop_cases.CASES]
CASES += [*footprint_cases.CASES, *cheat_cases.CASES, *board.CASES, *slow_suite_cases.CASES]
VERDICTS = {True: "met", False: "**MISSED**", None: "not measured", FITTED: "not judged"}


def say(text):
    print(text, file=sys.stderr, flush=True)


def install(scratch, extras):
    """Build the wheel and install it as a user would. Returns the folder of its programs."""
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", scratch, REPOSITORY], check=True)
    (wheel,) = scratch.glob("*.whl")
    # With no pip or setuptools of its own, nothing slows the baseline's start.
    venv.create(scratch / "venv", symlinks=True)
    wanted = f"{wheel}[{','.join(extras)}]" if extras else wheel
    python = scratch / "venv/bin/python"
    subprocess.run([*pip, "--python", python, "install", "--compile", wanted], check=True)
    return python.parent


def table_line(row):
    cells = [*row[:5], row.peak, "" if row.target == "none" else VERDICTS[row.met]]
    return f"| {' | '.join(cells)} |"


def print_heading(*, quick):
    """The rows follow as they are measured, so a run that breaks off keeps those before."""
    machine = f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores"
    sizes = " Quick: not the targets' sizes." if quick else ""
    print(f"{machine}, Python {platform.python_version()}.{sizes}\n")
    print("| Work | Measured | Baseline | Result | Target | Peak memory | Verdict |")
    print("|---|--:|---|--:|--:|--:|---|")


def main():
    names = ", ".join(case.__name__ for case in CASES)
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The cases: {names}.")
    parser.add_argument("--only", action="append", metavar="WORD", help="cases with this word")
    parser.add_argument("--quick", action="store_true", help="small sizes, to try the cases out")
    options = parser.parse_args()
    words = [word.lower() for word in options.only or [""]]
    cases = [c for c in CASES if any(w in f"{c.__name__} {c.__doc__ or ''}".lower() for w in words)]
    if not cases:
        parser.error(f"no case has that word; they are {names}")
    needed = {"semantic": "meaning", "board": "board"}
    extras = [extra for extra, word in needed.items() if any(word in c.__name__ for c in cases)]
    failed = False
    with tempfile.TemporaryDirectory(prefix="gatework-bench-") as scratch:
        say("Building and installing the wheel")
        bench = Bench(scratch, install(Path(scratch), extras), options.quick)
        print_heading(quick=options.quick)
        try:
            for number, case in enumerate(cases, 1):
                began = time.monotonic()
                try:
                    for row in case(bench):
                        print(table_line(row), flush=True)
                except AssertionError as error:
                    say(f"{case.__name__} FAILED: {error}")
                    failed = True
                say(f"[{number}/{len(cases)}] {case.__name__}: {time.monotonic() - began:.0f} s")
        finally:
            bench.close()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
