"""Evaluating gates: all, any, not, when, blocking, and the checks at their leaves.

An error is a failure that decides nothing. It stays one through `all`, `not` and `when`. Only
another member's own pass gets an `any` past it.

A check that does not apply, such as a linter with no changed file, decides nothing either. It
refuses nothing under `not`, and in an `any` it leaves the decision to the others.
"""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from gatework.checks import Context, Mode, Result
from gatework.checks.result import FAIL, PASS, PENDING
from gatework.config import registry
from gatework.config.model import Config, Table
from gatework.config.project import Project
from gatework.config.registry import GATE_KEYS
from gatework.running import result_store
from gatework.running.results import RunResult
from gatework.support import files, sealed
from gatework.support.errors import GateworkError
from gatework.work.item import EVIDENCE, Item
from gatework.work.sessions import Caller

DEFINITION = f"{EVIDENCE}/definition.json"
_LATER = "later"
_WORST_FIRST = (FAIL, PENDING, _LATER, PASS)
_BEST_FIRST = (PASS, PENDING, _LATER, FAIL)


class Line(NamedTuple):
    """One check's result, under the name of its gate."""

    name: str
    found: Result
    blocking: bool = True

    def to_json(self) -> sealed.Json:
        """For a screen. It holds commands' output, so it must not be stored."""
        details = [text for text in (self.found.summary, *self.found.shown) if text]
        values: sealed.Json = {"name": self.name, "result": self.found.result, "details": details}
        values |= {"error": True} if self.found.crashed else {}
        return values if self.blocking else values | {"blocking": False}


class GateReport(NamedTuple):
    result: str = PASS
    lines: Sequence[Line] = ()
    message: str = ""  # of the first gate that failed and has one
    applies: bool = True  # if not, it passes and has no lines

    @property
    def passed(self) -> bool:
        return self.result == PASS

    @property
    def crashed(self) -> bool:
        """Whether it fails with an error."""
        return any(line.blocking and line.found.crashed for line in self.lines)

    @property
    def failing(self) -> list[Line]:
        return [line for line in self.lines if line.blocking and line.found.result == FAIL]

    @property
    def next_command(self) -> str | None:
        """The first that a failing line offers."""
        return next((line.found.next for line in self.failing if line.found.next), None)

    @property
    def runs(self) -> list[RunResult]:
        """Those that its lines rest on."""
        return [line.found.ran.result for line in self.lines if line.found.ran]

    def tests_of_kind(self, kind: str) -> list[str]:
        """The failing tests that are new, known or flaky."""
        return sorted({test for run in self.runs for test in run.of_kind(kind)})

    @property
    def has_only_known_failures(self) -> bool:
        """Whether it fails, and only through tests that fail without the change too."""
        failing = self.failing
        return bool(failing) and all(line.found.has_only_known_failures for line in failing)

    @property
    def is_a_clear_no(self) -> bool:
        """Whether it fails in a way that satisfies a `not`, and skips what a `when` guards."""
        partly = any(line.found.ran and line.found.ran.result.partly for line in self.failing)
        return self.result == FAIL and not (self.crashed or partly)

    def to_json(self) -> sealed.Json:
        checks = [line.to_json() for line in self.lines]
        return {"result": self.result, "checks": checks, "message": self.message}

    @property
    def waiting_on(self) -> Result | None:
        """The first check that is pending on something other than its fellows."""
        found = (line.found for line in self.lines if line.blocking)
        return next((one for one in found if one.result == PENDING and not one.deferred), None)


_DOES_NOT_APPLY = GateReport(applies=False)


def config_of(item: Item) -> Config:
    """A run keeps the definition that it started with."""
    config = item.project.config
    frozen = sealed.read(item.folder / DEFINITION) if item.is_run else None
    if frozen is None:
        return config
    tables = config.stored()
    return Config.load(tables | {key: tables[key] | own for key, own in frozen["config"].items()})


def context(subject: Item | Project, caller: Caller, mode: Mode) -> Context:
    config = config_of(subject) if isinstance(subject, Item) else subject.config
    return Context(subject, caller, mode, config, _as_result)


def _as_result(ctx: Context, gate: str) -> Result:
    """For a check that builds on another gate. What has just been checked is not run again."""
    outer = ctx.gate
    report = _Evaluation(ctx, dict(ctx.results) if ctx.argument is None else {}).gate(gate)
    ctx.gate = outer
    if len(report.lines) == 1 and report.lines[0].blocking:
        return report.lines[0].found
    return _folded(report.result, "", report.lines)


