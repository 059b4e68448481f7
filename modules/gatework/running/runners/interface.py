"""What gatework knows of a test runner, and the values that pass between the two."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

PASSED, FAILED, SKIPPED = "passed", "failed", "skipped"
PLANTED = "gatework_planted"  # in the name of each test that the proof plants


class Sign(NamedTuple):
    """A file that shows how a project runs its tests."""

    glob: str  # from the project's root
    holds: str = ""  # a regular expression that it must match


class ReportRequest(NamedTuple):
    """Asks whichever runners a command starts to report each test."""

    command: str
    root: Path  # where it runs
    folder: Path  # for the reports; each one's name begins with its runner's, up to a dash or dot
    files: Iterable[str]  # of the code, from the root
    own_report: str = ""  # JUnit XML that the command writes by itself: a file, folder or glob
    only: Sequence[str] = ()  # if the runner can, just the tests whose names hold one of these


class Case(NamedTuple):
    """One test in a report. With no names, it is a file that could not be loaded."""

    file: str
    names: list[str]
    outcome: str
    runner: str


class Runner(Protocol):
    """A module subclasses this, and sets only what is known of its runner."""

    name: str  # its module's
    signs: Sequence[Sign] = ()
    usual_command: str = ""  # for a project with one of those signs
    # Regular expressions for a line of its output, in any letter case.
    ran_none: str
    ran_some: str
    failing_test: str = ""  # to append to a file of tests; its name holds PLANTED
    loads_files_alone: bool = False  # so that to empty the other test files only saves time

    def command(self, root: Path) -> str:
        """What runs the tests of a project that has one of its signs."""
        return self.usual_command

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        """What to change in `env` so that it writes a report, as JUnit XML or as jest's JSON."""
        return {}
