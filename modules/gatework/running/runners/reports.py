"""Reading the results of single tests, from JUnit XML and from jest's form of JSON."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from gatework.running.runners.interface import FAILED, PASSED, SKIPPED, Case, ReportRequest
from gatework.support import layout

if TYPE_CHECKING:
    from junitparser import TestCase

_OWN_JUNIT = re.compile(r"--junit-?xml[= ][\"']?([\w./-]+)")
_WORST_LAST = (SKIPPED, PASSED, FAILED)


def _runner_of(report: Path) -> str:
    return report.stem.partition("-")[0]


def _modules(request: ReportRequest) -> dict[str, str]:
    """Python files by each dotted name that a report may give them.

    One where the command runs wins, and then the shortest path.
    """

    def distance(path: str) -> tuple[bool, int]:
        return not path.startswith(f"{request.cwd}/"), len(path)

    found = {}
    for path in sorted((p for p in request.files if p.endswith(".py")), key=distance, reverse=True):
        parts = path.removesuffix(".py").split("/")
        found.update({".".join(parts[start:]): path for start in range(len(parts))})
    return found


def _junit_case(case: TestCase, suite: str, modules: dict[str, str], runner: str) -> Case:
    outcome, reason = SKIPPED if case.is_skipped else PASSED, ""
    if case.is_failure or case.is_error:
        outcome = FAILED
        reason = "\n".join(text for one in case.result for text in (one.message, one.text) if text)
    name, parts = case.name or "", (case.classname or "").split(".")
    if not case.classname and name in modules:
        return Case(modules[name], [], outcome, runner, reason=reason)
    for end in range(len(parts), 0, -1):
        if file := modules.get(module := ".".join(parts[:end])):
            address = file[-len(f"{module}.py") :]
            return Case(file, [*parts[end:], name], outcome, runner, address, reason)
    return Case(case.classname or suite, [name], outcome, "", reason=reason)


def _from_junit(report: Path, request: ReportRequest, *, is_asked_for: bool) -> Iterator[Case]:
    from junitparser import JUnitXml

    modules = _modules(request)
    for suite in JUnitXml.fromfile(str(report)):
        runner = _runner_of(report) if is_asked_for else suite.name or ""
        for case in suite:
            yield _junit_case(case, suite.name or "tests", modules, runner)


def _from_json(report: Path, root: Path) -> Iterator[Case]:
    """jest and vitest write this form, and so does our reporter for `node --test`."""
    runner = _runner_of(report)
    for suite in json.loads(report.read_bytes())["testResults"]:
        file = Path(os.path.relpath(suite["name"], root)).as_posix()
        tests = suite["assertionResults"]
        for test in tests:
            outcome = test["status"] if test["status"] in (PASSED, FAILED) else SKIPPED
            names = [*filter(None, test["ancestorTitles"]), test["title"]]
            reason = "\n".join(test.get("failureMessages") or ())
            yield Case(file, names, outcome, runner, reason=reason)
        if suite["status"] == FAILED and all(test["status"] != FAILED for test in tests):
            yield Case(file, [], FAILED, runner, reason=suite.get("message") or "")


def own_reports(request: ReportRequest) -> dict[Path, list[int]]:
    """The XML files that the request or the command itself names, each with its signature."""
    root = request.root / request.cwd
    top = layout.repository_top(str(root)) or root
    patterns = [request.own_report] if request.own_report else _OWN_JUNIT.findall(request.command)
    found = [
        path for pattern in patterns if not os.path.isabs(pattern) for path in root.glob(pattern)
    ]
    found += (inner for path in list(found) if path.is_dir() for inner in path.glob("*.xml"))
    inside = (path for path in found if path.is_file() and path.resolve().is_relative_to(top))
    return {path: layout.signature(str(path)) for path in sorted(inside)}


def read(request: ReportRequest, stale: Mapping[Path, list[int]]) -> list[Case]:
    """Each test that was reported. Of two with one name, the worse comes later.

    `stale` is what `own_reports` gave before the run.
    """
    found: list[Case] = []
    own = [path for path, now in own_reports(request).items() if stale.get(path) != now]
    for report in own or sorted(request.folder.glob("*")):
        from junitparser import JUnitXmlError

        # With no report to read, the exit code has to do.
        with contextlib.suppress(
            OSError, ValueError, SyntaxError, KeyError, TypeError, JUnitXmlError
        ):
            if report.suffix == ".json":
                found += list(_from_json(report, request.root))
            else:
                found += list(_from_junit(report, request, is_asked_for=not own))
    return sorted(found, key=lambda case: _WORST_LAST.index(case.outcome))
