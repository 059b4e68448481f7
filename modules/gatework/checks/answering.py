"""What is wrong with an answer to a request."""

from __future__ import annotations

from typing import Any

from gatework.checks import Context, registry
from gatework.config.schemas import misfits
from gatework.work.requests import Request


def faults(ctx: Context, request: Request, answer: Any) -> list[str]:
    """Each with its field and cause: from the schema first, then from the request's rule."""
    found = [
        message.replace("the top level", "the answer")
        if not message.startswith("unknown key") or len(path) < 2
        else f"{'.'.join(map(str, path[:-1]))}: {message}"
        for path, message in misfits(answer, request.question.schema)
    ]
    if found or not request.question.rule:
        return found[:20]
    options = dict(request.question.rule)
    rule = registry.find(ctx.config, "answer_rule", options.pop("answer_rule"))
    return list(rule(ctx, answer, **options))