def _told_apart(lines: Sequence[Line]) -> list[Line]:
    """Gates that are written in place have their parent's name. Several of one name get numbers."""
    counts, numbers, found = Counter(line.name for line in lines), Counter[str](), []
    for name, result, blocking in lines:
        numbers[name] += 1
        if counts[name] == 1:
            found.append(Line(name, result, blocking))
        else:
            named = result._replace(summary=result.summary or result.by)
            found.append(Line(f"{name}[{numbers[name]}]", named, blocking))
    return found


def _folded(result: str, summary: str, lines: Sequence[Line]) -> Result:
    """Several checks as one."""
    lines = _told_apart(lines)
    said = ((ln.name, text) for ln in lines for text in (ln.found.summary, *ln.found.details))
    details = [f"{name}: {text}" for name, text in said if text]
    output = [f"{line.name}: {text}" for line in lines for text in line.found.output if text]
    report = GateReport(lines=lines)
    waiting = report.waiting_on if result == PENDING else None
    found = waiting or Result(PENDING if result == _LATER else result, deferred=result == _LATER)
    crashed = result == FAIL and report.crashed
    lacks = crashed and any(line.blocking and line.found.could_not_start for line in lines)
    if result == FAIL:
        found = found._replace(next=report.next_command)
    found = found._replace(by="", ran=None, crashed=crashed, could_not_start=lacks)
    return found._replace(summary=summary, details=details, output=output)


def _passed_by_one(reports: Sequence[GateReport]) -> Result:
    """An `any` whose last report passes. It still names what could not run, and what warns."""
    passing = reports[-1]
    by = ", ".join(line.found.by or line.name for line in passing.lines)
    noted = [  # A pass is recorded with its details, and an error's must not be.
        Line(line.name, Result.error(line.found.summary, output=line.found.shown))
        for report in reports
        for line in report.lines
        if line.found.crashed
    ]
    noted += (line for line in passing.lines if line.found.warns)
    seen = [text for line in passing.lines for text in line.found.seen]
    return _folded(PASS, "", noted)._replace(by=by, warns=bool(noted), seen=seen)


