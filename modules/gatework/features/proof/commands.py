"""Proving a change, explaining a finding, and reporting to a pull request's reader."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext

import click

from gatework.checks import Context, Mode
from gatework.checks.context import Busy
from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.config.project import Project
from gatework.engine import gates
from gatework.features.proof import checks, findings, proving, records, report
from gatework.features.proof.change import Comparison
from gatework.features.proof.findings import Proof, ProofFinding
from gatework.features.proof.runs import Limits, OutOfTime
from gatework.git import tree
from gatework.git.change import of_branch
from gatework.running import runners
from gatework.service import answers
from gatework.service.opening import open_project
from gatework.support import prose
from gatework.support.errors import GateworkError, Refused
from gatework.support.sealed import Json
from gatework.work import drafts, sessions, store
from gatework.work.item import Item
from gatework.work.sessions import Caller

UNFINISHED = "The proof has more runs to make. The same call again goes on."
_NOT_IN_GIT = findings.inconclusive("the project is not in git, so there is no old code")
_NO_COMMAND = findings.inconclusive("no test command is known; give one with --test-command")


def branch_change(project: Project, since: str | None, command: str) -> Comparison | None:
    found = of_branch(project, since)
    return Comparison(project, tree.read(project), found, command) if found else None


def proved(change: Comparison | None, limits: Limits, caller: Caller, *, fresh: bool) -> Proof:
    if change is None:
        return _NOT_IN_GIT
    if not change.by_command():
        return _NO_COMMAND
    last = proving.latest(change)
    # Where nothing came of it, the cause may have lain outside the code, as a missing program does.
    if fresh or (last is not None and last.is_only_inconclusive):
        proving.forget_runs(change.project)
    since = time.time() if fresh else 0
    return proving.prove_for(caller, change, limits._replace(is_thorough=True, since=since))


def test_command_of(project: Project, given: str | None) -> str:
    """Empty where only the packages have tests."""
    if named := (given or "").strip():
        return named
    if project.config.has_tests:
        return project.config.settings.test_command
    return runners.likely_command(project.root) or ""


def _limits(
    project: Project, caller: Caller, started: float, busy: Busy, *, mutate: bool
) -> Limits:
    deadline = sessions.call_deadline(project, caller, started)
    seconds = project.config.settings.mutate_seconds if mutate else 0
    return Limits(deadline=deadline, busy=busy, mutate_seconds=seconds)


def of_item(
    ctx: Context,
    busy: Busy,
    *,
    since: str | None = None,
    given: str | None = None,
    fresh: bool = False,
    mutate: bool = False,
) -> Proof:
    if ctx.item.is_closed and since is None:
        if stored := records.stored(ctx.item):
            return Proof.from_json(stored)
        message = f"{ctx.item.id} was closed with no proof."
        raise Refused("closed", message, "gatework prove --since GIT_REF")
    command = test_command_of(ctx.project, given)
    if since is None:
        change = checks.change_of(ctx, command)
    else:
        change = branch_change(ctx.project, since, command)
    limits = _limits(ctx.project, ctx.caller, ctx.started, busy, mutate=mutate)
    limits = limits._replace(needs_proof=checks.is_bug(ctx.item))
    proof = proved(change, limits, ctx.caller, fresh=fresh)
    proof = checks.with_clearances(ctx, proof)
    if change and not ctx.item.is_closed:
        records.save(ctx.item, change.key, proof)
    return proof


def record_reason(
    item: Item, caller: Caller, code: str, reason: str, busy: Busy = nullcontext
) -> ProofFinding:
    """Keep the reason for the finding with that code, as the item's proof has it now."""
    if item.is_closed and caller.is_agent:
        message = f"{item.id} is closed, so no reviewer would rule on the reason."
        raise Refused("closed", message, f"gatework reopen {item.id}")
    if code == findings.RUNNER_TAMPERED:
        message = "No reason clears runner-tampered."
        raise Refused("needs-sign-off", message, findings.NEXT_STEPS[code])
    proof = of_item(gates.context(item, caller, Mode.CHECK), busy)
    finding = next((one for one in proof.findings if one.code == code), None)
    if finding is None:
        message = f"{item.id} has no finding {code[:80]}."
        raise Refused("no-finding", message, f"gatework prove {item.id}")
    records.explain(item, finding, reason, "agent" if caller.is_agent else "person")
    return finding


_MOST_SHOWN = 10
Advice = Callable[[ProofFinding], list[str]]
_since = click.option("--since", metavar="GIT_REF", help="The change is all since it left GIT_REF.")


@contextlib.contextmanager
def _progress(what: str) -> Iterator[None]:
    """A spinner on a terminal, and a line in a log."""
    if not sys.stderr.isatty() and not common.wants_json():
        output.warn(f"Running {what}")
    with output.busy(what):
        yield


def _some(tests: list[str]) -> Iterator[str]:
    yield from (f"      {prose.clip(prose.one_line(test), 200)}" for test in tests[:_MOST_SHOWN])
    if len(tests) > _MOST_SHOWN:
        yield f"      and {len(tests) - _MOST_SHOWN} more; --json lists them all"


