"""A proof that someone asks for, and the reason that they give for one of its findings."""

from __future__ import annotations

from contextlib import nullcontext

from gatework.checks import Context, Mode
from gatework.checks.context import Busy
from gatework.config.project import Project
from gatework.engine import gates
from gatework.features.proof import checks, findings, proving, records
from gatework.features.proof.change import Change
from gatework.features.proof.findings import Finding, Proof
from gatework.features.proof.runs import Limits
from gatework.git import tree
from gatework.git.change import of_branch
from gatework.running import runners
from gatework.support.errors import Refused
from gatework.work import sessions
from gatework.work.item import Item
from gatework.work.sessions import Caller

UNFINISHED = "The proof has more runs to make. The same call again goes on."
_NOT_IN_GIT = findings.inconclusive("the project is not in git, so there is no old code")
_NO_COMMAND = findings.inconclusive("no test command is known; give one with --test-command")


def branch_change(project: Project, since: str | None, command: str) -> Change | None:
    found = of_branch(project, since)
    return Change(project, tree.read(project), found.base, found.own, command) if found else None


def proved(
    change: Change | None, command: str, limits: Limits, caller: Caller, *, fresh: bool
) -> Proof:
    if change is None:
        return _NOT_IN_GIT
    if not command:
        return _NO_COMMAND
    last = proving.latest(change)
    # Where nothing came of it, the cause may have lain outside the code, as a missing program does.
    if fresh or (last is not None and last.is_only_inconclusive):
        proving.forget_runs(change.project)
    return proving.prove_for(caller, change, limits)


def test_command(project: Project, given: str | None) -> str:
    configured = project.config.settings.test_command
    return (given or "").strip() or configured or runners.likely_command(project.root) or ""


def of_item(
    ctx: Context,
    busy: Busy,
    *,
    since: str | None = None,
    given: str | None = None,
    fresh: bool = False,
) -> Proof:
    if ctx.item.is_closed and since is None:
        if stored := records.stored(ctx.item):
            return Proof.from_json(stored)
        message = f"{ctx.item.id} was closed with no proof."
        raise Refused("closed", message, "gatework prove --since GIT_REF")
    command = test_command(ctx.project, given)
    if since is None:
        change = checks.change_of(ctx, command)
    else:
        change = branch_change(ctx.project, since, command)
    limits = Limits(
        deadline=sessions.call_deadline(ctx.project, ctx.caller, ctx.started), busy=busy
    )
    proof = proved(change, command, limits, ctx.caller, fresh=fresh)
    proof = checks.with_clearances(ctx, proof)
    if change and not ctx.item.is_closed:
        records.save(ctx.item, change.key, proof)
    return proof


def explain(
    item: Item, caller: Caller, code: str, reason: str, busy: Busy = nullcontext
) -> Finding:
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
