"""The tool list. Every session pays for it: at most 8 tools and 4 KB."""

from typing import Any, NamedTuple

from gatework.work.drafts import TYPES

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
TEXTS: Schema = {"type": "array", "items": TEXT}
FLAG: Schema = {"type": "boolean"}
PLANNING = dict.fromkeys(("priority", "assignee", "parent", "milestone"), TEXT)

INSTRUCTIONS = (
    "Work items close only when their gates pass. Where a result names a command, such as "
    "`gatework advance ID`, call the tool or the `step` action of that name."
)
# For each action of `step`: the arguments that it needs, and those that it may have.
ACTIONS = {
    "start": ((), ("cycle", "through")),
    "tick": (("numbers",), ()),
    "untick": (("numbers",), ()),
    "reword": (("number", "text", "reason"), ()),
    "descope": (("number", "reason"), ()),
    "advance": ((), ("through",)),
    "back": (("to", "reason"), ()),
    "pause": (("reason",), ()),
    "defer": ((), ("to",)),
    "abandon": (("reason",), ()),
    "close-work": ((), ("observe", "numbers")),
    "note": (("text",), ()),
    "explain": (("text", "reason"), ()),
}


class Tool(NamedTuple):
    description: str
    required: list[str]
    properties: Schema
    read_only: bool = False

    @property
    def listed_schema(self) -> Schema:
        shape = {"type": "object", "properties": self.properties}
        return shape | ({"required": self.required} if self.required else {})

    @property
    def schema(self) -> Schema:
        """What a call is held to. To say so in the list would cost every session more."""
        return self.listed_schema | {"additionalProperties": False}


TOOLS = {
    "list": Tool(
        "List open items, or `what`. ready: most urgent first. cycles: what `run` can start.",
        [],
        {
            "what": {
                "enum": ["items", "ready", "runs", "requests", "documents", "cycles", "stats"]
            },
            "all": FLAG,
            "labels": TEXTS,
            **PLANNING,
            "tree": FLAG,
            "offset": {"type": "integer", "minimum": 0},
        },
        read_only=True,
    ),
    "show": Tool(
        "Show an item with its numbered checklist, a run, or a request with its schema.",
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
            **PLANNING,
            "quick": FLAG,
        },
    ),
    "edit": Tool(
        "Retitle, plan or add to items (`id`: A,B). assignee may be me; none clears.",
        ["id"],
        {
            "id": TEXT,
            "title": TEXT,
            "context": TEXT,
            "deliverables": TEXTS,
            "blocked_by": TEXTS,
            "labels": TEXTS,
            **PLANNING,
        },
    ),
    "step": Tool(
        "Move an item or run. (un)tick takes `numbers`: only results that you saw work. back takes "
        "`to`; reword and descope take `number`; all of those, pause and abandon take `reason`. "
        "close-work takes `numbers` to tick, and may take `observe`: what you noticed outside the "
        "item. defer may take a date in `to`. note takes `text`: a decision worth keeping. "
        "explain takes a finding's code in `text`, and `reason`.",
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
            "through": FLAG,
        },
    ),
    "check": Tool(
        "Evaluate a gate (default objective_complete) without moving the item.",
        ["id"],
        {"id": TEXT, "gate": TEXT},
    ),
    "run": Tool(
        "Begin a run, such as checkpoint, observation-triage, or document (inputs: type, path, "
        "brief). Answer each request, then advance, until it has finished. The cycle import "
        "(inputs: tool, path, dry_run) brings in another tracker's work.",
        ["cycle"],
        {"cycle": TEXT, "inputs": {"type": "object", "additionalProperties": TEXT}},
    ),
    "respond": Tool(
        "Answer a request, in the shape of its schema. Then advance.",
        ["id", "answer"],
        {"id": TEXT, "answer": {"type": ["object", "array", "string"]}},
    ),
}
