"""The form that writes a document. Its text never replaces what was written in an editor."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from gatework.board.site import Fault
from gatework.board.stored_fields import Faulty, StoredField

if TYPE_CHECKING:
    from gatework.features.documents.document import Document

_TEXT, _EDITED = "field.text", "field.edited"


def _refusal(message: str) -> Faulty:
    return Faulty([Fault(_TEXT, "Text", message, discard="Discard my text")])


def answer_for(doc: Document, given: Mapping[str, str]) -> tuple[Mapping[str, str], str]:
    """The fields to answer with, which are either a text or the file; and what to say of that."""
    text, the_file = StoredField(given, _TEXT, doc.text()), {_EDITED: "true"}
    if not text.is_changed:  # A form then stands for the file. A script may have said nothing.
        return the_file if "seen" in given or _TEXT in given else given, "Answered."
    if not text.typed:
        return given, "Answered."
    if given.get(_EDITED) and text.is_outdated:
        return the_file, f"Answered with {doc.path} as you edited it, and not the form's text."
    if given.get(_EDITED):
        raise _refusal(f"Edited keeps {doc.path} as it is. Untick it to use this text instead.")
    if text.is_outdated and not text.holds_the_present_text():
        raise _refusal(
            f"{doc.path} was changed while you typed, and this text would undo that. "
            "Tick Edited to keep the file, or discard your text to go on from the file's."
        )
    return given, "Answered."
