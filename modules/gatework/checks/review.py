"""The independent review: asking for one, and which verdict stands."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from gatework.checks import Context, Mode, Result, asking
from gatework.checks.result import FAIL
from gatework.evidence import bindings, requests, verdict
from gatework.evidence.requests import Question, Request
from gatework.support import layout, prose
from gatework.work import notes, sessions

KEY = verdict.KEY
_MOST_LAPSES = 3
_WHO = {
    requests.PERSON: "a person's sign-off",
    requests.REVIEWER: f"the {layout.REVIEWER} subagent",
    "reviewer-command": "the reviewer command",
}


def valid_verdict(ctx: Context) -> Request | None:
    """A person's latest word on this evidence, or else the first verdict on it."""
    found = asking.valid_answers(ctx, KEY)
    people = [request for request in found if request.by == requests.PERSON]
    return people[-1] if people else next(iter(found), None)


def signed_off(ctx: Context) -> bool:
    found = None if ctx.sign_off else valid_verdict(ctx)
    return ctx.sign_off or bool(
        found and found.by == requests.PERSON and verdict.passes(found.answer)
    )


def _last_failure(ctx: Context) -> list[str]:
    """Any edit puts a failed verdict out of date, so what it found must be passed on."""
    if (request := verdict.last_failed(ctx.item)) is None:
        return []
    reason = prose.one_line(request.answer["reason"])
    return [f"It had failed; see whether that is mended: {reason}", *verdict.unmet(request.answer)]


def _changed_meanwhile(request: Request) -> list[str]:
    return list((request.question.context or {}).get("changed_meanwhile", []))


def cure(ctx: Context) -> list[str]:
    """What to do about the files that put the last verdict out of date, if a tool wrote them.

    A reviewer edits nothing, and after a pass there is nothing to mend.
    """
    if (last := next(reversed(asking.answers(ctx, KEY)), None)) is None:
        return []
    code, changed = ctx.tree(), bindings.changed(ctx.item, last.question.binding, ctx.tree)
    during = [path for path in changed if path in _changed_meanwhile(last)]
    after = [path for path in changed if path in code.untracked and verdict.passes(last.answer)]
    if not (paths := during or after):
        return []
    when = "while the reviewer was at work" if during else "after the review"
    said = (
        f"{prose.some(paths)} changed {when}, and may again. If a hook or a tool writes there, "
        "have git ignore it: add it to .gitignore"
    )
    said += "." if code.untracked.issuperset(paths) else ", and `git rm --cached` it."
    if during:
        said += " If another agent does, move to a worktree: "
        said += f"`gatework start {ctx.item.id} --worktree`."
    return [said]


def _person_spoke_since(ctx: Context, request: Request) -> bool:
    said = sessions.prompts(ctx.project, ctx.caller.session) if ctx.caller.session else []
    return any(prompt.at > request.serial / 1_000_000 for prompt in said)


def keeps_lapsing(ctx: Context, times: int) -> bool:
    """Whether so many verdicts in a row lapsed through nothing but files that a tool may write.

    Those changed during a review; or are untracked, and changed after each pass though nobody
    had asked for more.
    """
    last = asking.answers(ctx, KEY)[-times:]
    if len(last) < times:
        return False
    from gatework.git import tree

    code = ctx.tree()
    kept = [tree.kept(ctx.project, request.question.binding["tree"]) for request in last]
    trees = [*filter(None, kept), code.without(tree.byproducts(ctx.project))]
    lapses = [set(tree.differing(before, after)) for before, after in pairwise(trees)]
    if len(lapses) < times or not all(lapses) or not lapses[-1] <= code.files.keys():
        return False
    written = {path for request in last for path in _changed_meanwhile(request)}
    if all(verdict.passes(r.answer) for r in last) and not _person_spoke_since(ctx, last[0]):
        written |= code.untracked.intersection(*lapses)
    return written.issuperset(bindings.changed(ctx.item, last[0].question.binding, ctx.tree))


def futile(ctx: Context) -> Result | None:
    """A refusal, if the next verdict would only lapse like the last ones."""
    if not keeps_lapsing(ctx, _MOST_LAPSES):
        return None
    said = f"no more reviews: {_MOST_LAPSES} in a row lapsed, and nothing else has changed"
    otherwise = (
        "If it is part of the work, `git add` it. Reviews also go on once another file changes, "
        "and a person can sign off."
    )
    return Result.fail(said, [*cure(ctx), otherwise])


