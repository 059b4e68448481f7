"""The kinds of request that a document's run makes."""

CLARIFY, QUESTIONS, WRITE, REVIEW, CONSENT = "clarify", "questions", "write", "review", "consent"