class _Evaluation:
    def __init__(self, ctx: Context, checked: dict[int, Result]) -> None:
        self.ctx, self.checked = ctx, checked
        self.named: dict[str, GateReport] = {}

    def on_standing_passes(self, gates: Sequence[str]) -> GateReport:
        """A later check may see a command fail, and so end the pass that an earlier one used."""
        if self.ctx.mode < Mode.CHECK:
            return self.all(gates)
        ended = result_store.last_ended(self.ctx.project)
        report = self.all(gates)
        if report.result == FAIL or ended == result_store.last_ended(self.ctx.project):
            return report
        self.named.clear()
        for key in [key for key, one in self.checked.items() if one.result == PASS]:
            del self.checked[key]
        return self.all(gates)

    def all(self, gates: Iterable[str | Table], name: str = "") -> GateReport:
        reports = [self.gate(gate, name) for gate in gates]
        # A gate that stands inside several others is evaluated once, and shown once. It blocks if
        # it does in one of them.
        every = [((ln.name, id(ln.found)), ln) for report in reports for ln in report.lines]
        lines = dict(every) | {key: line for key, line in every if line.blocking}
        return GateReport(
            min((report.result for report in reports), key=_WORST_FIRST.index, default=PASS),
            list(lines.values()),
            next((report.message for report in reports if report.message), ""),
            not reports or any(report.applies for report in reports),
        )

    def gate(self, gate: str | Table, inside: str = "") -> GateReport:
        if not isinstance(gate, str):
            return self.table(gate, f"{inside}.{gate['check']}" if "check" in gate else inside)
        if gate not in self.named:
            self.ctx.within.append(gate)
            try:
                self.named[gate] = self.table(self.ctx.config.gate(gate), gate)
            finally:
                self.ctx.within.pop()
        return self.named[gate]

    def table(self, gate: Table, name: str) -> GateReport:
        condition = self.gate(gate["when"], name) if "when" in gate else GateReport()
        if not (condition.applies or self.ctx.takes_every_file):
            return _DOES_NOT_APPLY
        # Tests that failed before the change must not switch off what else would judge it.
        if not (condition.passed or condition.has_only_known_failures):
            if condition.is_a_clear_no:
                return GateReport()
            report = condition
        elif "check" in gate:
            if not (found := self.check(gate, name)).applies:
                return _DOES_NOT_APPLY
            report = GateReport(_LATER if found.deferred else found.result, [Line(name, found)])
        elif "all" in gate:
            report = self.all(gate["all"], name)
        else:
            report = self.any(gate["any"], name) if "any" in gate else self.opposite(gate, name)
        if not gate.get("blocking", True):
            lines = [line._replace(blocking=False) for line in report.lines]
            return GateReport(PASS, lines, applies=report.applies)
        if report.result == FAIL and "message" in gate:
            return report._replace(message=gate["message"])
        return report

    def any(self, gates: list[str | Table], name: str) -> GateReport:
        reports = []
        for gate in gates:
            if (report := self.gate(gate, name)).applies:
                reports.append(report)
                if report.passed:
                    return GateReport(PASS, [Line(name, _passed_by_one(reports))])
        if not reports:
            return _DOES_NOT_APPLY
        result = min((report.result for report in reports), key=_BEST_FIRST.index)
        lines = [line for report in reports for line in report.lines]
        return GateReport(result, [Line(name, _folded(result, "one of these must pass", lines))])

    def opposite(self, gate: Table, name: str) -> GateReport:
        inner = self.gate(gate["not"], name)
        if not (inner.applies and (inner.passed or inner.is_a_clear_no)):
            return inner
        if not inner.passed:
            return GateReport(PASS, [Line(name, Result.ok())])
        what = gate["not"] if isinstance(gate["not"], str) else "the gate inside it"
        found = [line.found for line in inner.lines]
        details = [text for one in found for text in (one.by, one.summary) if text]
        output = [text for one in found for text in one.seen]
        refusal = Result.fail(f"{what} passes, and must not", details, output)
        return GateReport(FAIL, [Line(name, refusal)])

    def check(self, gate: Table, name: str) -> Result:
        ctx, found = self.ctx, self.checked.get(id(gate))
        if found is None or (found.deferred and ctx.others_pass):
            ctx.gate = name
            options = {key: value for key, value in gate.items() if key not in GATE_KEYS}
            check = partial(call, ctx, "check", gate["check"], options)
            found = self.checked[id(gate)] = ctx.schedule(gate, check) if ctx.schedule else check()
            if found.result == PENDING and gate.get("blocking", True):
                ctx.others_pass = False  # Ask one thing at a time.
        return found


def call(ctx: Context, kind: str, name: str, options: Table) -> Result:
    """A check that crashes is an error. An exception may quote a command, so its text is output."""
    try:
        found = registry.find(ctx.config, kind, name)(ctx, **options)
    except files.Changed:
        raise
    except GateworkError as error:
        lines = error.message.splitlines()
        if error.code == "git":
            return Result.error("git failed", output=lines)
        return Result.error(lines[0], [error.advice], lines[1:])
    except (Exception, SystemExit) as error:
        import traceback

        frame, what = traceback.extract_tb(error.__traceback__)[-1], type(error).__name__
        place = f"at {os.path.basename(frame.filename)}:{frame.lineno}"
        return Result.error(f"the check crashed: {what}", [place], f"{what}: {error}".splitlines())
    if not isinstance(found, Result) or found.result not in (PASS, FAIL, PENDING):
        summary = f"the check returned {type(found).__name__}, not a Result"
        return Result.error(summary, output=[f"{found!r:.80}"])
    return Result(*found)  # A copy: a check may give every gate one constant.


def rules(ctx: Context, kind: str) -> GateReport:
    """The closing or starting rules that fail or warn. They hold whatever the config says."""
    lines = (Line(name, call(ctx, kind, name, {})) for name in ctx.config.targets[kind])
    said = [line for line in lines if line.found.result == FAIL or line.found.warns]
    return GateReport(FAIL if any(line.found.result == FAIL for line in said) else PASS, said)


def evaluate(ctx: Context, gates: Iterable[str], *, asking: bool = True) -> GateReport:
    """Every gate's result. Checks that ask someone get their turn once all the others pass."""
    gates, outer = list(gates), ctx.results
    ctx.results = {}
    evaluation = _Evaluation(ctx, ctx.results)
    report = evaluation.on_standing_passes(gates)
    if report.result == _LATER and asking:
        evaluation.named.clear()
        ctx.others_pass = True
        report = evaluation.all(gates)
        ctx.others_pass = False
    ctx.results = outer
    result = PENDING if report.result == _LATER else report.result
    return report._replace(result=result, lines=_told_apart(report.lines))
