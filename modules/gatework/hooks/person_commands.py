"""UserPromptSubmit: /approve, /reject and /sign-off, which only a person can type."""

import re

from gatework.agents.interface import Reply
from gatework.hooks.call import Call
from gatework.support.errors import GateworkError
from gatework.work import drafts, ids, index, store
from gatework.work.sessions import PERSON

_COMMAND = re.compile(r"\s*/(gatework:)?(approve|reject|sign-off)(?:\s+(\S+)(.*))?\s*", re.DOTALL)


def _carry_out(call: Call, verb: str, name: str, reason: str) -> str:
    from gatework.checks import Mode
    from gatework.engine import gates
    from gatework.evidence import requests
    from gatework.service import answers, results

    project = call.project
    if verb == "sign-off":
        item = store.find(project, name)
        answers.sign_off(item, PERSON)
        close = results.close_command(gates.context(item, call.caller, Mode.HOOK))
        return f"The user signed off {item.id} as it stands. Next: {close}"
    request = requests.find(project, name)
    why = drafts.required_lines(reason, "reason") if verb == "reject" else ""
    item = answers.decide(project, request, PERSON, approves=not why, reason=why)
    said = f"rejected {request.id}: {why}" if why else f"approved {request.id}."
    return f"The user {said}\nNext: {answers.command_after_answer(request, item, call.caller)}"


def _is_ours(call: Call, verb: str, name: str) -> bool:
    """Where the project has a command of that name too, only one of our IDs makes it ours."""
    if not call.agent.has_own_command(str(call.project.root), verb):
        return True
    if verb == "sign-off":
        return ids.key(name) in index.by_key(index.items(call.project))
    return re.fullmatch("REQ-[0-9A-F]{8}", name.upper()) is not None


def handle(call: Call) -> Reply | None:
    match = _COMMAND.fullmatch(call.event.prompt)
    if match is None:
        return None
    prefix, verb, name, reason = match.groups()
    if not prefix and not _is_ours(call, verb, name or ""):
        return None
    if not call.event.is_typed:
        said = f"gatework: no person typed that /{verb}, so nothing was recorded."
        return Reply(context=said, message=said)
    if not name:
        return Reply(refuse=f"gatework: /{verb} needs an ID. `gatework requests` lists what waits.")
    try:
        said = "gatework: " + _carry_out(call, verb, name, reason)
    except GateworkError as error:
        return Reply(refuse=f"gatework: nothing was recorded. {error.message}\n{error.fix}")
    return Reply(context=said, message=said)
