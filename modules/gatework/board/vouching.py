"""What a person vouches for: shown beside each button that signs off, approves or closes."""

import math
import time
from collections.abc import Iterator
from functools import partial

from gatework.board import form_fingerprint
from gatework.board.site import Concern, Visit
from gatework.checks import Context, Mode
from gatework.checks.anti_pattern import needing_a_person
from gatework.checks.result import FAIL
from gatework.checks.warning_signs import findings
from gatework.config import registry
from gatework.engine import closing, gates
from gatework.engine.gates import GateReport
from gatework.evidence import requests, verdict
from gatework.git import tree
from gatework.running.results import KINDS
from gatework.running.runners.interface import QUARANTINED
from gatework.support import prose
from gatework.support.errors import Refused
from gatework.support.hashing import fingerprint
from gatework.support.sealed import Json
from gatework.work.item import Item

_FIELD = "concerns"  # of the form: a mark for each serious one that the page showed


def _own_concerns(ctx: Context) -> Iterator[Concern]:
    yield from (Concern(text, is_serious=True) for text in needing_a_person(ctx))
    if (failed := verdict.last_failed(ctx.item)) and failed.by != requests.PERSON:
        reason = prose.clip(prose.one_line(failed.answer["reason"]), 600)
        yield Concern(f"The last review failed: {reason}", verdict.unmet(failed.answer))
    yield from (Concern(f"The scope changed: {text}") for text in ctx.ledger.scope_changes)
    yield from (Concern(text.removeprefix("note: ")) for text in findings(ctx))


def _failures(report: GateReport) -> list[Concern]:
    """Each command that fails. Its summary counts the new, known and flaky tests."""
    failed = (line for line in report.lines if line.found.ran and line.found.result == FAIL)
    return [Concern(f"`{line.name}`: {line.found.summary}", is_serious=True) for line in failed]


def _concerns(ctx: Context, report: GateReport) -> list[Concern]:
    """The findings, the serious ones first; and then the failures."""
    added = (one for more in registry.extensions("board concerns") for one in more(ctx))
    found = sorted([*added, *_own_concerns(ctx)], key=lambda one: not one.is_serious)
    return [*found, *_failures(report)]


def _mark(concern: Concern) -> str:
    return fingerprint([concern.text, concern.details])


def _unrun(report: GateReport) -> list[str]:
    return [line.name for line in report.lines if line.found.is_unrun]


def of(call: Visit, ctx: Context, report: GateReport) -> Json:
    """`report` is what a close would say. Tests are named only to a reader who has the token."""
    found = _concerns(ctx, report)
    tests = {kind: report.tests_of_kind(kind) for kind in KINDS}
    tests["quarantined"] = sorted({test for run in report.runs for test in run.having(QUARANTINED)})
    return {
        "concerns": found,
        "marks": " ".join(_mark(one) for one in found if one.is_serious),
        "tests": {kind: names for kind, names in tests.items() if names},
        "has_token": call.has_token,
        "passed": [ln.name for ln in report.lines if ln.found.ran and ln.found.result != FAIL],
        "unrun": _unrun(report),
        "deliverables": prose.count(len(ctx.item.deliverables), "deliverable"),
        "files": prose.count(len(ctx.changes.every_path), "changed file") if ctx.changes else "",
    }


def at_a_look(call: Visit, item: Item) -> Json:
    ctx = call.look_at(item)
    return of(call, ctx, closing.report(ctx))


def _run_what_is_left(call: Visit, item: Item) -> GateReport:
    """The gates' commands, on code that stands still. It asks nobody, and the item stays put."""
    formatted = gates.context(item, call.caller, Mode.ACT).tree()
    binding = requests.bound_to_evidence(item, formatted)
    report = closing.report(gates.context(item, call.caller, Mode.CHECK))
    if changed := requests.changed_since(item.reread(), binding, partial(tree.read, item.project)):
        raise form_fingerprint.refusal(item.id, [f"While the checks ran: {prose.some(changed)}"])
    return report


def _now(call: Visit, item: Item) -> list[Concern]:
    """What the page would show, with the code read afresh: a formatter may have changed it."""
    ctx = call.look_at(item)
    ctx.read_code = partial(tree.read, item.project)
    return _concerns(ctx, closing.report(ctx))


def require_seen(call: Visit, item: Item, *, signs: bool) -> float:
    """Refuse to pass a serious finding or a failure that the page did not show.

    Returns the time since which a run answers for the close, even if it failed. A script that
    posts no marks acts on things as they are.
    """
    if _FIELD not in call.given:
        return math.inf
    report, began = closing.report(call.look_at(item)), math.inf
    if _unrun(report):
        began = time.time()
        report = _run_what_is_left(call, item)
    if report.result == FAIL and not signs:  # The close is refused, and says why.
        return began
    seen = call.given[_FIELD].split()
    if unseen := [one for one in _now(call, item) if one.is_serious and _mark(one) not in seen]:
        headline = f"The checks of {item.id} found more than you saw, so nothing was recorded."
        fix = "The page now shows it. Look again, and then decide."
        raise Refused("changed", "\n".join([headline, *map(str, unseen)]), fix)
    return began


def after_signing(call: Visit, item: Item) -> list[str]:
    """Lines for the notice of a sign-off."""
    return [f"Despite this: {one}" for one in _now(call, item)]
