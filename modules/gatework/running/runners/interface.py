"""What gatework knows of a test runner, and the values that pass between the two."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from gatework.running.runners.signs import Sign, has_any

PASSED, FAILED, SKIPPED = "passed", "failed", "skipped"
STARTED = "started"  # and it had not ended when the run did
QUARANTINED = "quarantined"  # it failed, and a person has accepted that
PLANTED = "gatework_planted"  # in the name of each test that the proof plants
NO_TEST = "gatework_selects_nothing"  # in no test's name


class ReportRequest(NamedTuple):
    """Asks whichever runners a command starts to report each test."""

    command: str
    root: Path  # of the project; tests are named from there
    folder: Path  # for the reports; each one's name begins with its runner's, up to a dash or dot
    files: Iterable[str]  # of the code, from the root
    own_report: str = ""  # JUnit XML that the command writes by itself: a file, folder or glob
    only: Sequence[str] = ()  # if the runner can, just the tests whose names hold one of these
    left_out: Sequence["Case"] = ()  # if the runner can, their failures must not count
    cwd: str = ""  # where it runs, from the root
    only_files: Sequence[str] = ()  # if the runner can, just the tests in these
    ignores_coverage: bool = False  # too little of it must not fail the run
    is_sample: bool = False  # if the runner can, it fails anyway, so that make records no pass

    @property
    def may_bail(self) -> bool:
        """Whether the first failures are all that is wanted."""
        return self.is_sample and not self.only


class Case(NamedTuple):
    """One test in a report. With no names, it is a file that could not be loaded."""

    file: str
    names: list[str]
    outcome: str
    runner: str
    address: str = ""  # the file as its runner names it, if that differs
    reason: str = ""  # the runner's words for why it failed
    seconds: float = 0
    at: float = 0  # when it was reported, if that is known

    @property
    def test(self) -> str:
        return "::".join([self.file, *self.names])


class Runner(Protocol):
    """A module subclasses this, and sets only what is known of its runner."""

    name: str  # its module's
    signs: Sequence[Sign] = ()
    usual_command: str = ""  # for a project with one of those signs
    test_files: str = ""  # a regular expression for their paths; set if it can run just some
    holds_tests: str = ""  # one for such a file's text, where its path does not tell
    called_by: str = ""  # one for a script that starts it, if that need not hold its name
    # Regular expressions for a line of its output, in any letter case.
    ran_none: str
    ran_some: str
    stopped_early: str = ""  # at a failure, with tests left to run
    rejected_request: str = ""  # it does not take what `variables` gave it
    can_leave_out: bool = False  # it acts on `ReportRequest.left_out`
    failing_test: str = ""  # to append to a file of tests; its name holds PLANTED

    def is_used_in(self, folder: Path) -> bool:
        """Whether the package there has tests for it."""
        return has_any(folder, self.signs)

    def command(self, root: Path) -> str:
        """What runs the tests of a project that has one of its signs."""
        return self.usual_command

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        """What to change in `env` so that it does what is asked, and reports each test.

        A report is JUnit XML, jest's JSON, or events.
        """
        return {}

    def arguments(self, request: ReportRequest) -> list[str]:
        """For one that Node starts. In them, `{report}` is the file for its report."""
        return []

    def shadowed(self, left_out: Case, root: Path, reported: Mapping[str, str]) -> set[str]:
        """The names of other tests that it leaves out with that one, which must then run apart."""
        return set()
