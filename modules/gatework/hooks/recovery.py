"""SessionStart: the item, its phase, its open deliverables, its notes and the next command."""

import os

from gatework import agents
from gatework.agents.interface import Reply
from gatework.checks import Mode
from gatework.engine import gates, routing
from gatework.engine.moves import Event
from gatework.hooks.call import Call
from gatework.service import notices, results, unchecked, wording
from gatework.service.results import next_command
from gatework.support import prose
from gatework.work import claims, index, notes, sessions, store
from gatework.work.index import Row
from gatework.work.item import Item

RULE = "gatework: an item is done only when `gatework close-work` has closed it."
_MOST_ITEMS, _MOST_BOXES = 3, 10
_ROOM_FOR_NOTES = 1500  # characters, for all the items together


def _claim(call: Call, item: Item) -> None:
    from gatework.service import steps

    steps.take(item, Event("claim", call.caller))


def _follow_clear(call: Call, rows: list[Row]) -> bool:
    """/clear gives the same client a new session ID: its claims go with it."""
    project, moved = call.project, False
    process = sessions.state_of(project, call.session).process
    for row in rows:
        earlier = row.session if row.session != call.session else None
        if earlier and sessions.state_of(project, earlier).process == process:
            with sessions.editing(project, earlier) as state:
                state.ended = "cleared"
            _claim(call, store.load(project, row))
            moved = True
    return moved


def _take_given_item(call: Call, rows: list[Row]) -> bool:
    """A driver starts an item, and then a session for it."""
    name = os.environ.get("GATEWORK_ID") if agents.is_driven() else None
    row = next((row for row in rows if row.id == name and not row.is_closed), None)
    if row is None or claims.holder(item := store.load(call.project, row)):
        return False
    _claim(call, item)
    return True


def _described(item: Item, lead: str, room_for_notes: int) -> list[str]:
    boxes = [(n, box) for n, box in enumerate(item.deliverables, 1) if not box.ticked]
    lines = [
        f'{lead} {item.id} "{prose.clip(item.title, 120)}": {wording.place(item)}; '
        f"{wording.progress(item)}. {item.path}",
        *(f"  open: {n}. {prose.clip(box.typed, 160)}" for n, box in boxes[:_MOST_BOXES]),
    ]
    if len(boxes) > _MOST_BOXES:
        lines.append(f"  … and {len(boxes) - _MOST_BOXES} more")
    return [*lines, *(f"  {line}" for line in notes.reminder(item, room_for_notes))]


def _own(call: Call, item: Item, room_for_notes: int) -> list[str]:
    ctx = gates.context(item, call.caller, Mode.HOOK)
    at = routing.here(ctx)
    advice = [results.guidance_for(ctx, at)] if at else []
    return [*_described(item, "You hold", room_for_notes), *advice, f"Next: {next_command(ctx)}"]


def handle(call: Call) -> Reply:
    project, rows = call.project, index.items(call.project)
    if (call.event.after_clear and _follow_clear(call, rows)) or _take_given_item(call, rows):
        rows = index.items(project)
    claims.rebuild_session(project, call.session, rows)
    going = sorted(
        (r for r in rows if r.session or r.phase or r.interrupted),
        key=lambda row: -(row.moved or 0),
    )
    own = [row for row in going if row.session == call.session]
    gone = [
        row
        for row in going
        if (row.session or row.interrupted)
        and row not in own
        and not sessions.is_live(project, row.session)
    ]
    room = _ROOM_FOR_NOTES // max(1, min(len(own) + len(gone), _MOST_ITEMS))
    shown = own[:_MOST_ITEMS]
    lines = [line for row in shown for line in _own(call, store.load(project, row), room)]
    for row in gone:
        if len(shown) < _MOST_ITEMS and not claims.holder(item := store.load(project, row)):
            held = "An earlier session ended, or crashed, while it held"
            lines += _described(item, held if row.session else "Work was interrupted on", room)
            lines.append(f"To resume it: gatework start {item.id}")
            shown.append(row)
    if others := [f"{r.id} (paused)" if r.paused else r.id for r in going if r not in shown]:
        lines.append(f"In progress, and not yours: {prose.some(others)} (`gatework status`).")
    elif not lines:
        count = sum(not row.is_closed for row in rows)
        lines.append(
            f"Nothing is in progress; {prose.count(count, 'item')} open (`gatework ready`)."
        )
    said = unchecked.notice(project, None if call.event.after_compaction else call.session)
    lines += (*notices.of(project, rows), said)
    return Reply(context="\n".join(filter(None, [RULE, *lines])), message=said)
