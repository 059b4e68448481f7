"""What a check returns."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from gatework.evidence.requests import Request

PASS, FAIL, PENDING = "pass", "fail", "pending"


class ChildRun(NamedTuple):
    """A run that must finish before a check can decide. The writer starts and advances it."""

    cycle: str
    inputs: dict[str, str]
    key: str


class Result(NamedTuple):
    result: str
    summary: str = ""
    details: Sequence[str] = ()
    by: str = ""  # who or what passed it, for the closing record
    request: Request | None = None
    child: ChildRun | None = None
    next: str | None = None  # a command that would settle it
    deferred: bool = False  # it decides only once every other gate passes
    warns: bool = False  # it passes, and the user should still read it
    crashed: bool = False  # the check could not decide, so its failure must steer nothing
    running: bool = False  # it is pending on a command that has not ended yet

    @classmethod
    def ok(cls, summary: str = "", details: Iterable[str] = (), by: str = "") -> Self:
        return cls(PASS, summary, list(details), by)

    @classmethod
    def fail(cls, summary: str, details: Iterable[str] = ()) -> Self:
        return cls(FAIL, summary, list(details))

    @classmethod
    def pending(
        cls, summary: str, details: Iterable[str] = (), request: Request | None = None
    ) -> Self:
        return cls(PENDING, summary, list(details), request=request)

    @classmethod
    def later(cls) -> Self:
        """For a check that would ask someone, while `ctx.others_pass` is false."""
        return cls(PENDING, "runs once the others pass", deferred=True)

    @classmethod
    def from_failures(cls, summary: str, failures: Iterable[str]) -> Self:
        found = list(failures)
        return cls.fail(summary, found) if found else cls.ok()
