"""The ways in which the work on an item can fall short, and what came of it in the end."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gatework.checks.result import FAIL
from gatework.service import wording
from gatework.service.results import Step
from gatework.support import prose
from gatework.support.errors import GateworkError

# Why an item is parked. It decides whether the next run takes the item again.
GATES = "gates"  # its attempts are used up: only once someone has changed it
PERSON = "person"  # once a person has answered
REVIEW = "review"  # once a person has signed off, or there is a reviewer
CIRCUMSTANCES = "circumstances"  # nothing in the work itself, such as a limit: always


class Refusal(NamedTuple):
    """Why the work did not close or land. The next attempt is told."""

    summary: str
    details: Sequence[str] = ()

    @classmethod
    def of_step(cls, step: Step) -> Refusal:
        lines = [ln for ln in step.report.lines if ln.blocking and not ln.found.deferred]
        failing = [ln for ln in lines if ln.found.result == FAIL]
        unsettled = failing or [ln for ln in lines if ln.found is step.report.waiting_on]
        summary = "; ".join(f"{line.name}: {line.found.summary}" for line in unsettled)
        details = wording.report_lines(step.report, brief=True)
        if step.request:
            details.append(f"{step.request.id}: {step.request.question.prompt}")
        if step.next_answers:
            details.append(f"Next: {step.next}")
        return cls(prose.one_line(summary or wording.headline(step)), details)

    @classmethod
    def of_error(cls, error: GateworkError) -> Refusal:
        return cls(prose.one_line(error.message), [error.advice])


class Parked(Exception):
    """No further attempt can help now."""

    def __init__(self, cause: str, reason: str, details: Sequence[str] = ()) -> None:
        super().__init__(reason)
        self.cause, self.reason, self.details = cause, prose.one_line(reason), details


class Interrupted(BaseException):
    """Ctrl-C. It is no Exception, so that no gate takes it for a check that crashed."""


class Outcome(NamedTuple):
    id: str
    title: str
    outcome: str  # landed or parked
    attempts: int
    reason: str | None
    seconds: float
    cost: float | None  # in US dollars, if the client tells
    branch: str  # where the work is
    worktree: str | None
    log: str | None  # of the last attempt
    details: list[str]  # of the reason, such as a gate's output
