"""Tests that have stopped checking anything. One that was moved, renamed or merged is not lost."""

from __future__ import annotations

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING

from gatework.features.proof.change import Comparison
from gatework.git.file_kinds import PROGRAM_SUFFIXES
from gatework.git.versions import NEW, OLD
from gatework.running.results import (
    RunResult,
    file_of,
    name_after_a_move,
    name_of,
    without_parameters,
)
from gatework.running.runners.interface import PASSED, SKIPPED
from gatework.support import syntax

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SCRIPT_TEST = re.compile(r"\.(test|spec)\.[cm]?[jt]sx?$")
_HOOK = r"(?i)(async)?(setup|teardown)|TestMain$"  # A runner calls it.
_LEAST_LIKENESS = 0.9  # of a renamed test's words to its old ones
_ASSERTS = r"(?i)assert\w*|expect|should"
_FAILS = r"Errorf?|Fatalf?|Logf?|fail"  # Its arguments are only a message.
_PLAIN_CHECK = r"self|assert(_eq|True|False|Equal)?|expect|to(Be(Truthy)?|Equal)|ok|(strictE|e)qual"
_OF_THE_RUNNER = (
    rf"{_ASSERTS}|{_FAILS}|(?-i:to[A-Z]\w*)|\w*equals?|ok|be|to|true|throws|raises|approx"
    r"|self|t|it|test|Run|parametrize"
)


def _title(node: SgNode) -> str:
    """The name of a function, or the title in a call such as `it("adds", () => …)`."""
    if syntax.is_function(node):
        return syntax.field_text(node, "name")
    given = syntax.parts(node.field("arguments")) if syntax.callee(node) else []
    is_test = (
        given and syntax.is_kind(given[0], r"\w*string") and any(map(syntax.is_function, given))
    )
    return re.sub(r"\\(.)", r"\1", given[0].text()[1:-1]) if is_test else ""


def _with_marks(node: SgNode) -> SgNode:
    parent = node.parent()
    return parent if parent and parent.kind() == "decorated_definition" else node


def _is_fixture(function: SgNode) -> bool:
    marks = (one for one in syntax.parts(_with_marks(function)) if one.kind() == "decorator")
    return any("fixture" in mark.text() for mark in marks)


def _is_only_words(node: SgNode) -> bool:
    """A title, a docstring or a failure's message."""
    parent = node.parent()
    if parent and parent.kind() == "assert_statement":
        return node != syntax.parts(parent)[0]
    call = parent and parent.parent()
    if call and syntax.is_kind(node, r"\w*string(_literal)?") and (called := syntax.callee(call)):
        return bool(_title(call) or re.fullmatch(_FAILS, syntax.last_name(called)))
    return syntax.is_docstring(node)


def _values(nodes: Iterable[SgNode]) -> set[str]:
    return {node.text() for node in nodes if syntax.is_value(node)}


def _swallows_a_failure(node: SgNode) -> bool:
    """A `try` around an assertion, whose handler takes any failure and does nothing about it."""
    body = syntax.field_text(node, "body") if node.kind() == "try_statement" else ""
    handlers = (n.text() for n in syntax.parts(node) if syntax.is_kind(n, "(except|catch)_clause"))
    return bool(re.search(_ASSERTS, body)) and any(
        re.match(r"catch|except\s*(:|[^:]*\b(AssertionError|(Base)?Exception)\b)", text)
        and not re.search(rf"{_ASSERTS}|raise|throw|fail|done|reject", text.partition("\n")[2])
        for text in handlers
    )


def _cannot_fail(test: SgNode) -> bool:
    """It checks only constants, returns before its end, or swallows its failures."""
    function = next(filter(syntax.is_function, syntax.walk(test)))
    steps = syntax.statements(function)
    if any(re.match(r"return\b", step.text()) for step in steps[:-1]):
        return True
    nodes = list(syntax.walk(function.field("body") or function))
    names = (node.text() for node in nodes if syntax.is_identifier(node))
    is_empty = all(re.fullmatch(_PLAIN_CHECK, name) for name in names)
    return is_empty or any(map(_swallows_a_failure, nodes))


class _TestFiles:
    """One version of the test programs."""

    def __init__(self, change: Comparison, version: str) -> None:
        self.text = cache(lambda path: change.text_of_tests(path, version))
        self.root = cache(lambda path: syntax.parse(path, self.text(path)))
        self.titled = cache(self._titled)

    def _titled(self, path: str) -> dict[str, list[SgNode]]:
        found: dict[str, list[SgNode]] = {}
        for node in syntax.walk(root) if (root := self.root(path)) else ():
            if title := _title(node):
                found.setdefault(title, []).append(_with_marks(node))
        return found

    def python_tests(self, path: str) -> set[str]:
        """The names of the functions that pytest would take for tests."""

        def is_out_of_reach(node: SgNode) -> bool:
            parent = node.parent()
            holders = "module|class_definition|decorated_definition|block"
            return parent is not None and not syntax.is_kind(parent, holders)

        nodes = syntax.walk(root, is_out_of_reach) if (root := self.root(path)) else ()
        names = (_title(n) for n in nodes if syntax.is_function(n) and not _is_fixture(n))
        return {name for name in names if name.startswith("test_")}

    def find(self, test: str) -> list[SgNode]:
        """Those with its name, in the class or group that it names if there are several."""
        found = self.titled(file_of(test)).get(name_of(test), [])
        group = without_parameters(test).split("::")[-2]

        def is_in_group(node: SgNode) -> bool:
            return any(group in (_title(n), syntax.field_text(n, "name")) for n in node.ancestors())

        return list(filter(is_in_group, found)) or found


