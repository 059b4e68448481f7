"""Evaluating one gate on an item, and changing nothing."""

from contextlib import nullcontext
from typing import NamedTuple

from gatework.checks import Mode
from gatework.checks.context import Busy
from gatework.checks.result import FAIL, PASS, PENDING
from gatework.engine import gates, sent_back
from gatework.engine.gates import Report
from gatework.service import afresh
from gatework.service.results import next_command
from gatework.support.sealed import Json
from gatework.work.item import Item
from gatework.work.sessions import Caller

DEFAULT_GATE = "objective_complete"
_VERBS = {PASS: "passes", FAIL: "fails", PENDING: "is pending"}
EXIT_CODES = {PASS: 0, FAIL: 1, PENDING: 3}


class Checked(NamedTuple):
    item: Item
    gate: str
    report: Report
    next: str | None

    @property
    def headline(self) -> str:
        verb = _VERBS[self.report.result]
        return f"{self.item.id}: {self.gate} {verb}. {self.report.message}".rstrip()

    def to_json(self) -> Json:
        return {"id": self.item.id, "gate": self.gate} | self.report.to_json()


def check(item: Item, gate: str, caller: Caller, busy: Busy = nullcontext) -> Checked:
    def evaluate(since: float) -> Report:
        fresh = gates.context(item, caller, Mode.CHECK)
        fresh.busy, fresh.runs_since = busy, since
        return gates.evaluate(fresh, [gate])

    report = afresh.checked(item.project, caller, f"{item.id} {gate}", evaluate)
    report, ctx = sent_back.added_to(report, item), gates.context(item, caller, Mode.HOOK)
    following = f"gatework show {item.id}" if report.result == FAIL else next_command(ctx)
    return Checked(item, gate, report, following)
