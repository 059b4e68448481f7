"""What each gate's result means for a change: whether the change is to blame, and for what."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gatework.checks.commands import NO_TEST_COMMAND
from gatework.checks.result import FAIL, PASS, CommandRun
from gatework.engine.gates import Line
from gatework.running import output
from gatework.running.results import NEW, RunResult, identity

PASSED = "passed"
WARNED = "warned"  # it refuses nothing, and a person should still read it
BROKEN = "broken"  # it fails, and the change may be why
OLD = "old"  # only tests that fail without the change fail
UNCHECKED = "unchecked"  # it gave no answer
RUNNING = "running"  # it has given none yet

AtBase = Callable[[CommandRun], RunResult | None]  # how the command ends without the change


class Outcome(NamedTuple):
    line: Line
    state: str
    failed_before: bool = False  # a command whose failure is no named test
    is_no_worse: bool = False  # and its output has no line that it did not have then

    @property
    def run(self) -> RunResult | None:
        return self.line.found.ran.result if self.line.found.ran else None

    @property
    def with_history(self) -> Line:
        """Its line, which then also says if it failed before."""
        if not self.failed_before:
            return self.line
        how = "with the same output" if self.is_no_worse else "though its output differs"
        said = f"It fails without this change too, {how}."
        found = self.line.found
        return self.line._replace(found=found._replace(details=[*found.details, said]))

    def marks(self, but_for: Sequence[str] = ()) -> list[str]:
        """One for each thing that is broken, by which it is known again. `but_for` has tests."""
        found, run = self.line.found, self.run
        if self.state != BROKEN:
            return []
        if run is None:
            return output.marks([self.line.name, found.summary, *found.shown])
        if run.has_unnamed_failure:
            return [str(run.exit_code), *run.marks]
        return [identity(test) for test in run.of_kind(NEW) if test not in but_for]


def _unasked(_: CommandRun) -> None:
    return None


def _of_failure(line: Line, at_base: AtBase) -> Outcome:
    found, ran = line.found, line.found.ran
    if ran is None:
        return Outcome(line, UNCHECKED if found.crashed else BROKEN)
    if not ran.result.has_unnamed_failure:
        return Outcome(line, BROKEN if ran.result.of_kind(NEW) else OLD)
    if ran.result.exit_code in (0, None):
        return Outcome(line, UNCHECKED)
    before = at_base(ran)
    if found.crashed:  # It cannot start, or it crashes. If it could before, the change did that.
        return Outcome(line, BROKEN if before else UNCHECKED)
    if before is None or before.passed:
        return Outcome(line, BROKEN)
    return Outcome(line, BROKEN, True, set(ran.result.marks) <= set(before.marks))


def of(line: Line, at_base: AtBase = _unasked) -> Outcome:
    found = line.found
    if found.result == PASS and found.summary != NO_TEST_COMMAND:
        return Outcome(line, WARNED if found.warns and not found.ran else PASSED)
    if found.result != FAIL:
        return Outcome(line, RUNNING if found.running else UNCHECKED)
    return _of_failure(line, at_base) if line.blocking else Outcome(line, WARNED)
