"""PostToolUse on Edit and Write: advance the edited item, and tell the agent its new phase."""

from __future__ import annotations

import contextlib

from gatework.engine import wording
from gatework.engine.moves import Event
from gatework.hooks import steps
from gatework.hooks.concern import edited_file
from gatework.hooks.protocol import Call, Reply
from gatework.support.errors import BadFile, Refused
from gatework.work import store
from gatework.work.item import FILE, Item


def _before(call: Call, item: Item) -> Item | None:
    """The item before this edit, if the edit was to its WORK.md."""
    old, new = call.text("tool_input", "old_string"), call.text("tool_input", "new_string")
    text = call.text("tool_response", "originalFile") or (new and item.text.replace(new, old, 1))
    if text and edited_file(call.payload) == str(item.file):
        with contextlib.suppress(BadFile):
            return Item(item.project, item.folder, text)
    return None


def handle(call: Call) -> Reply | None:
    folder = store.folder_of(call.project, edited_file(call.payload) or call.project.root)
    if folder is None or not (folder / FILE).is_file():
        return None
    item = Item(call.project, folder)
    if item.is_closed or item.is_run:
        return None
    before = _before(call, item)
    try:
        if before and item.ticked > before.ticked:
            from gatework.hooks.edits import claim_by_ticking

            claim_by_ticking(before, call.caller)
            item = item.reread()
        step = steps.take(item, Event("edit", call.caller))
    except Refused as refusal:
        return Reply(f"gatework: {refusal.message} Your edit moves nothing.")
    if not step.moved:
        return None
    lines = [f"{item.id} is now in {wording.place(step.item)}.", *step.notes, step.guidance]
    return Reply("\n".join(filter(None, [*lines, f"Next: {step.next}"])))
