"""The tool list. Every session pays for it: at most 8 tools and 4 KB."""

from __future__ import annotations

from typing import Any, NamedTuple

from gatework.work.create import TYPES

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
TEXTS: Schema = {"type": "array", "items": TEXT}
FLAG: Schema = {"type": "boolean"}

INSTRUCTIONS = (
    "Work items close only when their gates pass. Where a result names a command, such as "
    "`gatework advance ID`, call the tool or the `step` action of that name."
)
# For each action of `step`: the arguments that it needs, and those that it may have.
ACTIONS = {
    "start": ((), ("cycle",)),
    "tick": (("numbers",), ()),
    "reword": (("number", "text", "reason"), ()),
    "descope": (("number", "reason"), ()),
    "advance": ((), ()),
    "back": (("to", "reason"), ()),
    "pause": (("reason",), ()),
    "abandon": (("reason",), ()),
    "close-work": ((), ("observe",)),
}


class Tool(NamedTuple):
    description: str
    required: list[str]
    properties: Schema
    read_only: bool = False

    @property
    def schema(self) -> Schema:
        shape = {"type": "object", "properties": self.properties, "additionalProperties": False}
        return shape | ({"required": self.required} if self.required else {})


TOOLS = {
    "list": Tool(
        "List open items (the default), ready items, runs, open requests, documents, or what "
        "`run` can start (cycles).",
        [],
        {
            "what": {"enum": ["items", "ready", "runs", "requests", "documents", "cycles"]},
            "all": FLAG,
            "labels": TEXTS,
            "offset": {"type": "integer", "minimum": 0},
        },
        read_only=True,
    ),
    "show": Tool(
        "Show an item with its numbered checklist, a run with its trail, or a request with its "
        "context and schema.",
        ["id"],
        {"id": TEXT},
        read_only=True,
    ),
    "new": Tool(
        "Create a work item. Deliverables are checkable results. `quick` starts a small fix.",
        ["title"],
        {
            "title": TEXT,
            "deliverables": TEXTS,
            "context": TEXT,
            "type": {"enum": list(TYPES)},
            "blocked_by": TEXTS,
            "spawned_by": TEXT,
            "labels": TEXTS,
            "quick": FLAG,
        },
    ),
    "edit": Tool(
        "Retitle an item, or add context, deliverables, blockers or labels.",
        ["id"],
        {
            "id": TEXT,
            "title": TEXT,
            "context": TEXT,
            "deliverables": TEXTS,
            "blocked_by": TEXTS,
            "labels": TEXTS,
        },
    ),
    "step": Tool(
        "Move an item or run. tick takes `numbers`: only results that you saw work. back takes "
        "`to`; reword and descope take `number`; all of those, pause and abandon take `reason`. "
        "close-work takes `observe`: what you "
        "noticed outside the item, or none.",
        ["id", "action"],
        {
            "id": TEXT,
            "action": {"enum": list(ACTIONS)},
            "cycle": TEXT,
            "numbers": {"type": "array", "items": {"type": "integer"}, "minItems": 1},
            "number": {"type": "integer"},
            "text": TEXT,
            "to": TEXT,
            "reason": TEXT,
            "observe": TEXT,
        },
    ),
    "check": Tool(
        "Evaluate a gate (default objective_complete) without moving the item.",
        ["id"],
        {"id": TEXT, "gate": TEXT},
    ),
    "run": Tool(
        "Begin a run, such as checkpoint, observation-triage, or document (inputs: type, path, "
        "brief). Answer each request, then advance, until it has finished.",
        ["cycle"],
        {"cycle": TEXT, "inputs": {"type": "object", "additionalProperties": TEXT}},
    ),
    "respond": Tool(
        "Answer a request, in the shape of its schema. Then advance.",
        ["id", "answer"],
        {"id": TEXT, "answer": {"type": ["object", "array", "string"]}},
    ),
}
