"""The independent review: asking for one, and which verdict stands."""

from __future__ import annotations

from typing import Any

from gatework.checks import Context, Mode, Result, answer_rule, asking, verdict
from gatework.support import prose
from gatework.work import bindings, ledger, requests
from gatework.work.requests import Question, Request

KEY = "review"
_WHO = {
    requests.PERSON: "a person's sign-off",
    requests.REVIEWER: f"the {ledger.REVIEWER} subagent",
    "reviewer-command": "the reviewer command",
}


def stands(ctx: Context) -> Request | None:
    """A person's latest word on this evidence, or else the first verdict on it."""
    found = asking.standing(ctx, KEY)
    people = [request for request in found if request.by == requests.PERSON]
    return people[-1] if people else next(iter(found), None)


def signed_off(ctx: Context) -> bool:
    found = None if ctx.sign_off else stands(ctx)
    return ctx.sign_off or bool(
        found and found.by == requests.PERSON and verdict.passes(found.answer)
    )


def _last_failure(ctx: Context) -> list[str]:
    """Any edit lapses a failed verdict, so the next reviewer must know what to look for."""
    earlier = asking.answers(ctx, KEY)
    if not earlier or verdict.passes(answer := earlier[-1].answer):
        return []
    said = f"It had failed; see whether that is mended: {prose.one_line(answer['reason'])}"
    return [said, *verdict.unmet(answer)]


def open_request(ctx: Context) -> Request:
    from gatework.checks.findings import findings

    item, binding = ctx.item, bindings.to_evidence(ctx.item, ctx.tree())
    count = len(item.deliverables)
    context = {
        "title": item.title,
        "item": item.path,
        "deliverables": [{"n": n, "text": box.text} for n, box in enumerate(item.deliverables, 1)],
        "scope_changes": ledger.describe_changes(ctx.ledger),
        "changed_files": ctx.changes.own[:200] if ctx.changes else None,
        "findings": findings(ctx),
        "since_last_review": asking.lapse(ctx, KEY, "verdict") + _last_failure(ctx),
    }
    met = [{"n": n, "met": True, "evidence": "signed off"} for n in range(1, count + 1)]
    question = Question(
        KEY,
        KEY,
        requests.REVIEWER,
        f"Review {item.id}: is every deliverable really met by the code as it stands?",
        verdict.schema(count),
        binding,
        context,
        {"answer_rule": "complete_verdict"},
        {"passed": True, "reason": "Signed off by a person.", "deliverables": met},
        {"passed": False, "deliverables": []},
    )
    return requests.ask(item, question)


@answer_rule
def complete_verdict(ctx: Context, answer: Any) -> list[str]:
    return verdict.gaps(answer, len(ctx.item.deliverables))


def sign(ctx: Context) -> Request:
    """Record a person's sign-off on the evidence as it stands."""
    request = open_request(ctx)
    with ctx.project.lock():
        return requests.settle(request, request.question.on_approve, requests.PERSON)


def _result(request: Request) -> Result:
    who, answer = _WHO[request.by or ""], request.answer
    if verdict.passes(answer):
        notes = (request.question.context or {}).get("findings", [])
        return Result.ok(f"passed by {who}", notes, by=f"{who}, {request.id}")
    return Result.fail(
        f"the review failed: {prose.clip(prose.one_line(answer['reason']), 600)}",
        [*verdict.unmet(answer), "This verdict stands until the work changes."],
    )


def judge(ctx: Context) -> Result:
    if ctx.sign_off:
        return _result(sign(ctx))
    if found := stands(ctx):
        return _result(found)
    lapsed = asking.lapse(ctx, KEY, "verdict")
    if ctx.mode < Mode.ACT:
        return Result.pending("needs an independent review, which `close-work` asks for", lapsed)
    request = open_request(ctx)
    script = ctx.config.settings.get("reviewer_command")
    if script and not ctx.caller.is_agent:
        return _by_command(ctx, request, script)
    return Result.pending("waits for an independent review", [*lapsed], request)


def _by_command(ctx: Context, request: Request, script: str) -> Result:
    from gatework.checks.answering import faults
    from gatework.checks.review_prompt import prompt
    from gatework.support import frontmatter, shell

    role = frontmatter.split(ctx.project.claude_file(f"agents/{ledger.REVIEWER}.md") or "").body
    with ctx.busy("reviewer_command"):
        text = f"{role.strip()}\n\n{prompt(ctx, request)}"
        finished = shell.run(script, ctx.project.root, 1800, stdin=text, apart=True)
    ctx.code_changed()
    answer = verdict.in_message(finished.out)
    if finished.code != 0 or answer is None:
        return Result.fail("reviewer_command failed, or gave no verdict", finished.tail(8))
    if wrong := faults(ctx, request, answer):
        return Result.fail("reviewer_command gave no well-formed verdict", wrong)
    if changed := bindings.changed(ctx.item, request.question.binding, ctx.tree):
        return Result.fail(f"changed during the review: {prose.some(changed)}")
    with ctx.project.lock():
        current = requests.read(request.file) or request
        if current.state != requests.ANSWERED:
            current = requests.settle(request, answer, "reviewer-command")
    return _result(current)
