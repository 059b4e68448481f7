"""What a discussion found: read from JSON, and written as Markdown in which it stays text."""

from __future__ import annotations

import json
import re

from gatework.config.schemas import violations
from gatework.support import prose
from gatework.support.errors import BadFile, GateworkError
from gatework.support.markdown import Outline
from gatework.support.sealed import Json

HEADING = "Elaboration Insights"
_WORDS = {"type": "string", "pattern": r"\S"}
_LIST = {"type": "array", "items": _WORDS}
_INSIGHT = {
    "type": "object",
    "properties": {"personas": _LIST, "text": _WORDS},
    "required": ["text"],
    "additionalProperties": False,
}
SCHEMA = {
    "type": "object",
    "properties": {
        "step_id": _WORDS | {"type": ["string", "integer"]},
        "step_title": _WORDS,
        "section": {"type": ["string", "null"]},
        "insights": {"type": "array", "items": _INSIGHT},
        "decisions": _LIST,
        "open_questions": _LIST,
    },
    "required": ["step_id", "step_title"],
    "additionalProperties": False,
}


def parse(text: str, label: str) -> Json:
    try:
        found: Json = json.loads(text)
        faults = [message for _, message in violations(found, SCHEMA)]
    except (ValueError, RecursionError) as error:
        cause = f"not JSON: {getattr(error, 'msg', error)}"
        raise BadFile(label, getattr(error, "lineno", 1), cause) from error
    if not faults and not any(map(found.get, ("insights", "decisions", "open_questions"))):
        faults = ["it has no insights, decisions or open_questions"]
    if faults:
        message = "\n".join([f"{label} is refused:", *(f"  {fault}" for fault in faults[:20])])
        raise GateworkError("bad-insights", message, "gatework elaborate --help")
    return found


def _text(words: object) -> str:
    """On one line, and with no HTML: `List<T>` would vanish from the page."""
    line = prose.inline(str(words))
    return re.sub(r"(`[^`]*`|\\.)|<(?=[A-Za-z/?!])", lambda match: match[1] or "\\<", line)


def _bullet(insight: Json) -> str:
    if not insight.get("personas"):
        return "- " + prose.paragraphs(_text(insight["text"]))
    who = re.sub(r"\\(?!<)|[\[\]]", r"\\\g<0>", _text("/".join(insight["personas"])))
    line = f"[{who}] {_text(insight['text'])}"
    trial = Outline(f"#\n- {line}")  # A persona called X must not make a ticked box.
    return f"- \\{line}" if trial.boxes(trial.sections) else f"- {line}"


def heading(level: int, title: str) -> str:
    return f"{'#' * level} {_text(title)}"


def render(found: Json, level: int, now: str) -> str:
    """The marked subsection, with a heading of that level."""
    step = prose.one_line(str(found["step_id"]))
    head = [
        f"<!-- Elaboration: step {step.replace('<', '&lt;').replace('>', '&gt;')}, {now} -->",
        f"{'#' * level} {HEADING} (Step {_text(step)}: {_text(found['step_title'])})",
        *map(_bullet, found.get("insights", [])),
    ]
    lists = {"Decisions": found.get("decisions"), "Open Questions": found.get("open_questions")}
    rest = [f"**{name}**: {'; '.join(map(_text, said))}" for name, said in lists.items() if said]
    return "\n\n".join(["\n".join(head), *rest]) + "\n"
