"""After an edit: advance the edited item, and tell the agent its new phase."""

import contextlib

from gatework.agents.interface import FileEdit, Reply
from gatework.engine.moves import Event
from gatework.hooks.call import Call
from gatework.service import steps, wording
from gatework.service.edits import claim_by_ticking
from gatework.support.errors import BadFile, Refused
from gatework.work import store
from gatework.work.item import FILE, Item


def _before(edit: FileEdit, item: Item) -> Item | None:
    """The item before this edit, if the edit was to its WORK.md."""
    if edit.path == str(item.file) and (text := edit.undo(item.text)):
        with contextlib.suppress(BadFile):
            return Item(item.project, item.folder, text)
    return None


def _advance(call: Call, edit: FileEdit) -> str | None:
    """What to tell the agent, if anything."""
    folder = store.folder_of(call.project, edit.path)
    if folder is None or not (folder / FILE).is_file():
        return None
    item = Item(call.project, folder)
    if item.is_closed or item.is_run:
        return None
    before = _before(edit, item)
    try:
        if before and item.ticked > before.ticked:
            claim_by_ticking(before, call.caller)
            item = item.reread()
        step = steps.take(item, Event("edit", call.caller))
    except Refused as refusal:
        return f"gatework: {refusal.message} Your edit moves nothing."
    if not step.moved:
        return None
    lines = [f"{item.id} is now in {wording.place(step.item)}.", *step.notes, step.guidance]
    return "\n".join(filter(None, [*lines, f"Next: {step.next}"]))


def handle(call: Call) -> Reply:
    said = (_advance(call, edit) for edit in call.event.edits)
    return Reply(context="\n".join(filter(None, said)))
