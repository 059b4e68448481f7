"""Running the test command once in the scratch copy, and having its runner report each test."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
import sys
import time
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from gatework.features.proof import results
from gatework.features.proof.change import NEW, OLD, Change, Mix
from gatework.features.proof.results import Case, Run
from gatework.features.proof.scratch import Scratch, require_room
from gatework.running.copying import remove
from gatework.support import shell

PLANTED = "gatework_planted"  # in the name of each planted test
_HERE = Path(__file__).parent
_OWN_JUNIT = re.compile(r"--junit-?xml[= ][\"']?([\w./-]+)")
# Set when a git hook runs us. They would lead git in the copy to the user's own index.
_UNSET = "unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX NODE_TEST_CONTEXT\n"


def execute(script: str, folder: Path, timeout: float, env: dict[str, str]) -> shell.Finished:
    """The one place where a proof starts the test command."""
    return shell.run(_UNSET + script, folder, timeout, env=env)


def import_roots(change: Change) -> list[str]:
    """The folders from which the changed Python code is imported.

    On PYTHONPATH they come before an editable install, which would lead to the user's tree.
    """
    present = change.files[NEW] | change.files[OLD]
    roots = set()
    for path in (path for path in change.code if path.endswith(".py")):
        parents = PurePosixPath(path).parents
        packages = [folder for folder in parents[:-1] if f"{folder}/__init__.py" in present]
        sources = [folder for folder in parents if folder.name == "src" and folder not in packages]
        if sources:
            roots.add(sources[-1])
        else:
            roots.add(packages[-1].parent if packages else parents[-1])
    # A folder with a types.py, say, would hide that part of the standard library.
    hiding = (f"{name}.py" for name in sys.stdlib_module_names)
    unsafe = {root for name in hiding for root in roots if str(root / name) in present}
    return sorted(map(str, roots - unsafe))


def _node_options(scratch: Scratch, command: str, only: Sequence[str]) -> list[str]:
    options = ["--require", json.dumps(str(_HERE / "ask_for_report.cjs"), ensure_ascii=False)]
    package = scratch.root / "package.json"
    scripts = command + (package.read_text("utf-8", "replace") if package.is_file() else "")
    options += [f"--test-reporter={(_HERE / 'node_reporter.cjs').as_uri()}"]
    options += ["--test-reporter-destination=stdout"]
    if "--test-reporter" in scripts and "--test-reporter-destination" not in scripts:
        # Node wants a destination for each reporter, and it is not known how many there will be.
        options = options[:2]
    return [*options, "--test-only"] if PLANTED in only else options


def _environment(scratch: Scratch, command: str, only: Sequence[str]) -> dict[str, str]:
    reports, env = scratch.reports, scratch.redirection.environment(os.environ)
    pytest = [f"--junitxml={reports}/pytest.xml", "--continue-on-collection-errors", "--maxfail=0"]
    if only:
        pytest += ["-k", " or ".join(only)]
    roots = [str(scratch.root / root) for root in import_roots(scratch.change)]
    node = _node_options(scratch, command, only)
    return env | {
        "GATEWORK_SCRATCH": "1",
        "GATEWORK_REPORTS": str(reports),
        "PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} {shlex.join(pytest)}",
        "NODE_OPTIONS": " ".join([env.get("NODE_OPTIONS", ""), *node]).strip(),
        "PYTHONPATH": os.pathsep.join(filter(None, [*roots, env.get("PYTHONPATH")])),
        # Parameters that come from a set then get the same labels in each run.
        "PYTHONHASHSEED": env.get("PYTHONHASHSEED", "0"),
        # Bytecode of one version of a file could pass for that of another.
        "PYTHONDONTWRITEBYTECODE": "1",
        "PIP_DRY_RUN": "1",  # Each run has the same packages.
    }


def _named_reports(scratch: Scratch, command: str) -> list[Path]:
    """The XML files that `test_report` or the command itself names, inside the copy."""
    patterns = [scratch.change.report] if scratch.change.report else _OWN_JUNIT.findall(command)
    inside = (pattern for pattern in patterns if not os.path.isabs(pattern))
    found = [path for pattern in inside for path in scratch.root.glob(pattern)]
    found += (inner for path in list(found) if path.is_dir() for inner in path.glob("*.xml"))
    return sorted(p for p in found if p.is_file() and p.resolve().is_relative_to(scratch.top))


def _cases(scratch: Scratch, command: str, mix: Mix) -> list[Case]:
    asked = sorted(scratch.reports.iterdir())
    found: list[Case] = []
    for report in _named_reports(scratch, command) or asked:
        with contextlib.suppress(*results.UNREADABLE):  # Then the exit code has to do.
            if report.suffix == ".json":
                found += list(results.from_json(report, scratch.root))
            else:
                found += list(results.from_junit(report, scratch.change.files_of(mix)))
    return found


def run(scratch: Scratch, mix: Mix, timeout: float, only: Sequence[str]) -> Run:
    """Run what is in the copy now. pytest runs only the tests whose names hold a word of `only`."""
    command = scratch.redirection.text(scratch.change.commands[mix.tests])
    reports = scratch.reports
    for stale in (reports, *_named_reports(scratch, command)):
        remove(stale)
    reports.mkdir()
    began = time.monotonic()
    finished = execute(command, scratch.root, timeout, _environment(scratch, command, only))
    seconds = time.monotonic() - began
    require_room(scratch.folder)

    def portable(text: str) -> str:
        return text.replace(f"{scratch.root}/", "").replace(str(scratch.folder), "")

    cases = _cases(scratch, command, mix)
    tests = {portable(test): outcome for test, outcome in results.outcomes(cases).items()}
    output = [portable(line) for line in finished.tail(20) if line and str(reports) not in line][
        -6:
    ]
    if left_out := scratch.workspace.left_out:
        output.append(f"Too large or unreadable, so not copied: {', '.join(left_out[:5])}")
    return Run(finished.code, tests, {case.file: case.runner for case in cases}, output, seconds)
