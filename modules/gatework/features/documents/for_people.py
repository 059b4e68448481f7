"""A document's requests in words for a form. Their own prompts tell an agent what JSON to give."""

from __future__ import annotations

from gatework.evidence.requests import Question
from gatework.features.documents.document import Document
from gatework.features.documents.kinds import CLARIFY, CONSENT, QUESTIONS, REVIEW, WRITE

HINTS = {
    "brief": "What you know of it.",
    "questions": "What someone else must tell first.",
    "abandon": "Yes if the document is not needed.",
    "text": "The whole document, in Markdown. It replaces the file.",
    "edited": "Tick this if you have edited the file itself.",
    "findings": "What to mend. If it passes, these go on as remarks.",
    "notes": "What to change, if you send it back.",
}


def prompt(doc: Document, question: Question) -> str | None:
    """None for a request that is not the document cycle's own."""
    if question.kind == CLARIFY:
        return f"What must {doc.path} say, for whom, and within what limits?"
    if question.kind == QUESTIONS and "questions" in (question.context or {}):
        return f"Answer these questions, so that {doc.path} can be written."
    if question.kind == CONSENT:
        return f"{doc.path} passed QA. Approve it, send it back with a comment, or reject it."
    if question.kind == REVIEW:
        criteria = (f"- {line}" for line in doc.spec.get("criteria", []))
        return "\n".join([f"Judge {doc.path} as a critical reader would.", *criteria])
    if question.kind != WRITE:
        return None
    if findings := (question.context or {}).get("findings"):
        return "\n".join([f"Revise {doc.path}:", *(f"- {line}" for line in findings)])
    return f"Write {doc.path}. Replace each {{{{FILL}}}} placeholder."
