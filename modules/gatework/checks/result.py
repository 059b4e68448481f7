"""What a check returns."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from gatework.evidence.requests import Request
from gatework.running.result_store import Job
from gatework.running.results import RunResult

PASS, FAIL, PENDING = "pass", "fail", "pending"


class ChildRun(NamedTuple):
    """A run that must finish before a check can decide. The writer starts and advances it."""

    cycle: str
    inputs: dict[str, str]
    key: str


class CommandRun(NamedTuple):
    job: Job
    result: RunResult
    shown: str  # the command, for a reader


class Result(NamedTuple):
    """`summary`, `details` and `by` are the check's own words, and may be committed."""

    result: str
    summary: str = ""
    details: Sequence[str] = ()
    by: str = ""  # who or what passed it, for the closing record
    request: Request | None = None
    child: ChildRun | None = None
    next: str | None = None  # a command that would settle it
    deferred: bool = False  # it decides only once every other gate passes
    warns: bool = False  # it passes, and the user should still read it
    crashed: bool = False  # it is an error: it fails, and says nothing about what was asked
    running: bool = False  # it is pending on a command that has not ended yet
    output: Sequence[str] = ()  # what a command printed; it may hold secrets, so it is only shown
    could_not_start: bool = False  # it is an error, because a command's program is missing
    applies: bool = True  # if not, it has nothing to say about this change
    seen: Sequence[str] = ()  # what made it pass; shown only where `not` makes that a failure
    ran: CommandRun | None = None  # the run that it rests on
    is_unrun: bool = False  # it is pending only because nothing has run on this code yet

    @property
    def shown(self) -> list[str]:
        """The lines below the summary, for a screen."""
        return [*self.details, *self.output]

    @property
    def has_only_known_failures(self) -> bool:
        return self.ran is not None and self.ran.result.has_only_known_failures

    @classmethod
    def does_not_apply(cls) -> Self:
        return cls(PASS, applies=False)

    @classmethod
    def found(cls, seen: Sequence[str] = ()) -> Self:
        """A pass, for a check that looks for something."""
        return cls(PASS, seen=seen)

    @classmethod
    def ok(cls, summary: str = "", details: Iterable[str] = (), by: str = "") -> Self:
        return cls(PASS, summary, list(details), by)

    @classmethod
    def fail(cls, summary: str, details: Iterable[str] = (), output: Iterable[str] = ()) -> Self:
        return cls(FAIL, summary, list(details), output=list(output))

    @classmethod
    def error(
        cls,
        summary: str = "it could not tell",
        details: Iterable[str] = (),
        output: Iterable[str] = (),
    ) -> Self:
        """The check could not tell. Unlike a failure, it satisfies no `not` and skips no `when`."""
        return cls.fail(summary, details, output)._replace(crashed=True)

    @classmethod
    def pending(
        cls, summary: str, details: Iterable[str] = (), request: Request | None = None
    ) -> Self:
        return cls(PENDING, summary, list(details), request=request)

    @classmethod
    def unrun(cls, summary: str = "it has not run on this code") -> Self:
        return cls(PENDING, summary, is_unrun=True)

    @classmethod
    def later(cls) -> Self:
        """For a check that would ask someone, while `ctx.others_pass` is false."""
        return cls(PENDING, "runs once the others pass", deferred=True)

    @classmethod
    def from_failures(cls, summary: str, failures: Iterable[str]) -> Self:
        found = list(failures)
        return cls.fail(summary, found) if found else cls.ok()
