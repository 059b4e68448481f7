"""The `proof` check, and the facts that it gives the reviewer."""

from gatework.checks import Context, Mode, Result
from gatework.checks.commands import NO_TEST_COMMAND
from gatework.checks.result import FAIL
from gatework.checks.review import signed_off
from gatework.config.model import CHECKS_PASS
from gatework.config.project import Project
from gatework.evidence import session_change
from gatework.features.proof import findings, proving, records, report, trailers
from gatework.features.proof.change import Comparison
from gatework.features.proof.findings import (
    BEHAVIOUR_CHANGED,
    INCONCLUSIVE,
    TESTS_LOST,
    TESTS_SILENCED,
    UNPROVEN,
    Proof,
    ProofFinding,
    named_tests,
)
from gatework.features.proof.runs import Limits, OutOfTime
from gatework.git import file_kinds
from gatework.git.change import Change
from gatework.git.file_kinds import FileKinds
from gatework.git.versions import may_touch_inline_tests
from gatework.running.results import FLAKY, NEW, name_of
from gatework.running.runners.interface import PASSED
from gatework.support import prose
from gatework.work import sessions
from gatework.work.item import Item, texts

_WAITS = Result.unrun("the proof runs on `prove`, `advance`, `check` or `close-work`")


def is_bug(item: Item) -> bool:
    return "bug" in map(str.lower, texts(item.meta.get("type")))


def _is_of_a_bug(ctx: Context) -> bool:
    return ctx.has_item and is_bug(ctx.item)


def _from_the_tests_as_found(ctx: Context, change: Change) -> Change:
    """A test that a person wrote and had not committed is an old test to the agent who began."""
    names = {entry.get("session") for entry in ctx.item.history} - {None}
    if change.before or len(names) != 1:  # A later session finds an earlier one's drafts.
        return change
    project, session = ctx.project, str(names.pop())
    edits = session_change.whole(project, session, session_change.current_turn(project, session))
    if edits is None or edits.base != change.base:
        return change
    tests = filter(file_kinds.of(project).is_test_side, edits.before)
    found = {path: blob for path in tests if (blob := edits.before[path])}
    return change._replace(own=sorted({*change.own, *found}), before=found)


def change_of(ctx: Context, command: str) -> Comparison | None:
    """None outside git."""
    code = ctx.tree()  # First, since the formatter may change files.
    if ctx.changes is None:
        return None
    change = _from_the_tests_as_found(ctx, ctx.changes) if ctx.has_item else ctx.changes
    return Comparison(ctx.project, code, change, command)


def with_branchs_clearances(project: Project, base: str | None, proof: Proof) -> Proof:
    return records.cleared_by(project, base, proof, report.items_since(project, base))


def with_clearances(ctx: Context, proof: Proof) -> Proof:
    """The proof with the item's explanations, and with a person's sign-off if one stands."""
    if not ctx.has_item:
        assert ctx.changes
        return with_branchs_clearances(ctx.project, ctx.changes.base, proof)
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


def without_an_item(
    project: Project, base: str | None, one: ProofFinding, proof: Proof
) -> list[str]:
    """How to clear a finding that blocks, beyond its next step."""
    if one.code not in findings.EXPLAINED_BY_TRAILER:
        return []
    if project.config.settings.prove == "strict":
        return ["With `prove: strict`, only a person's sign-off on an item clears it."]
    return trailers.advice(project, base, one, proof.findings)


def _stored_proof(item: Item, change: Comparison) -> Proof | None:
    stored = records.stored(item)
    return Proof.from_json(stored) if stored and stored["key"] == change.key else None


def _result(ctx: Context, found: Proof) -> Result:
    """Its own words may be committed, so the names that hold parameters are its output."""
    proof = records.as_committed(ctx.item, found) if ctx.has_item else found
    cases = [
        prose.clip(prose.one_line(test), 200)
        for whole, cut in zip(found.findings, proof.findings, strict=True)
        for test, committed in zip(whole.tests[:20], cut.tests, strict=False)
        if test != committed
    ]
    return _verdict(ctx, proof)._replace(output=cases)


