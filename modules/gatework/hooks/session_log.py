"""SessionStart, PreCompact and SessionEnd: a line each in `.gatework/events.jsonl`."""

import json

from gatework.hooks.call import Call
from gatework.support import clock
from gatework.work import sessions

_MOST_BYTES = 4 * 1024 * 1024


def handle(call: Call) -> None:
    path = call.project.state_path("events.jsonl")
    if path.exists() and path.stat().st_size > _MOST_BYTES:
        path.replace(path.with_suffix(".old.jsonl"))
    line = {"at": clock.now(), "event": call.event.name, "session": call.session}
    with open(path, "a", encoding="utf-8") as file:
        file.write(json.dumps(line | {"cause": call.event.subject}) + "\n")
    if call.event.name == "SessionEnd":
        with sessions.editing(call.project, call.session) as state:
            state.ended = line["at"]
