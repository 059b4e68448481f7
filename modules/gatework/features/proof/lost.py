"""Tests that ran before or were added, and do not run. A moved or renamed one is not lost."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from gatework.features.proof.change import NEW, OLD, Change
from gatework.running.results import RunResult, file_of, name_of, without_parameters
from gatework.running.runners.interface import SKIPPED

_SCRIPT_TEST = re.compile(r"\.(test|spec)\.[cm]?[jt]sx?$")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _body(text: str, name: str) -> str | None:
    """The test's text without its name or spacing: its first line, and what is indented below."""
    lines = [line for line in text.splitlines() if line.strip()]
    start = re.compile(rf"(def |[\"'`]){re.escape(name)}[(\"'`]")
    for number, line in enumerate(lines):
        if found := start.search(line):
            depth = _indent(line)
            below = takewhile(lambda later: _indent(later) > depth, lines[number + 1 :])  # noqa: B023
            return "".join("".join([line[found.end() :], *below]).split())
    return None


def _vanished(before: RunResult, now: RunResult, text: Callable[[str, str], str]) -> set[str]:
    was, running = (set(map(without_parameters, run.ran)) for run in (before, now))
    gone, arrived = was - running, running - was
    if gone:
        names = set(map(name_of, arrived))
        bodies = {_body(text(file_of(test), NEW), name_of(test)) for test in arrived} - {None}
        gone = {
            test
            for test in gone
            if name_of(test) not in names
            and _body(text(file_of(test), OLD), name_of(test)) not in bodies
        }
    lost = {test for test in before.ran if without_parameters(test) in gone}
    # Cases of a test that still runs. If as many took their place, they only have new labels.
    missing, fresh = before.ran - now.ran, set(map(without_parameters, now.ran - before.ran))
    return lost | {test for test in missing if without_parameters(test) in running - fresh}


def _python_tests(text: str) -> set[str]:
    try:
        top = ast.parse(text.removeprefix("\ufeff")).body
    except (SyntaxError, ValueError):
        return set()
    nodes = top + [inner for node in top if isinstance(node, ast.ClassDef) for inner in node.body]
    return {
        node.name
        for node in nodes
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        and node.name.startswith("test_")
        and not any("fixture" in ast.unparse(mark) for mark in node.decorator_list)
    }


def _never_reported(
    change: Change, now: RunResult, text: Callable[[str, str], str]
) -> Iterator[str]:
    """Added tests that the runner does not even list, as when they are deselected."""
    names = set(map(name_of, now.tests))
    for path in filter(change.kinds.is_test_program, change.tests & change.files[NEW].keys()):
        if path.endswith(".py") and path not in now.tests:
            added = _python_tests(text(path, NEW)) - _python_tests(text(path, OLD))
            yield from (f"{path}::{name}" for name in added - names)
        elif _SCRIPT_TEST.search(path) and path not in (*change.files[OLD], *now.runners):
            yield path


def tests(change: Change, before: RunResult, now: RunResult) -> list[str]:
    text = functools.cache(change.text)
    known = {name_of(test) for test in before.tests}
    added_and_skipped = {test for test in now.having(SKIPPED) if name_of(test) not in known}
    unlisted = _never_reported(change, now, text)
    return sorted({*_vanished(before, now, text), *added_and_skipped, *unlisted})
