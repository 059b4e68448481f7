"""What a run of the tests showed, read from JUnit XML or from jest's form of JSON."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from junitparser import JUnitXml, JUnitXmlError, TestCase

PASSED, FAILED, SKIPPED = "passed", "failed", "skipped"
PYTEST, JEST, VITEST, NODE, OTHER = "pytest", "jest", "vitest", "node", "other"
UNREADABLE = (OSError, ValueError, SyntaxError, KeyError, TypeError, JUnitXmlError)
_WORST_LAST = (SKIPPED, PASSED, FAILED)


class Run(NamedTuple):
    exit_code: int | None  # None: it timed out
    tests: dict[str, str]  # by FILE::NAME; a file that could not be loaded is there as FILE
    runners: dict[str, str]  # by file
    output: list[str]
    seconds: float

    def having(self, *outcomes: str) -> set[str]:
        return {test for test, outcome in self.tests.items() if outcome in outcomes}

    @property
    def ran(self) -> set[str]:
        return {test for test in self.having(PASSED, FAILED) if "::" in test}

    @property
    def failed_whole(self) -> bool:
        """It failed, and there is no report to say which tests did."""
        return not self.tests and self.exit_code not in (0, None)

    def fails(self, test: str) -> bool:
        outcome = self.tests.get(test) or self.tests.get(file_of(test))
        return outcome == FAILED or self.failed_whole

    def passes(self, test: str) -> bool:
        return self.tests.get(test) == PASSED if self.tests else self.exit_code == 0


class Case(NamedTuple):
    file: str
    names: list[str]
    outcome: str
    runner: str


def file_of(test: str) -> str:
    return test.partition("::")[0]


def without_parameters(test: str) -> str:
    file, separator, name = test.partition("::")
    return file + separator + (name.partition("[")[0] if file.endswith(".py") else name)


def name_of(test: str) -> str:
    """The test's own name, without its file, class or parameters."""
    return without_parameters(test).rpartition("::")[2]


def outcomes(cases: Iterable[Case]) -> dict[str, str]:
    """Of two tests with one name, the worse counts."""
    ordered = sorted(cases, key=lambda case: _WORST_LAST.index(case.outcome))
    return {"::".join([case.file, *case.names]): case.outcome for case in ordered}


def _modules(paths: Iterable[str]) -> dict[str, str]:
    """Python files by each dotted name that a report may give them; the shortest path wins."""
    found = {}
    for path in sorted((p for p in paths if p.endswith(".py")), key=len, reverse=True):
        parts = path.removesuffix(".py").split("/")
        found.update({".".join(parts[start:]): path for start in range(len(parts))})
    return found


def _junit_case(case: TestCase, suite: str, modules: dict[str, str], runner: str) -> Case:
    outcome = SKIPPED if case.is_skipped else PASSED
    if case.is_failure or case.is_error:
        outcome = FAILED
    name, parts = case.name or "", (case.classname or "").split(".")
    if not case.classname and name in modules:
        return Case(modules[name], [], outcome, runner)
    for end in range(len(parts), 0, -1):
        if file := modules.get(".".join(parts[:end])):
            return Case(file, [*parts[end:], name], outcome, runner)
    return Case(case.classname or suite, [name], outcome, OTHER)


def from_junit(report: Path, paths: Iterable[str]) -> Iterator[Case]:
    modules = _modules(paths)
    for suite in JUnitXml.fromfile(str(report)):
        runner = PYTEST if suite.name == PYTEST or report.stem == PYTEST else OTHER
        for case in suite:
            yield _junit_case(case, suite.name or "tests", modules, runner)


def from_json(report: Path, root: Path) -> Iterator[Case]:
    """jest and vitest write this form, and so does our reporter for `node --test`."""
    runner = report.stem.partition("-")[0]
    for suite in json.loads(report.read_bytes())["testResults"]:
        file = Path(os.path.relpath(suite["name"], root)).as_posix()
        tests = suite["assertionResults"]
        for test in tests:
            outcome = test["status"] if test["status"] in (PASSED, FAILED) else SKIPPED
            yield Case(
                file, [*filter(None, test["ancestorTitles"]), test["title"]], outcome, runner
            )
        if suite["status"] == FAILED and all(test["status"] != FAILED for test in tests):
            yield Case(file, [], FAILED, runner)
