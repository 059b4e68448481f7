"""Evaluating `checks_pass`, or another gate that needs no item, on a change."""

import contextlib
import time
from contextlib import nullcontext
from functools import partial

from gatework.checks import Context, Mode, Result
from gatework.checks.context import Busy
from gatework.checks.result import CommandRun
from gatework.config.model import CHECKS_PASS
from gatework.config.project import Project
from gatework.engine import gates
from gatework.engine.gates import GateReport, Line
from gatework.evidence import gate_config, session_change, session_rules
from gatework.evidence.session_change import Turn
from gatework.git import change, history
from gatework.git.command import Git
from gatework.running import activity
from gatework.running.base import Base
from gatework.running.results import KNOWN, RunResult
from gatework.running.timings import Timings
from gatework.service import checking, outcomes, unchecked
from gatework.service.outcomes import Outcome
from gatework.support import prose
from gatework.support.errors import GateworkError
from gatework.work import claims, sessions
from gatework.work.sessions import Caller

EDITED_GATES = "gate_config"


def of_session(project: Project, caller: Caller, mode: Mode, turn: Turn | None) -> Context:
    """The change is that of the item in hand, or else all that the session has changed."""
    assert caller.session
    item = next((one for one in claims.held(project, caller.session) if not one.is_run), None)
    ctx = gates.context(item or project, caller, mode)
    ctx.at_stop = True
    if item is None:
        ctx.given_change = session_change.whole(project, caller.session, turn)
    return ctx


def at_base(ctx: Context, ran: CommandRun) -> RunResult | None:
    limit = sessions.call_deadline(ctx.project, ctx.caller, time.monotonic())

    def must_stop() -> bool:
        is_late = not ctx.schedule and time.monotonic() > limit
        return ctx.mode < Mode.CHECK or is_late or ctx.stop()

    with Base(ctx.project, ran.job, ctx.tree(), must_stop) as base:
        if base.is_the_code_itself:
            return ran.result if ran.result.said_no else None
        if ran.job.suite and ctx.mode >= Mode.CHECK and not base.stored:
            expected = Timings.of(ctx.project, ran.job.command).seconds
            base.enter_context(activity.of_tests(ctx.project, ran.job.command, must_stop, expected))
        return base.whole([ran.result.case(test) for test in ran.result.of_kind(KNOWN)])


def outcomes_of(ctx: Context, report: GateReport) -> list[Outcome]:
    """A command that failed with no test to name is tried without the change too."""
    return [outcomes.of(line, partial(at_base, ctx)) for line in report.lines]


def _context(project: Project, caller: Caller, since: str | None) -> Context:
    """An agent's is what its Stop would check, as long as it has changed something."""
    ctx = gates.context(project, caller, Mode.CHECK)
    if caller.session and not caller.unseen and since is None:
        turn = session_change.current_turn(project, caller.session)
        ctx = of_session(project, caller, Mode.CHECK, turn)
        if not ctx.changed_files:
            with contextlib.suppress(GateworkError):  # As in a shallow clone.
                ctx.given_change = change.of_branch(project)
            ctx.code_changed()
    else:
        ctx.given_change = change.of_branch(project, since)
    ctx.takes_every_file = ctx.changed_files == []
    return ctx


def _of_edited_gates(ctx: Context) -> list[Line]:
    """Outside a session the gates are those that the change has, so its reader should know."""
    git, base = Git(ctx.project.root), ctx.changes.base if ctx.changes else None
    edited = set(ctx.changed_files or ()).intersection(gate_config.paths(ctx.project))
    if not (base and (paths := sorted(p for p in edited if history.has(git, f"{base}:./{p}")))):
        return []
    said = f"the change edits {prose.some(paths)}, and was checked by the edited gates"
    return [Line(EDITED_GATES, Result.ok(said)._replace(warns=True))]


def check(
    project: Project,
    caller: Caller,
    gate: str = CHECKS_PASS,
    since: str | None = None,
    busy: Busy = nullcontext,
    *,
    is_whole: bool = True,
) -> GateReport:
    """It answers from no stored result. Without `is_whole`, the gate lacks some of its checks."""
    if caller.session:
        project = session_rules.applied(project, caller.session)
    gate = project.config.gate_name(gate)
    if gate != CHECKS_PASS and gate in project.config.need_an_item:
        message = f"The gate {gate} is about an item, so it needs an ID."
        raise GateworkError("usage", message, f"gatework check ID --gate {gate}")

    def evaluate(runs_since: float) -> GateReport:
        ctx = _context(project, caller, since)
        ctx.busy, ctx.runs_since = busy, runs_since
        report = gates.evaluate(ctx, [gate])
        if gate == CHECKS_PASS and is_whole:
            unchecked.note_checked(project, report)
        if not ctx.at_stop:
            return report._replace(lines=[*report.lines, *_of_edited_gates(ctx)])
        return report._replace(lines=[one.with_history for one in outcomes_of(ctx, report)])

    return checking.checked_afresh(project, caller, f"{gate} {since}", evaluate)


def check_tests(project: Project, caller: Caller, busy: Busy) -> GateReport:
    """Only the test commands in `checks_pass`, each whatever its `when` says."""
    config = project.config
    inside = [config.gate("tests_pass"), *config.checks_inside(CHECKS_PASS)]
    own = {id(gate): gate for gate in inside if gate.get("check") == "tests"}.values()
    tests = {"all": [{key: one[key] for key in one.keys() - {"when"}} for one in own]}
    config = config._replace(gates=config.gates | {CHECKS_PASS: tests})
    return check(
        Project(project.root, project.config_folder, config), caller, busy=busy, is_whole=False
    )
