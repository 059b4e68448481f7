"""Checks that wait for an answer: a person's approval, or anyone's judgement."""

from collections.abc import Callable
from typing import Any

from gatework.checks import Context, Mode, Result
from gatework.config import registry
from gatework.config.registry import AskingGate, ItemPath, ProviderName
from gatework.config.schemas import APPROVAL, TEXT, violations
from gatework.evidence import requests
from gatework.evidence.requests import Question, Request
from gatework.support import prose
from gatework.support.errors import GateworkError
from gatework.work.drafts import fill
from gatework.work.item import texts


def answers(ctx: Context, key: str) -> list[Request]:
    """Every answered request with that key, oldest first."""
    return [r for r in requests.of(ctx.item, key) if r.state == requests.ANSWERED]


def valid_answers(ctx: Context, key: str) -> list[Request]:
    """Those answers whose binding still holds."""
    return [
        request
        for request in answers(ctx, key)
        if not requests.changed_since(ctx.item, request.question.binding, ctx.tree)
    ]


def why_outdated(ctx: Context, key: str, what: str) -> list[str]:
    """A line that says why the latest answer no longer counts, if there was one."""
    earlier = answers(ctx, key)
    changed = (
        requests.changed_since(ctx.item, earlier[-1].question.binding, ctx.tree) if earlier else []
    )
    return [f"The last {what} lapsed. Changed since: {prose.some(changed, 10)}"] if changed else []


def require_saved(ctx: Context) -> None:
    """A run's entry gates are checked before it is saved, so none of them can wait."""
    if ctx.item.is_run and not ctx.item.file.exists():
        message = f"{ctx.gate} cannot be a run's entry gate: nothing can wait before a run exists."
        raise GateworkError("bad-config", message, "gatework config check")


def ask(ctx: Context, summary: str, question: Callable[[], Question]) -> Result:
    """Wait for an answer. The request is written once every other gate passes, on a real step."""
    if not ctx.others_pass:
        return Result.later()
    require_saved(ctx)
    if ctx.mode is Mode.ACT:
        return Result.pending(summary, request=requests.ask(ctx.item, question()))
    waiting = [r for r in requests.waiting(ctx.item) if r.question.key == ctx.gate]
    return Result.pending(summary, request=waiting[-1] if waiting else None)


def placeholders_of(ctx: Context) -> dict[str, str]:
    """The values of {{id}}, {{title}}, {{product}} and a run's inputs."""
    product = {"product": ctx.config.settings.paths.product}
    return product | ctx.inputs | {"id": ctx.item.id, "title": ctx.item.title}


def filled_in(ctx: Context, text: str) -> str:
    return fill(text, placeholders_of(ctx))


def approval(
    ctx: Context, *, prompt: str = "May this go on?", of: list[ItemPath] | None = None
) -> Result:
    """A person approves the item's text, or the files in `of`. An edit to them lapses it."""
    if given := valid_answers(ctx, ctx.gate):
        answer = given[-1].answer
        if answer["approved"]:
            remark = prose.one_line(answer.get("reason", ""))
            return Result.ok(remark, by=f"a person's approval, {given[-1].id}")
        shown = prose.some(list(given[-1].question.binding["text"]) or of or ["its text"])
        again = [] if ctx.item.is_run else [f"It is asked again once {shown} has been revised."]
        return Result.fail(
            f"a person rejected it: {answer.get('reason', 'no reason given')}", again
        )

    def question() -> Question:
        binding = requests.bound_to_text(ctx.item, of or (), ticks=False)
        shown = [ctx.project.relative(ctx.item.folder / name) for name in binding["text"]]
        return Question(
            ctx.gate,
            "approval",
            requests.PERSON,
            filled_in(ctx, prompt),
            APPROVAL,
            binding | (requests.bound_to_visit(ctx.item) if ctx.item.is_run else {}),
            {"files": shown},
            on_approve={"approved": True},
            on_reject={"approved": False},
        )

    found = ask(ctx, "waits for a person's approval", question)
    return found._replace(details=why_outdated(ctx, ctx.gate, "answer"))


def answered(
    ctx: Context,
    *,
    prompt: str,
    schema: dict[str, Any] | None = None,
    kind: str = "question",
    who: str = requests.ANYONE,
    context: list[ProviderName] | None = None,
    rule: str = "",
    on_approve: dict[str, Any] | None = None,
    on_reject: dict[str, Any] | None = None,
) -> Result:
    """Someone answers a request. It is asked again each time its phase is entered.

    `context` names context providers, and `rule` an answer rule.
    """
    if given := valid_answers(ctx, ctx.gate):
        return Result.ok(by=f"{given[-1].by}'s answer, {given[-1].id}")

    def question() -> Question:
        provide = {n: registry.find(ctx.config, "context_provider", n) for n in context or []}
        return Question(
            ctx.gate,
            kind,
            requests.ANYONE if who == requests.ANYONE else requests.PERSON,
            filled_in(ctx, prompt).strip(),
            schema or TEXT,
            requests.bound_to_visit(ctx.item),
            {name: provider(ctx) for name, provider in provide.items()},
            {"answer_rule": rule} if rule else None,
            on_approve,
            on_reject,
        )

    return ask(ctx, "waits for an answer", question)


def answer_is(ctx: Context, *, to: AskingGate, equals: list[str], field: str = "") -> Result:
    """The latest answer to another gate's request, or one field of it, has one of these values."""
    given = answers(ctx, to)
    if not given:
        return Result.fail(f"{to} has no answer")
    value = given[-1].answer
    for part in field.split(".") if field else ():
        value = value.get(part) if isinstance(value, dict) else None
    found = texts(value) or [str(value)]
    if {text.lower() for text in found} & {text.lower() for text in equals}:
        return Result.ok()
    return Result.fail(f"the answer to {to} is {prose.clip(', '.join(found), 200)}")


def answer_faults(ctx: Context, request: Request, answer: Any) -> list[str]:
    """What is wrong with an answer: by the request's schema first, then by its rule."""
    found = violations(answer, request.question.schema, "the answer", name_parents=True)
    faults = [message for _, message in found]
    if faults or not request.question.rule:
        return faults[:20]
    options = dict(request.question.rule)
    rule = registry.find(ctx.config, "answer_rule", options.pop("answer_rule"))
    return list(rule(ctx, answer, **options))