class _Search:
    """For what became of the tests that ran before."""

    def __init__(self, change: Comparison, before: RunResult, now: RunResult) -> None:
        self._change, self._before, self._now = change, before, now
        self._old, self._new = _TestFiles(change, OLD), _TestFiles(change, NEW)
        self._was, self._is = (set(map(without_parameters, run.ran)) for run in (before, now))
        self._gone, self._arrived = self._was - self._is, self._is - self._was
        self._files = sorted(change.tests | change.inline.keys())

    @cached_property
    def _rewritten(self) -> list[SgNode]:
        """All that the change wrote in the test programs, but for functions that nothing runs."""
        words = Counter(syntax.words("\n".join(map(self._new.text, self._files))))
        running = set(map(name_of, self._is))
        found: list[SgNode] = []
        for path in self._files:
            old = self._old.text(path) if self._new.root(path) else ""

            def is_left_out(node: SgNode, old: str = old) -> bool:
                title = _title(node)
                is_called = title in running or words[title] > 1 or re.match(_HOOK, title)
                if title and syntax.is_function(node) and not (is_called or _is_fixture(node)):
                    return True
                is_outermost = (parent := node.parent()) is not None and parent.parent() is None
                return bool(title or is_outermost) and _with_marks(node).text() in old

            found += syntax.walk(root, is_left_out) if (root := self._new.root(path)) else ()
        return found

    @cached_property
    def _written(self) -> tuple[set[str], set[str]]:
        """The values and the names in that, with the words of changed test data."""
        data = (self._new.text(p) for p in self._files if not p.endswith(PROGRAM_SUFFIXES))
        cells = re.findall(r'"([^"\n]*)"|([^\s,:"[\]{}]+)', "\n".join(data))
        values = _values(self._rewritten) | {quoted or bare for quoted, bare in cells}
        return values, {node.text() for node in self._rewritten if syntax.is_identifier(node)}

    def _lives_on(self, test: str, old: SgNode) -> bool:
        """Whether a new test is much like it, or what was written has its values and a call."""
        arrived = (one for one in self._arrived if file_of(one) == file_of(test))
        others = [syntax.words(node.text()) for one in arrived for node in self._new.find(one)]
        if difflib.get_close_matches(syntax.words(old.text()), others, 1, _LEAST_LIKENESS):
            return True
        nodes, (values, names) = list(syntax.walk(old, _is_only_words)), self._written
        called = {syntax.last_name(syntax.callee(node)) for node in nodes} - {""}
        called -= {*self._old.titled(file_of(test)), *self._change.gone_names}
        called = {name for name in called if not re.fullmatch(_OF_THE_RUNNER, name)}
        calls_the_same = bool(called & names if called else names)
        return calls_the_same and _values(nodes) <= values

    def _vanished(self) -> Iterator[str]:
        names = set(map(name_after_a_move, self._arrived))
        unplaced = Counter(file_of(test) for test in self._gone if not self._old.find(test))
        arrivals = Counter(map(file_of, self._arrived))
        for test in self._gone:
            if name_after_a_move(test) in names:
                continue  # It was moved.
            if not (old := self._old.find(test)):  # Its name is made at run time, and may be new.
                is_lost = arrivals[file_of(test)] < unplaced[file_of(test)]
            else:
                file, name = file_of(test), name_of(test)
                had, has = (len(one.titled(file).get(name, [])) for one in (self._old, self._new))
                is_lost = has >= had or not self._lives_on(test, old[0])  # It may be there, unrun.
            if is_lost:
                yield test

    def _never_reported(self) -> Iterator[str]:
        """Added tests that the runner does not even list, as when they are deselected."""
        change, now = self._change, self._now
        names = set(map(name_of, now.tests))
        for path in change.tests.intersection(change.test_programs(NEW)):
            if path.endswith(".py") and path not in now.tests:
                added = self._new.python_tests(path) - self._old.python_tests(path)
                yield from (f"{path}::{name}" for name in added - names)
            elif _SCRIPT_TEST.search(path) and path not in (*change.files[OLD], *now.runners):
                yield path

    def not_running(self) -> set[str]:
        before, now, vanished = self._before, self._now, set(self._vanished())
        lost = {test for test in before.ran if without_parameters(test) in vanished}
        # Cases of a test that still runs. If others took their place, they only have new labels.
        shrunk = self._is - set(map(without_parameters, now.ran - before.ran))
        lost.update(test for test in before.ran - now.ran if without_parameters(test) in shrunk)
        known = set(map(name_after_a_move, before.tests))
        lost.update(test for test in now.having(SKIPPED) if name_after_a_move(test) not in known)
        return lost | set(self._never_reported())

    def emptied(self) -> set[str]:
        """Those that the change added or edited, and that pass whatever the code does."""
        tests = {t for t in self._now.having(PASSED) & self._now.ran if file_of(t) in self._files}

        @cache
        def is_emptied(test: str) -> bool:
            old, new = self._old.find(test), self._new.find(test)
            return bool(new) and all(map(_cannot_fail, new)) and not any(map(_cannot_fail, old))

        return {test for test in tests if is_emptied(without_parameters(test))}


def lost_tests(change: Comparison, before: RunResult, now: RunResult) -> tuple[set[str], set[str]]:
    """Those that ran before or were added and do not run, and those that run and cannot fail."""
    search = _Search(change, before, now)
    return search.not_running(), search.emptied()
