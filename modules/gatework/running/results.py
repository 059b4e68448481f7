"""What one run of a command showed: how it ended, and the result of each test that it reported."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gatework.running.runners import launchers
from gatework.running.runners.interface import FAILED, PASSED
from gatework.support import prose, shell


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

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.unsettled and not self.ran_nothing

    @property
    def why_it_could_not_start(self) -> str | None:
        """What it said, if it failed because a program that it needs is missing."""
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
            return f"timed out after {timeout:g} s"
        if self.could_not_start:
            return f"cannot run: it exited with {code}"
        if shell.was_killed(code):
            return f"was killed: it exited with {code if code > 0 else 128 - code}"
        if code:
            return f"exited with {code}"
        if self.ran_nothing:
            return "ran no test, so it proves nothing"
        return f"passed twice, but each time these changed: {prose.some(list(self.unsettled))}"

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


def file_of(test: str) -> str:
    return test.partition("::")[0]


def without_parameters(test: str) -> str:
    file, separator, name = test.partition("::")
    return file + separator + (name.partition("[")[0] if file.endswith(".py") else name)


def name_of(test: str) -> str:
    """The test's own name, without its file, class or parameters."""
    return without_parameters(test).rpartition("::")[2]