def _lines(proof: Proof, advice: Advice, *, strict: bool, bug: bool) -> Iterator[str]:
    yield f"{prose.count(len(proof.findings), 'finding')}." if proof.findings else "No findings."
    for one in proof.findings:
        yield f"  {'✗' if one.blocks(strict=strict, bug=bug) else '!'} {one.code}: {one.message}"
        yield from _some([*one.tests, *map(str, one.lines)])
        yield from (f"    {line[0].upper()}{line[1:]}" for line in one.clearances())
        if not (one.is_cleared(strict=strict) or one.message == findings.NOTHING_CHANGED):
            yield from (f"    | {line}" for line in one.output)
            yield from (f"    {line}" for line in (one.next_step, *advice(one)))
    if proof.proven_by:
        yield f"  ✓ {proof.how_proven} what fails on the old code and passes now:"
        yield from _some(list(proof.proven_by))
    yield from proof.how_much_was_tried


def _shown(project: Project, proof: Proof, item: Item | None, base: str | None = None) -> Output:
    def advice(finding: ProofFinding) -> list[str]:
        return [] if item else checks.without_an_item(project, base, finding, proof)

    strict, bug = (
        project.config.settings.prove == "strict",
        item is not None and checks.is_bug(item),
    )
    blocking = [one for one in proof.findings if one.blocks(strict=strict, bug=bug)]
    failed = any(one.blocks(strict=strict) for one in blocking)
    following = None
    if item and blocking:
        following = checks.clearing_command(item, blocking[0], strict=strict)
    values = ({"id": item.id} if item else {}) | proof.to_json()
    lines = list(_lines(proof, advice, strict=strict, bug=bug))
    return Output(values, lines, following, int(failed), "findings")


def _unfinished() -> Output:
    lines = [UNFINISHED]
    return Output({"findings": [], "proven_by": [], "running": True}, lines, exit_code=3)


@common.command("prove")
@click.argument("name", metavar="[ID]", required=False)
@_since
@click.option("--test-command", metavar="CMD", help="In place of test_command.")
@click.option("--fresh", is_flag=True, help="Make every run again, even on the same code.")
@click.option("--mutate", is_flag=True, help="Also break the changed lines, to find untested ones.")
def prove(
    name: str | None, since: str | None, test_command: str | None, fresh: bool, mutate: bool
) -> Output:
    """Show that the old tests still pass, and which tests prove the change.

    It runs old and new tests on old and new code, in a scratch copy. With no ID the change is this
    branch, or on a long-lived branch what is not pushed. It needs no `init`.
    """
    try:
        if name is not None:
            ctx = gates.context(*common.find_work(name), Mode.CHECK)
            proof = of_item(
                ctx, _progress, since=since, given=test_command, fresh=fresh, mutate=mutate
            )
            return _shown(ctx.project, proof, ctx.item)
        project = open_project(or_new=True)
        command = test_command_of(project, test_command)
        change = branch_change(project, since, command)
        caller = sessions.caller(project)
        limits = _limits(project, caller, time.monotonic(), _progress, mutate=mutate)
        proof = proved(change, limits, caller, fresh=fresh)
    except OutOfTime:
        return _unfinished()
    if change is None:
        return _shown(project, proof, None)
    proof = checks.with_branchs_clearances(project, change.base, proof)
    return _shown(project, proof, None, change.base)


@common.command("explain")
@common.item_id
@click.argument("code", metavar="CODE", type=click.Choice(findings.CODES, case_sensitive=False))
@common.reason
def explain(name: str, code: str, reason: str) -> Output:
    """Record your reason for a finding of `prove`, such as behaviour-changed.

    It holds for the tests that the finding names now. The reviewer rules on it.
    """
    item, caller = common.find_work(name)
    try:
        finding = record_reason(item, caller, code, reason, _progress)
    except OutOfTime:
        return _unfinished()
    named = f": {findings.named_tests(finding.tests)}" if finding.tests else "."
    lines = [f"Explained {code} for {item.id}{named}"]
    if item.project.config.settings.prove == "strict":
        lines.append("With `prove: strict`, a finding that blocks still needs a person's sign-off.")
    values = {"id": item.id, "code": code, "tests": list(finding.tests), "reason": reason}
    following = None if item.is_closed else f"gatework close-work {item.id}"
    return Output(values, lines, answers.left_to_driver(item, caller) or following)


@common.command("report")
@click.argument("names", metavar="[ID]...", nargs=-1)
@_since
def report_items(names: tuple[str, ...], since: str | None) -> Output:
    """Print Markdown for a pull request: its items, their evidence and their proof.

    With no ID it takes the items that this branch changed. It runs no tests.
    """
    if names and since is not None:
        raise GateworkError("usage", "Give IDs or --since, not both.", "gatework report --help")
    project = open_project(or_new=not names)
    change = branch_change(project, since, "")
    items = list({item.id: item for item in (store.find(project, n) for n in names)}.values())
    if change and not names:
        items = report.items_since(project, change.base)
    text = report.markdown(change, items)
    loose = report.uncovered(change, items) if change else []
    values = {"items": [item.id for item in items], "uncovered": loose, "markdown": text}
    return Output(values, [text])


def explain_over_mcp(item: Item, caller: Caller, code: str, reason: str) -> Json:
    reason = drafts.required(reason, "reason")
    try:
        finding = record_reason(item, caller, code.strip().lower(), reason)
    except OutOfTime:
        return {"id": item.id, "running": True, "notes": [UNFINISHED]}
    values = {"id": item.id, "code": finding.code, "tests": list(finding.tests), "reason": reason}
    return values | {"next": f"gatework close-work {item.id}"}
