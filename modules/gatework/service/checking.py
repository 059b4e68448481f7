"""Looking, and changing nothing: one gate on an item, and the whole audit."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import NamedTuple

from gatework.checks import Mode
from gatework.checks.context import Busy
from gatework.checks.result import FAIL, PASS, PENDING
from gatework.config import registry
from gatework.config.project import Project
from gatework.engine import closing, gates
from gatework.engine.gates import GateReport
from gatework.service.results import next_command
from gatework.support import cache, files
from gatework.support.hashing import fingerprint
from gatework.support.sealed import Json
from gatework.teams import audit
from gatework.teams.audit import Finding
from gatework.work.index import Row
from gatework.work.item import Item
from gatework.work.sessions import Caller


def checked_afresh(
    project: Project, caller: Caller, what: str, evaluate: Callable[[float], GateReport]
) -> GateReport:
    """`evaluate` gets the time from which runs count. While one is under way, that time stays."""
    name = f"checks/{fingerprint([what, caller.session])}"
    began = cache.load(str(project.root), name)
    since = began if isinstance(began, float) else time.time()
    report = evaluate(since)
    if any(line.found.running for line in report.lines):
        cache.save(str(project.root), name, since)
    elif began is not None:
        files.remove(project.state / "cache" / name)
    return report


DEFAULT_GATE = "objective_complete"
_VERBS = {PASS: "passes", FAIL: "fails", PENDING: "is pending"}
EXIT_CODES = {PASS: 0, FAIL: 1, PENDING: 3}


def verdict(gate: str, report: GateReport) -> str:
    return f"{gate} {_VERBS[report.result]}."


class Checked(NamedTuple):
    item: Item
    gate: str
    report: GateReport
    next: str | None

    @property
    def headline(self) -> str:
        return f"{self.item.id}: {verdict(self.gate, self.report)} {self.report.message}".rstrip()

    def to_json(self) -> Json:
        return {"id": self.item.id, "gate": self.gate} | self.report.to_json()


def check(item: Item, gate: str, caller: Caller, busy: Busy = nullcontext) -> Checked:
    def evaluate(since: float) -> GateReport:
        fresh = gates.context(item, caller, Mode.CHECK)
        fresh.busy, fresh.runs_since = busy, since
        return gates.evaluate(fresh, [gate])

    report = checked_afresh(item.project, caller, f"{item.id} {gate}", evaluate)
    report, ctx = closing.with_sent_back(report, item), gates.context(item, caller, Mode.HOOK)
    following = f"gatework show {item.id}" if report.result == FAIL else next_command(ctx)
    return Checked(item, gate, report, following)


def whole_audit(project: Project, rows: list[Row]) -> list[Finding]:
    audits = [audit.of_items, *registry.every(project.config, "audit").values()]
    return [finding for find in audits for finding in find(project, rows)]
