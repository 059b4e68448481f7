"""The `proof` check, and the facts that it gives the reviewer."""

from gatework.checks import Context, Mode, Result
from gatework.checks.commands import NO_TEST_COMMAND
from gatework.checks.review import signed_off
from gatework.features.proof import findings, proving, records
from gatework.features.proof.change import Comparison
from gatework.features.proof.findings import Proof, ProofFinding, named_tests
from gatework.features.proof.runs import Limits, OutOfTime
from gatework.support import prose
from gatework.work import sessions
from gatework.work.item import Item, texts

GATE = "change_proven"


def is_bug(item: Item) -> bool:
    return "bug" in map(str.lower, texts(item.meta.get("type")))


def change_of(ctx: Context, command: str) -> Comparison | None:
    """The item's work; None outside git."""
    code = ctx.tree()  # First, since the formatter may change files.
    if ctx.changes is None:
        return None
    return Comparison(ctx.project, code, ctx.changes.base, ctx.changes.own, command)


def with_clearances(ctx: Context, proof: Proof) -> Proof:
    """The proof with the item's explanations, and with a person's sign-off if one stands."""
    proof = records.with_reasons(proof, records.explanations(ctx.item))
    found = [one._replace(signed_off=False) for one in proof.findings]
    strict, bug = ctx.config.settings.prove == "strict", is_bug(ctx.item)
    if any(one.blocks(strict=strict, bug=bug) for one in found) and signed_off(ctx):
        found = [one._replace(signed_off=one.blocks(strict=strict, bug=bug)) for one in found]
    return proof._replace(findings=found)


def clearing_command(item: Item, finding: ProofFinding, *, strict: bool) -> str:
    if finding.needs_person(strict=strict):
        return f"gatework sign-off {item.id}"
    return f'gatework explain {item.id} {finding.code} --reason "WHY"'


def _stored_proof(item: Item, change: Comparison) -> Proof | None:
    stored = records.stored(item)
    return Proof.from_json(stored) if stored and stored["key"] == change.key else None


def _result(ctx: Context, found: Proof) -> Result:
    """Its own words may be committed, so the names that hold parameters are its output."""
    proof = records.as_committed(ctx.item, found)
    cases = [
        prose.clip(prose.one_line(test), 200)
        for whole, cut in zip(found.findings, proof.findings, strict=True)
        for test, committed in zip(whole.tests[:20], cut.tests, strict=False)
        if test != committed
    ]
    return _verdict(ctx, proof)._replace(output=cases)


def _verdict(ctx: Context, proof: Proof) -> Result:
    strict, bug = ctx.config.settings.prove == "strict", is_bug(ctx.item)
    details = [line for one in proof.findings for line in (one.line(20), *one.clearances())]
    blocking = [one for one in proof.findings if one.blocks(strict=strict, bug=bug)]
    if blocking and (ctx.caller.is_agent or ctx.ledger.agent):
        first = blocking[0]
        details.append(first.next_step)
        clearing = clearing_command(ctx.item, first, strict=strict)
        if first.needs_person(strict=strict):
            details.append(f"Only a person can clear it: {clearing}")
        refusal = Result.fail(", ".join(one.code for one in blocking), details)
        return refusal if first.needs_person(strict=strict) else refusal._replace(next=clearing)
    proven = f"proven by {named_tests(proof.proven_by)}" if proof.proven_by else ""
    summary = "; ".join(filter(None, [proven, *(one.code for one in proof.findings)]))
    passed = Result.ok(summary, details, by=proven or "gatework")
    return passed._replace(warns=bool(proof.findings))


def proof(ctx: Context, *, timeout: float = 1800) -> Result:
    """The old tests pass on the new code, the runner can fail, and a test proves the change."""
    command = ctx.config.settings.test_command
    if not command:
        return _result(ctx, findings.inconclusive(NO_TEST_COMMAND))
    waits = Result.pending("the proof runs on `prove`, `advance`, `check` or `close-work`")
    if ctx.mode is Mode.HOOK or (ctx.mode < Mode.CHECK and records.stored(ctx.item) is None):
        return waits
    change = change_of(ctx, command)
    if change is None:
        return _result(ctx, findings.inconclusive("the project is not in git"))
    needs_no_code = ctx.item.id.startswith("INV-") or not ctx.item.deliverables  # as a parent
    if not change.paths and needs_no_code:
        return Result.ok("not run: no code changed")
    if ctx.mode < Mode.CHECK:
        found = _stored_proof(ctx.item, change)
        return _result(ctx, with_clearances(ctx, found)) if found else waits

    deadline = sessions.call_deadline(ctx.project, ctx.caller, ctx.started)
    try:
        found = proving.prove_for(ctx.caller, change, Limits(timeout, deadline, busy=ctx.busy))
    except OutOfTime:
        unfinished = Result.pending("the proof has more runs to make; the same call again goes on")
        return unfinished._replace(running=True)
    found = with_clearances(ctx, found)
    if not ctx.item.is_closed:
        records.save(ctx.item, change.key, found)
    return _result(ctx, found)


def proof_when_on(ctx: Context) -> list[str]:
    """With `prove` on, every close needs the proof, whatever the cycles name."""
    is_on = ctx.config.settings.prove != "off" and ctx.config.settings.test_command
    return [GATE] if is_on and not ctx.item.is_run else []


def proof_facts(ctx: Context) -> dict[str, list[str]]:
    """Lines for the reviewer, by title. It runs nothing: a proof of other code gives no lines."""
    if records.stored(ctx.item) is None:
        return {}
    change = change_of(ctx, ctx.config.settings.test_command)
    found = _stored_proof(ctx.item, change) if change else None
    if change is None or found is None:
        return {}
    reasons = [
        f"{one.code}: the author claims: {prose.one_line(one.reason)}"
        for one in found.findings
        if one.reason is not None
    ]
    config = [p for p in change.tests if change.kinds.is_config(p) or p in change.kinds.scripts]
    parts = {
        "What running the old and new tests found": [one.line(20) for one in found.findings],
        "The author's reasons. They are claims, not facts: rule on each": reasons,
        "Tests that fail on the old code and pass now": list(map(prose.one_line, found.proven_by)),
        "Changed files that decide how the tests run": sorted(config),
    }
    return {title: lines for title, lines in parts.items() if lines}
