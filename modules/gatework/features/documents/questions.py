"""What a document's run asks. Each prompt shows its answer's shape, so that it stands alone."""

from __future__ import annotations

from gatework.features.documents.document import Document
from gatework.support import prose
from gatework.support.sealed import Json

_WORDS = {"type": "string", "pattern": r"\S", "maxLength": 20_000}
_LIST = {"type": "array", "items": _WORDS, "maxItems": 50}
_MISSING = _LIST | {"description": "What nobody can tell. It ends the run as blocked."}


def _object(properties: Json, **more: object) -> Json:
    return {"type": "object", "properties": properties, "additionalProperties": False} | more


def _then(key: str, value: object, demand: Json) -> Json:
    return {"if": {"properties": {key: {"const": value}}, "required": [key]}, "then": demand}


def _either(key: str, other: str, given: Json) -> Json:
    """`key` is required, unless `other` is there and fits `given`."""
    return {"if": {"required": [other], "properties": {other: given}}, "else": {"required": [key]}}


CLARIFY = _object(
    {"brief": _WORDS, "questions": _LIST, "missing": _MISSING, "abandon": {"type": "boolean"}},
    required=["brief"],
)
# Four bytes a character at most, so the file stays within the limit on what gatework reads.
WRITE = _object(
    {"text": _WORDS | {"maxLength": 250_000}, "edited": {"const": True}}, minProperties=1
)
REVIEW = _object(
    {"passed": {"type": "boolean"}, "findings": _LIST},
    required=["passed"],
    **_then(
        "passed", False, {"required": ["findings"], "properties": {"findings": {"minItems": 1}}}
    ),
)
CONSENT = _object(
    {
        "decision": {"type": "string", "enum": ["approve", "revise", "refuse"]},
        "notes": _WORDS,
        "reason": {"type": "string"},
    },
    required=["decision"],
    **_then("decision", "revise", _either("notes", "reason", _WORDS)),
)
_HOW = 'Edit the file and answer {"edited": true}, or answer {"text": "THE WHOLE DOCUMENT"}.'


def _listed(lines: list[str], most: int = 12) -> list[str]:
    more = [f"- and {len(lines) - most} more, in the context"] if len(lines) > most else []
    return [f"- {prose.clip(prose.one_line(line), 400)}" for line in lines[:most]] + more


def _named(doc: Document) -> str:
    return f"{doc.path} ({doc.type})"


def clarify(doc: Document) -> str:
    return (
        f"Before {_named(doc)} is written: what must it say, for whom, and within what limits? "
        'Answer {"brief": "WHAT YOU KNOW"}. Add "questions": ["…"] for what only the user can '
        'tell you, "missing": ["…"] for what it needs and nobody can tell, or "abandon": true if '
        "it is not needed."
    )


def relay(questions: list[str]) -> tuple[str, Json]:
    count = len(questions)
    lines = ['Ask the user, and answer {"answers": ["…"]}, one for each question, in order:']
    answers = _LIST | {"minItems": count, "maxItems": count}
    lines += _listed(questions)
    lines.append('If it cannot be written for lack of an answer, answer {"missing": ["WHAT"]}.')
    needed = _either("answers", "missing", {"minItems": 1})
    return "\n".join(lines), _object({"answers": answers, "missing": _MISSING}, **needed)


def generate(doc: Document, instructions: str, sources: list[str]) -> str:
    sections = ", ".join(doc.spec.get("sections", []))
    said = [
        f"Write {_named(doc)}.",
        instructions.strip(),
        (f"Work from {prose.some(sources)}." if sources else ""),
        (f"It needs these sections: {sections}." if sections else ""),
        "Leave no {{FILL}} placeholder.",
        _HOW,
    ]
    return " ".join(filter(None, said))


def mend(doc: Document, findings: list[str], *, by_person: bool) -> str:
    head = f"Revise {doc.path} as the user asks:" if by_person else f"{doc.path} failed QA. Mend:"
    return "\n".join([head, *_listed(findings), _HOW])


def review(doc: Document) -> str:
    criteria = doc.spec.get("criteria") or ["It is specific, consistent and complete."]
    return "\n".join(
        [
            f"Judge {_named(doc)} as a critical reader would, and change nothing:",
            *_listed(criteria),
            'Answer {"passed": true}, or {"passed": false, "findings": ["WHAT TO MEND"]}.',
        ]
    )


def consent(doc: Document, remarks: list[str]) -> str:
    prompt = (
        f"{_named(doc)} passed QA. Approve it, reject it, or send it back by answering "
        '{"decision": "revise", "notes": "WHAT TO CHANGE"}.'
    )
    return "\n".join([prompt, "The review remarked:", *_listed(remarks)]) if remarks else prompt


def with_caution(prompt: str, unaccepted: dict[str, str]) -> str:
    """`unaccepted` says of each input that is not accepted why it is not."""
    lines = _listed([f"{path}: {why}" for path, why in unaccepted.items()])
    return "\n".join([prompt, "Take care, these inputs are not accepted:", *lines])