def _verdict(ctx: Context, proof: Proof) -> Result:
    strict, bug = ctx.config.settings.prove == "strict", _is_of_a_bug(ctx)
    # A person's one line has the last of these, so the reason for the worst finding is there.
    details = [one.line(20) for one in proof.findings if not one.lines]
    details += [f"untested: {line}" for one in proof.findings for line in one.lines[:20]]
    details += proof.how_much_was_tried
    details += (line for one in reversed(proof.findings) for line in one.clearances())
    blocking = [one for one in proof.findings if one.blocks(strict=strict, bug=bug)]
    if blocking and not ctx.has_item:
        codes = ", ".join(one.code for one in blocking)
        base = ctx.changes.base if ctx.changes else None
        ways = (line for one in blocking for line in without_an_item(ctx.project, base, one, proof))
        return Result.fail(codes, [*details, blocking[0].next_step, *ways])
    if blocking and (ctx.caller.is_agent or ctx.ledger.agent):
        first = blocking[0]
        details.append(first.next_step)
        clearing = clearing_command(ctx.item, first, strict=strict)
        if first.needs_person(strict=strict):
            details.append(f"Only a person can clear it: {clearing}")
        refusal = Result.fail(", ".join(one.code for one in blocking), details)
        return refusal if first.needs_person(strict=strict) else refusal._replace(next=clearing)
    proven = f"{proof.how_proven} {named_tests(proof.proven_by)}" if proof.proven_by else ""
    if proven and proof.untested:
        proven += f", but not at {proof.untested.places()}"
    summary = "; ".join(filter(None, [proven, *(one.code for one in proof.findings)]))
    passed = Result.ok(summary, details, by=proven or "gatework")
    is_cut_short = proof.mutation is not None and proof.mutation.tried < proof.mutation.possible
    return passed._replace(warns=bool(proof.findings) or is_cut_short)


def _limits(ctx: Context, timeout: float) -> Limits:
    limits = Limits(timeout, busy=ctx.busy, since=0 if ctx.has_item else ctx.runs_since)
    if ctx.schedule:
        return limits._replace(stop=ctx.stop)
    deadline = sessions.call_deadline(ctx.project, ctx.caller, ctx.started)
    if ctx.at_stop or not ctx.has_item:
        return limits._replace(deadline=deadline)
    settings, bug = ctx.config.settings, is_bug(ctx.item)
    seconds = settings.mutate_seconds if settings.mutate else 0
    return limits._replace(
        deadline=deadline, is_thorough=bug, needs_proof=bug, mutate_seconds=seconds
    )


def _less_what_gates_saw(ctx: Context, change: Comparison, proof: Proof) -> Proof:
    """A test that has just been found flaky or known proves nothing, and shows no fault."""
    runs = [found.ran.result for found in ctx.results.values() if found.ran]
    excused = {test for run in runs for test, kind in run.kinds.items() if kind != NEW}
    # Where the old tests are today's, one that has just passed in the checkout is not broken.
    passed = {t for run in runs for t in run.having(PASSED) if not change.touches_tests}
    flaky = {test for run in runs for test in run.of_kind(FLAKY)}
    harmless = {BEHAVIOUR_CHANGED: excused | passed, INCONCLUSIVE: excused, TESTS_SILENCED: flaky}
    left = [
        f for f in proof.findings if not (f.tests and set(f.tests) <= harmless.get(f.code, set()))
    ]
    proven_by = [test for test in proof.proven_by if test not in excused]
    has_lost_some = len(left) + len(proven_by) < len(proof.findings) + len(proof.proven_by)
    if has_lost_some and not proven_by and all(one.code != UNPROVEN for one in left):
        left.append(ProofFinding(UNPROVEN, findings.NO_TEST_PROVES_IT))
    proof = proof._replace(findings=left, proven_by=proven_by)
    return proving.without_noise(change, proof, needs_proof=_is_of_a_bug(ctx))


def _proved(ctx: Context, change: Comparison, timeout: float) -> Proof | Result:
    """A result, if there was no time for the proof."""
    limits = _limits(ctx, timeout)
    try:
        if ctx.schedule:
            found = proving.prove(change, limits)
        else:
            found = proving.prove_for(ctx.caller, change, limits)
    except OutOfTime:
        unfinished = Result.pending("the proof has more runs to make; the same call again goes on")
        return unfinished._replace(running=True)
    return with_clearances(ctx, _less_what_gates_saw(ctx, change, found))


