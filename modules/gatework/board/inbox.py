"""The inbox: open requests, held runs, and items that are ready to close or were stopped."""

from gatework.board import columns, form_fingerprint, request_card, runs_page, verdicts
from gatework.board.site import Page, Visit
from gatework.checks import Mode
from gatework.engine import gates, routing
from gatework.evidence import requests
from gatework.service import answers
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work import ids, index, planning, sessions, store
from gatework.work.index import Row


def _ticked(call: Visit) -> list[Row]:
    """Every box is ticked, and neither an agent nor a request has the next word."""
    asks = {request.item for request in call.waiting}
    family = call.schedule.family
    return [
        row
        for row in call.rows
        if not row.is_closed
        and (0 < row.total == row.done or family.is_finished_parent(row))
        and not family.open_children(row)
        and row.key not in call.holds
        and row.status.lower() != planning.DEFERRED
        and not (row.tripped or row.id in asks or sessions.is_live(call.project, row.session))
    ]


def _closable_and_sent_back(call: Visit) -> tuple[list[Row], list[Row]]:
    """What a person sent back is its author's to mend, until the work changes."""
    closable, sent_back = list[Row](), list[Row]()
    for row in _ticked(call):
        found = verdicts.at_path(call, row.path)
        is_sent_back = found and found.refuses and found.request.by == requests.PERSON
        (sent_back if is_sent_back else closable).append(row)
    return closable, sent_back


def _stopped(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.tripped]


def _parked(call: Visit) -> list[Row]:
    """Elsewhere, and with no request that would show instead."""
    keys = {key for key, one in call.holds.items() if one.waits}
    keys -= {ids.key(request.item) for request in call.waiting}
    return [row for row in call.rows if row.key in keys and not row.is_closed] if keys else []


def _standing(call: Visit, row: Row) -> Json:
    """What holds a run, and what `advance` takes to move it."""
    try:
        run = store.load(call.project, row)
        ctx = gates.context(run, call.caller, Mode.LOOK)
        at = routing.here(ctx)
        report = gates.evaluate(ctx, at.phase.exit_gates if at else [])
        driver = answers.outermost(run)
        found = {"row": row, "report": report, "seen": form_fingerprint.of_item(run)}
        return found | {"driver": driver, "driver_seen": form_fingerprint.of_item(driver)}
    except GateworkError as error:
        return {"row": row, "fault": error}


def _held(call: Visit) -> list[Json]:
    """Unfinished runs that wait neither on a request nor on a nested run, which show instead."""
    runs = [row for row in index.runs(call.project) if not row.is_closed]
    shown = {request.item for request in call.waiting}
    shown.update(row.run["parent"] for row in runs if row.run)
    return [_standing(call, row) for row in runs if row.id not in shown]


def _cards(call: Visit, rows: list[Row]) -> list[Json]:
    cards = columns.cards(call.project, rows, call.schedule)
    verdicts.add_to(call, cards)
    for row, card in zip(rows, cards, strict=True):
        try:
            item = store.load(call.project, row)
            card["seen"] = form_fingerprint.of_item(item)
            card["work_seen"] = form_fingerprint.of_work(call, item)
        except GateworkError as error:
            card["problem"] = error.message
    return cards


def count(call: Visit) -> int:
    closable, _ = _closable_and_sent_back(call)
    return len(call.waiting) + len([*closable, *_stopped(call.rows), *_parked(call)])


def page(call: Visit) -> Page:
    found = [request_card.asked(call, request) for request in call.waiting]
    closable, sent_back = _closable_and_sent_back(call)
    values = {
        "yours": [one for one in found if one["request"].question.who != requests.ANYONE],
        "anyones": [one for one in found if one["request"].question.who == requests.ANYONE],
        "closable": _cards(call, closable),
        "sent_back": _cards(call, sent_back),
        "held": _held(call),
        "stopped": _cards(call, _stopped(call.rows)),
        "parked": columns.cards(call.project, _parked(call), call.schedule),
        "cut_short": runs_page.cut_short(call),
    }
    return Page("inbox", values)
