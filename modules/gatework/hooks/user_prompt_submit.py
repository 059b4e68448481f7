"""UserPromptSubmit: /approve, /reject and /sign-off, which only a person can type."""

from __future__ import annotations

import re

from gatework.config.project import Project
from gatework.hooks.protocol import Call, Reply
from gatework.support.errors import GateworkError
from gatework.work.sessions import PERSON

_COMMAND = re.compile(r"\s*/(?:gatework:)?(approve|reject|sign-off)(?:\s+(\S+)(.*))?\s*", re.DOTALL)


def _carry_out(project: Project, verb: str, name: str, reason: str) -> str:
    from gatework.engine import answers
    from gatework.work import create, requests, store

    if verb == "sign-off":
        item = store.find(project, name)
        answers.sign_off(item, PERSON)
        return f"The user signed off {item.id} as it stands. Next: gatework close-work {item.id}"
    request = requests.find(project, name)
    why = create.required(reason, "reason") if verb == "reject" else None
    item = answers.decide(project, request, PERSON, why)
    said = f"rejected {request.id}: {why}" if why else f"approved {request.id}."
    return f"The user {said}\nNext: {answers.picked_up_by(request, item)}"


def handle(call: Call) -> Reply | None:
    match = _COMMAND.fullmatch(call.text("prompt"))
    if match is None:
        return None
    verb, name, reason = match.groups()
    if not name:
        return Reply(refuse=f"gatework: /{verb} needs an ID. `gatework requests` lists what waits.")
    try:
        said = "gatework: " + _carry_out(call.project, verb, name, reason)
    except GateworkError as error:
        return Reply(refuse=f"gatework: nothing was recorded. {error.message}\n{error.fix}")
    return Reply(context=said, message=said)