def _may_touch_tests(ctx: Context, command: str) -> bool:
    """From the names and a quick look, so that most turns cost next to nothing."""
    if not ctx.changes:
        return False
    paths, known = ctx.changes.own, FileKinds(ctx.config.settings.test_paths, [command])
    known.add_helpers(paths, "\n".join(paths))
    return (
        f"{ctx.project.config_folder}/gatework.yaml" in paths
        or any(map(known.is_test_side, paths))
        or may_touch_inline_tests(ctx.project, ctx.changes)
    )


def _at_stop(ctx: Context, timeout: float) -> Result:
    """Only where tests or their config were changed. Work in progress need not be proven yet."""
    command = ctx.config.settings.command_at_stop
    change = change_of(ctx, command) if _may_touch_tests(ctx, command) else None
    if change is None or not change.touches_tests:
        return Result.does_not_apply()
    if ctx.mode < Mode.CHECK:
        stored = proving.latest(change)
        proof = (
            with_clearances(ctx, _less_what_gates_saw(ctx, change, stored)) if stored else _WAITS
        )
    else:
        proof = _proved(ctx, change, timeout)
    if isinstance(proof, Result):
        return proof
    strict = ctx.config.settings.prove == "strict"
    left = [one for one in proof.findings if not one.is_cleared(strict=strict)]
    if serious := [one for one in left if one.blocks(strict=strict)]:
        names = prose.some(list(dict.fromkeys(map(name_of, serious[0].tests))), 3)
        summary = f"the tests pass only because they were changed ({names or serious[0].code})"
        details = [one.line(20) for one in serious]
        details += [serious[0].next_step] if ctx.has_item else []
        return Result.fail(summary, details, serious[0].output)
    # That some tests fail with and without the change is for the tests' own gate to say.
    told = [
        one
        for one in left
        if one.code == TESTS_LOST or (one.code == INCONCLUSIVE and not one.tests)
    ]
    serious = [one for one in reversed(proof.findings) if one.code in findings.SERIOUS]
    reasons = [line for one in serious for line in one.clearances()]
    passed = Result.ok("; ".join(one.line(3) for one in told), reasons)
    return passed._replace(warns=bool(told or reasons))


def _is_left_out(ctx: Context) -> bool:
    """Of `checks_pass`. Where a package's tests newly fail, it would only say so again."""
    seen = filter(None, (ctx.results.get(id(gate)) for gate in ctx.config.package_tests))
    fail = any(found.result == FAIL and not found.has_only_known_failures for found in seen)
    return fail or ctx.config.settings.prove == "off" or not ctx.config.has_tests


def proof(ctx: Context, *, timeout: float = 1800) -> Result:
    """The old tests pass on the new code, the runner can fail, and a test proves the change."""
    command = ctx.config.settings.test_command
    if ctx.takes_every_file or (CHECKS_PASS in ctx.within and _is_left_out(ctx)):
        return Result.does_not_apply()
    if not ctx.config.has_tests:
        return _result(ctx, findings.inconclusive(NO_TEST_COMMAND))
    if ctx.at_stop:
        return _at_stop(ctx, timeout)
    if ctx.mode is Mode.HOOK or (ctx.mode < Mode.CHECK and records.stored(ctx.item) is None):
        return _WAITS
    change = change_of(ctx, command)
    if change is None:
        return _result(ctx, findings.inconclusive("the project is not in git"))
    # A parent has no deliverables of its own.
    needs_no_code = ctx.has_item and (ctx.item.id.startswith("INV-") or not ctx.item.deliverables)
    if not change.paths and needs_no_code:
        return Result.ok("not run: no code changed")
    has_code = any(map(change.kinds.is_code, change.paths))
    if not (ctx.has_item or has_code or change.touches_tests):
        return Result.does_not_apply()
    if ctx.mode < Mode.CHECK:
        stored = _stored_proof(ctx.item, change)
        return _result(ctx, with_clearances(ctx, stored)) if stored else _WAITS
    found = _proved(ctx, change, timeout)
    if isinstance(found, Result):
        return found
    if ctx.has_item and not ctx.item.is_closed:
        records.save(ctx.item, change.key, found)
    return _result(ctx, found)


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
        "Changed lines that were broken, with no test failing. Judge whether each matters": [
            *map(str, found.untested.lines if found.untested else ())
        ],
        "How much was tried": found.how_much_was_tried,
        "Tests that fail on the old code and pass now": list(map(prose.one_line, found.proven_by)),
        "Changed files that decide how the tests run": sorted(config),
    }
    return {title: lines for title, lines in parts.items() if lines}