def record(ctx: Context, request: Request, answer: Any, by: str) -> Request:
    """Keep a reviewer's first verdict, even on work that has changed since: it may be a failure."""
    answer = verdict.bare(answer)
    changed = bindings.changed(ctx.item, request.question.binding, ctx.tree)
    with ctx.project.lock():
        request = requests.read(request.file) or request
        if request.state == requests.ANSWERED:
            return request
        if changed:
            context = (request.question.context or {}) | {"changed_meanwhile": changed[:20]}
            request = request._replace(question=request.question._replace(context=context))
        return requests.record_answer(request, answer, by)


def open_request(ctx: Context) -> Request:
    from gatework.checks.findings import findings

    item, binding = ctx.item, bindings.to_evidence(ctx.item, ctx.tree())
    count = len(item.deliverables)
    context = {
        "title": item.title,
        "item": item.path,
        "deliverables": [{"n": n, "text": box.typed} for n, box in enumerate(item.deliverables, 1)],
        "scope_changes": ctx.ledger.scope_changes,
        "changed_files": ctx.changes.every_path[:200] if ctx.changes else None,
        "findings": findings(ctx),
        "since_last_review": asking.why_outdated(ctx, KEY, "verdict") + _last_failure(ctx),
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


def complete_verdict(ctx: Context, answer: Any) -> list[str]:
    return verdict.gaps(answer, len(ctx.item.deliverables))


def sign(ctx: Context) -> Request:
    """Record a person's sign-off on the evidence as it stands."""
    request, name = open_request(ctx), notes.signature(ctx.project, sessions.PERSON)
    with ctx.project.lock():
        return requests.record_answer(request, request.question.on_approve, requests.PERSON, name)


def _result(request: Request) -> Result:
    who, answer = _WHO[request.by or ""], request.answer
    if verdict.passes(answer):
        findings = (request.question.context or {}).get("findings", [])
        found = Result.ok(f"passed by {who}", findings, by=f"{who}, {request.id}")
        return found._replace(warns=bool(findings))
    reason = prose.one_line(answer["reason"])
    if request.by != requests.PERSON:  # A person's comment is the agent's brief, so it stays whole.
        reason = prose.clip(reason, 600)
    details = [*verdict.unmet(answer), "This verdict stands until the work changes."]
    return Result(FAIL, f"the review failed: {reason}", details, by=request.id)


def judge(ctx: Context) -> Result:
    if ctx.sign_off:
        return _result(sign(ctx))
    if found := valid_verdict(ctx):
        return _result(found)
    if refusal := futile(ctx):
        return refusal
    last = verdict.last_failed(ctx.item)
    # A person's comment has a line of its own in the report.
    failure = [] if last and last.by == requests.PERSON else _last_failure(ctx)
    lapsed = [*asking.why_outdated(ctx, KEY, "verdict"), *failure, *cure(ctx)]
    if ctx.mode < Mode.ACT:
        return Result.pending("needs an independent review, which `close-work` asks for", lapsed)
    request = open_request(ctx)
    script = ctx.config.settings.reviewer_command
    if script and not sessions.reviewing_agent(ctx.project, ctx.caller):
        return _by_command(ctx, request, script)
    return Result.pending("waits for an independent review", [*lapsed], request)


def _by_command(ctx: Context, request: Request, script: str) -> Result:
    from gatework.checks.asking import answer_faults
    from gatework.checks.review_prompt import prompt, with_role
    from gatework.support import shell

    with ctx.busy("reviewer_command"):
        text = with_role(ctx.project, prompt(ctx, request))
        finished = shell.run(script, ctx.project.root, 1800, stdin=text, apart=True)
    ctx.code_changed()
    answer = verdict.in_message(finished.out)
    # These two carry the request, which stays open: it is not the work that has failed.
    if finished.code != 0 or answer is None:
        said = "reviewer_command failed, or gave no verdict"
        return Result.error(said, output=finished.tail(8))._replace(request=request)
    if wrong := answer_faults(ctx, request, answer):
        said = "reviewer_command gave no well-formed verdict"
        return Result.error(said, output=wrong)._replace(request=request)
    recorded = record(ctx, request, answer, "reviewer-command")
    if changed := bindings.changed(ctx.item, request.question.binding, ctx.tree):
        details = [*_last_failure(ctx), *cure(ctx)]
        return Result.error(f"changed during the review: {prose.some(changed)}", details)
    return _result(recorded)
