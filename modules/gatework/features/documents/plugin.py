"""What this feature adds to gatework."""

from gatework.config.registry import ANSWER, RUN, Plugin

PLUGIN = Plugin(
    checks=[
        "checks:document",
        "checks:document_may_start",
        "checks:document_needs",
        "checks:document_sound",
        "checks:document_matches",
        "request_checks:document_clarified",
        "request_checks:document_unanswerable",
        "request_checks:document_written",
        "request_checks:document_mended",
        "request_checks:document_reviewed",
        "request_checks:document_decided",
    ],
    effects=[
        "effects:scaffold_document",
        "effects:note_inputs",
        "effects:write_document",
        "effects:report_missing",
        "effects:report_refusal",
        "effects:accept_document",
    ],
    waits_for={
        "checks:document": RUN,
        "request_checks:document_clarified": ANSWER,
        "request_checks:document_written": ANSWER,
        "request_checks:document_mended": ANSWER,
        "request_checks:document_reviewed": ANSWER,
        "request_checks:document_decided": ANSWER,
    },
    commands={"doc": "commands:doc_group", "elaborate": "commands:elaborate"},
    help_section="Optional: runs and documents",
    actions={"/runs/documents": "pages:start"},
    extends={
        "mcp list documents": "statuses:documents",
        "board runs": "pages:start_form",
        "board prompt": "pages:prompt",
        "board request": "pages:fit_form",
        "board answer": "pages:answer_for",
    },
)
