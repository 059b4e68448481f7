"""The ways in which the work on an item can fall short, and what came of it in the end.

A `summary` or a `reason` is in gatework's own words, and is committed. `details` and `quoted` may
hold what a program printed, and so a secret. They are shown, and kept in the local log.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gatework.engine.gates import GateReport
from gatework.features.loop.branches import PARKED
from gatework.features.loop.worktree import SetAside
from gatework.running.results import KNOWN, NEW
from gatework.service import wording
from gatework.service.results import Step
from gatework.support import prose
from gatework.support.errors import BadFile, GateworkError
from gatework.work.sessions import Caller

# What the loop does to an item is an agent's doing: it may neither approve nor sign off.
LOOP = Caller("loop", unseen=True, driver="loop")

# Why an item is parked. It decides whether the next run takes the item again.
GATES = "gates"  # its attempts are used up: only once someone has changed it
PERSON = "person"  # once a person has answered
REVIEW = "review"  # once a person has signed off, or there is a reviewer
CIRCUMSTANCES = "circumstances"  # nothing in the work itself, such as a limit: always


def with_quote(own: str, quoted: str) -> str:
    return f"{own}: {prose.clip(prose.one_line(quoted), 600)}" if quoted else own


class Refusal(NamedTuple):
    """Why the work did not close or land. The next attempt is told."""

    summary: str
    details: Sequence[str] = ()
    quoted: str = ""
    tests: Sequence[str] = ()  # the new failures, or else the known ones
    has_only_known_failures: bool = False
    has_output: bool = False  # among its details
    cannot_run: bool = False  # a gate's command could not even start

    def __str__(self) -> str:
        return with_quote(self.summary, self.quoted)

    @classmethod
    def of_report(cls, report: GateReport) -> Refusal:
        lines = [ln for ln in report.lines if ln.blocking and not ln.found.deferred]
        failing = report.failing
        unsettled = failing or [ln for ln in lines if ln.found is report.waiting_on]
        return cls(
            prose.one_line("; ".join(f"{ln.name}: {ln.found.summary}" for ln in unsettled)),
            wording.report_lines(report, brief=True),
            tests=report.tests_of_kind(NEW) or report.tests_of_kind(KNOWN),
            has_only_known_failures=report.has_only_known_failures,
            has_output=any(ln.found.output for ln in failing),
            cannot_run=any(ln.found.could_not_start for ln in failing),
        )

    @classmethod
    def of_step(cls, step: Step) -> Refusal:
        found = cls.of_report(step.report)
        details = list(found.details)
        if step.request:
            details.append(f"{step.request.id}: {step.request.question.prompt}")
        if step.next_answers:
            details.append(f"Next: {step.next}")
        summary = found.summary or prose.one_line(wording.headline(step))
        return found._replace(summary=summary, details=details)

    @classmethod
    def of_error(cls, error: GateworkError) -> Refusal:
        if isinstance(error, BadFile):
            return cls(prose.one_line(error.message), [error.advice])
        return cls("it could not be closed", [error.advice], error.message)


class Parked(Exception):
    """No further attempt can help now."""

    def __init__(
        self, cause: str, reason: str, details: Sequence[str] = (), quoted: str = ""
    ) -> None:
        super().__init__(with_quote(prose.one_line(reason), quoted))
        self.cause, self.reason = cause, prose.one_line(reason)
        self.details, self.quoted = details, quoted
        self.has_output = bool(quoted)

    @classmethod
    def over(cls, refusal: Refusal, reason: str, quoted: str = "") -> Parked:
        parked = cls(GATES, reason, refusal.details, quoted or refusal.quoted)
        parked.has_output |= refusal.has_output
        return parked


class CannotSetUp(Parked):
    """A workspace cannot be made, or the gates cannot run in one."""

    def __init__(
        self, reason: str, fix: str, details: Sequence[str] = (), quoted: str = ""
    ) -> None:
        super().__init__(CIRCUMSTANCES, reason, details, quoted)
        self.fix = fix
        self.refusal = Refusal(self.reason, details, quoted, has_output=True, cannot_run=True)


class Interrupted(BaseException):
    """Ctrl-C. It is no Exception, so that no gate takes it for a check that crashed."""


class Outcome(NamedTuple):
    id: str
    title: str
    outcome: str  # landed, proposed or parked
    attempts: int
    reason: str | None
    seconds: float
    cost: float | None  # in US dollars, if the client tells
    branch: str  # where the work is
    worktree: str | None
    log: str | None  # of the last attempt
    details: list[str]  # of the reason, such as a gate's output
    set_aside: list[SetAside]
    url: str | None  # of its pull request

    @property
    def has_passed(self) -> bool:
        return self.outcome != PARKED

    def to_json(self) -> dict[str, object]:
        return self._asdict() | {"set_aside": [one._asdict() for one in self.set_aside]}
