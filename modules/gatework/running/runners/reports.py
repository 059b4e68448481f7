"""Reading the results of single tests, from events, JUnit XML and jest's form of JSON."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from gatework.running.runners import events
from gatework.running.runners.interface import FAILED, PASSED, SKIPPED, Case, ReportRequest
from gatework.support import layout

if TYPE_CHECKING:
    from junitparser import TestCase

_OWN_JUNIT = re.compile(r"--junit-?xml[= ][\"']?([\w./-]+)")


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
    """jest and vitest write this form."""
    runner = _runner_of(report)
    for suite in json.loads(report.read_bytes())["testResults"]:
        file = Path(os.path.relpath(suite["name"], root)).as_posix()
        tests = suite["assertionResults"]
        seconds = (suite.get("endTime", 0) - suite.get("startTime", 0)) / 1000 / max(1, len(tests))
        for test in tests:
            outcome = test["status"] if test["status"] in (PASSED, FAILED) else SKIPPED
            names = [*filter(None, test["ancestorTitles"]), test["title"]]
            reason = "\n".join(test.get("failureMessages") or ())
            yield Case(file, names, outcome, runner, reason=reason, seconds=seconds)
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


def _cases(report: Path, request: ReportRequest) -> list[Case]:
    if report.suffix == ".jsonl":
        return list(events.read(report, request.root))
    with contextlib.suppress(OSError, ValueError, SyntaxError, KeyError, TypeError):
        if report.suffix == ".json":
            return list(_from_json(report, request.root))
        from junitparser import JUnitXmlError

        with contextlib.suppress(JUnitXmlError):
            return list(_from_junit(report, request, is_asked_for=report.parent == request.folder))
    return []  # With no report to read, the exit code has to do.


def read(request: ReportRequest, stale: Mapping[Path, list[int]]) -> list[Case]:
    """Each test that was reported, as often as it was. `stale` is `own_reports` before the run."""
    own = [path for path, now in own_reports(request).items() if stale.get(path) != now]
    asked = sorted(path for path in request.folder.glob("*.*") if path.name != events.REQUEST)
    # jest's and vitest's events only count where they were cut off before their report.
    asked = [p for p in asked if p.suffix == ".json" or p.with_suffix(".json") not in asked]
    for reports in (own, asked) if request.own_report else (asked, own):
        if found := [case for report in reports for case in _cases(report, request)]:
            return found
    return []
