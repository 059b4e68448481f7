"""What goes into the executor, and what comes out."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from gatework.checks import Context
from gatework.checks.context import Busy
from gatework.checks.result import FAIL
from gatework.config.model import Cycle, Phase
from gatework.engine.gates import GateReport
from gatework.support.sealed import Json
from gatework.work.sessions import Caller

WORKING, WAITING, BLOCKED, FINISHED = "working", "waiting", "blocked", "finished"


class Event(NamedTuple):
    """`kind` is start, advance, edit, claim, back, pause, defer, close, abandon or reopen.

    A driver may send an event of its own, with the function that decides it.
    """

    kind: str
    caller: Caller
    cycle: str | None = None  # start
    take: bool = False  # start
    phase: str = ""  # back
    reason: str = ""  # back, pause, abandon
    observe: Sequence[str] = ()  # close
    sign_off: bool = False  # close
    through: bool = False  # start, advance: also pass each phase that has nothing left to do
    until: str | None = None  # defer: the day, as YYYY-MM-DD
    busy: Busy = nullcontext
    follows: bool = False  # it continues a step that has already moved the item
    quick: bool = False  # start: `cycle` is the one for small fixes, and nobody named it
    any_run_since: float = math.inf  # close: even a failed run since then is not made again
    decide: "Callable[[Context, Event], Decision] | None" = None


class Visit(NamedTuple):
    cycle: Cycle
    phase: Phase


class Transition(NamedTuple):
    """A change for the writer to make. The open entry ends up claimed by the caller."""

    enter: Sequence[Visit] = ()
    remarks: Mapping[str, Any] = {}  # for the history entry that is open now
    why: Mapping[str, Any] = {}  # for the first entry that is entered
    begins_work: bool = False
    release: bool = False  # nobody holds it afterwards
    record: Json | None = None  # the closing record: it closes the item, or ends the run
    archive: bool = False
    reopen: bool = False
    starts: bool = False  # it is the item's `start`
    frees_config: bool = False  # the gate config may change without a sign-off from here on
    afresh: bool = False  # the ledger forgets the work so far
    status: str | None = None  # an open status, such as deferred
    fields: Mapping[str, Any] = {}  # frontmatter that changes with it
    assigned: Sequence[str] | None = None  # for the ledger: whom `start` made an assignee
    chosen: str | None = None  # for the ledger: the cycle that a person named


class Decision(NamedTuple):
    state: str
    report: GateReport = GateReport()
    transition: Transition | None = None
    goes_on: bool = False  # the executor should be asked again
    notes: Sequence[str] = ()


def stopped(report: GateReport, transition: Transition | None = None) -> Decision:
    """The decision when a gate did not pass."""
    return Decision(BLOCKED if report.result == FAIL else WAITING, report, transition)
