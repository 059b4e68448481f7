"""SessionStart: the item, its phase, its open deliverables and the next command, from WORK.md."""

from __future__ import annotations

from gatework.checks import Mode
from gatework.engine import gates, guidance, notices, routing, wording
from gatework.engine.moves import Event
from gatework.engine.step import next_command
from gatework.hooks.protocol import Call, Reply
from gatework.support import prose
from gatework.work import claims, index, sessions, store
from gatework.work.index import Row
from gatework.work.item import Item

RULE = "gatework: an item is done only when `gatework close-work` has closed it."
_MOST_ITEMS, _MOST_BOXES = 3, 10


def _follow_clear(call: Call, rows: list[Row]) -> bool:
    """/clear gives the same client a new session ID: its claims go with it."""
    project, moved = call.project, False
    process = (sessions.read(project, call.session) or {}).get("process")
    for row in rows:
        earlier = row.session if row.session != call.session else None
        if earlier and (sessions.read(project, earlier) or {}).get("process") == process:
            from gatework.hooks import steps

            with sessions.editing(project, earlier) as state:
                state["ended"] = "cleared"
            steps.take(store.load(project, row), Event("claim", call.caller))
            moved = True
    return moved


def _described(item: Item, lead: str) -> list[str]:
    boxes = [(n, box) for n, box in enumerate(item.deliverables, 1) if not box.ticked]
    lines = [
        f'{lead} {item.id} "{prose.clip(item.title, 120)}": {wording.place(item)}; '
        f"{wording.progress(item)}. {item.path}",
        *(f"  open: {n}. {prose.clip(box.text, 160)}" for n, box in boxes[:_MOST_BOXES]),
    ]
    return lines + [f"  … and {len(boxes) - _MOST_BOXES} more"] * (len(boxes) > _MOST_BOXES)


def _own(call: Call, item: Item) -> list[str]:
    ctx = gates.context(item, call.caller, Mode.HOOK)
    at = routing.here(ctx)
    advice = [guidance.for_phase(ctx, at)] if at else []
    return [*_described(item, "You hold"), *advice, f"Next: {next_command(ctx)}"]


def handle(call: Call) -> Reply:
    project, rows = call.project, index.items(call.project)
    if call.text("source") == "clear" and _follow_clear(call, rows):
        rows = index.items(project)
    claims.recall(project, call.session, rows)
    going = sorted((r for r in rows if r.session or r.phase), key=lambda row: -(row.moved or 0))
    own = [row for row in going if row.session == call.session]
    gone = [
        r for r in going if r.session and r not in own and not sessions.is_live(project, r.session)
    ]
    lines = [line for row in own[:_MOST_ITEMS] for line in _own(call, store.load(project, row))]
    shown = own[:_MOST_ITEMS]
    for row in gone:
        if len(shown) < _MOST_ITEMS and not claims.holder(item := store.load(project, row)):
            lines += _described(item, "An earlier session ended, or crashed, while it held")
            lines.append(f"To resume it: gatework start {item.id}")
            shown.append(row)
    if others := [row.id + " (paused)" * bool(row.paused) for row in going if row not in shown]:
        lines.append(f"In progress, and not yours: {prose.some(others)} (`gatework status`).")
    elif not lines:
        count = sum(not row.is_closed for row in rows)
        lines.append(
            f"Nothing is in progress; {prose.count(count, 'item')} open (`gatework ready`)."
        )
    return Reply("\n".join(filter(None, [RULE, *lines, *notices.of(project, rows)])))
