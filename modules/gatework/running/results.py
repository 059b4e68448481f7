"""What one run of a command showed: how it ended, and the result of each test that it reported."""

import re
from collections.abc import Mapping, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from gatework.running.runners import launchers
from gatework.running.runners.interface import FAILED, PASSED, QUARANTINED, Case
from gatework.support import prose, shell
from gatework.support.hashing import fingerprint

# The kinds of failing test.
NEW = "new"  # the change broke it, or that cannot be ruled out
KNOWN = "known"  # it fails at the base too
FLAKY = "flaky"  # it failed, and then passed in the same command on the same code
KINDS = (NEW, KNOWN, FLAKY)

CUT_NAME = r"\[case-([0-9a-f]{10})\]$"  # ends a name whose parameters were taken out
Place = tuple[str, int, str]  # a file from the project's root, a line, and what is wrong there


class RunResult(NamedTuple):
    exit_code: int | None  # None: it timed out, or was stopped
    output: list[str]  # its last lines
    tests: Mapping[str, str] = {}  # by FILE::NAME; a file that could not be loaded is there as FILE
    runners: Mapping[str, str] = {}  # by file: the name of the one that ran its tests
    ran_nothing: bool = False  # it had to run a test, and its runner says that it ran none
    seconds: float = 0
    at: float = 0  # when it ended
    digest: str = ""  # of the code that it is about
    unsettled: Sequence[str] = ()  # files that changed during the run, and again during a second

    # What a failure's output says.
    places: Sequence[Place] = ()
    marks: Sequence[str] = ()  # one for each line, to tell a later failure from this one
    stopped_early: bool = False  # it left tests unrun
    partly: bool = False  # its files were given in batches, and some of those passed

    # Its tests.
    addresses: Mapping[str, str] = {}  # by file: its runner's name for it
    reasons: Mapping[str, Place] = {}  # by failing test
    excerpts: Mapping[str, Sequence[str]] = {}  # by the first few of those: the runner's last lines
    kinds: Mapping[str, str] = {}  # by test: one of KINDS
    base: str | None = None  # the commit that those kinds go by; None if it was no commit
    added: Sequence[str] = ()  # the new failures whose tests the change brought
    recovered: Sequence[str] = ()  # quarantined tests that pass
    fails_otherwise: bool = False  # it also fails with its known failures left out
    hanging: Sequence[str] = ()  # those that had been running for long when its time was up
    file_seconds: Mapping[str, float] = {}  # what the tests of each file took

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not (
            self.unsettled or self.ran_nothing or self.stopped_early
        )

    @property
    def why_it_could_not_start(self) -> str | None:
        """What it said, if it failed because a program that it needs is missing."""
        if self.having(FAILED) and not self.fails_otherwise:
            return None  # Those ran, whatever they printed.
        if self.exit_code in shell.CANNOT_RUN:
            return "".join(self.output[-1:])
        return launchers.missing_program(self.output) if self.exit_code else None

    @property
    def could_not_start(self) -> bool:
        return self.why_it_could_not_start is not None

    @property
    def said_no(self) -> bool:
        """Whether it ran to its end and failed. Any other run that did not pass decides nothing."""
        code = self.exit_code
        return bool(code and not self.could_not_start and not shell.was_killed(code))

    def cause(self, timeout: float) -> str:
        """Why it did not pass, to follow the command."""
        if (code := self.exit_code) is None:
            names = prose.some(list(map(name_of, self.hanging)), 3)
            return f"timed out after {timeout:g} s" + (f", in {names}" if names else "")
        if self.could_not_start:
            return f"cannot run: it exited with {code}"
        if shell.was_killed(code):
            return f"was killed: it exited with {code if code > 0 else 128 - code}"
        if code:
            return f"exited with {code}"
        if self.stopped_early:
            return "ended before all its tests had run"
        if self.ran_nothing:
            return "ran no test, so it proves nothing"
        return f"passed twice, but each time these changed: {prose.some(list(self.unsettled))}"

    def having(self, *outcomes: str) -> set[str]:
        return {test for test, outcome in self.tests.items() if outcome in outcomes}

    @property
    def ran(self) -> set[str]:
        return {test for test in self.having(PASSED, FAILED, QUARANTINED) if "::" in test}

    def of_kind(self, kind: str) -> list[str]:
        return sorted(test for test, own in self.kinds.items() if own == kind)

    @property
    def has_unnamed_failure(self) -> bool:
        """Whether it fails for some cause other than the tests that it names."""
        is_named = bool(self.of_kind(NEW) or self.of_kind(KNOWN))
        return not self.passed and (self.fails_otherwise or not is_named)

    @property
    def has_only_known_failures(self) -> bool:
        return self.said_no and not self.has_unnamed_failure and not self.of_kind(NEW)

    def case(self, test: str) -> Case:
        """A test that it reported, as its runner knows it."""
        file, *names = test.split("::")
        runner, address = self.runners.get(file, ""), self.addresses.get(file, "")
        return Case(file, names, self.tests[test], runner, address)

    @property
    def failed_whole(self) -> bool:
        """It failed, and there is no report to say which tests did."""
        return not self.tests and self.exit_code not in (0, None)

    def fails(self, test: str) -> bool:
        outcome = self.tests.get(test) or self.tests.get(file_of(test))
        return outcome == FAILED or self.failed_whole

    def passes(self, test: str) -> bool:
        return self.tests.get(test) == PASSED if self.tests else self.exit_code == 0


def file_of(test: str) -> str:
    return test.partition("::")[0]


def without_parameters(test: str) -> str:
    file, separator, name = test.partition("::")
    begins = {"py": "[", "go": "/"}.get(file.rpartition(".")[2])
    return file + separator + (name.partition(begins)[0] if begins else name)


def name_of(test: str) -> str:
    """The test's own name, without its file, class or parameters."""
    return without_parameters(re.sub(CUT_NAME, "", test)).rpartition("::")[2]


def name_after_a_move(test: str) -> str:
    """Its name, without the module that a Python doctest has in front of it."""
    way = file_of(test).removesuffix(".py").split("/")
    return ".".join(dropwhile(way.__contains__, name_of(test).split("."))) or name_of(test)


def identity(test: str) -> str:
    """The same for a test's whole name and for any form of it that was cut to be committed."""
    cut = re.search(CUT_NAME, test)
    return cut[1] if cut else fingerprint(test)[:10]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def body_of(text: str, name: str) -> str | None:
    """A test's text without its name or spacing: its first line, and what is indented below."""
    lines = [line for line in text.splitlines() if line.strip()]
    start = re.compile(rf"(def |func |fn |[\"'`]){re.escape(name)}[(\"'`]")
    for number, line in enumerate(lines):
        if found := start.search(line):
            depth = _indent(line)
            below = takewhile(lambda later: _indent(later) > depth, lines[number + 1 :])  # noqa: B023
            return "".join("".join([line[found.end() :], *below]).split())
    return None


def place_text(place: Place) -> str:
    file, line, why = place
    return f"{file}:{line}: {why}"
