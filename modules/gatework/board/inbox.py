"""The inbox: open requests, held runs, and items that wait to be closed, merged or mended."""

from gatework.board import columns, form_fingerprint, request_card, runs_page, vouching
from gatework.board.site import Page, Visit
from gatework.engine import gates, routing
from gatework.evidence import requests
from gatework.service import answers, states
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work import ids, index, planning, sessions, store
from gatework.work.index import Row

_MOST_VOUCHED = 20  # each takes a diff; the others are closed from their own pages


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
        and row.key not in call.states.holds
        and row.status.lower() != planning.DEFERRED
        and not (row.tripped or row.id in asks or sessions.is_live(call.project, row.session))
    ]


def _closable_and_sent_back(call: Visit) -> tuple[list[Row], list[Row]]:
    """What a person sent back is its author's to mend, until the work changes."""
    closable, sent_back = list[Row](), list[Row]()
    for row in _ticked(call):
        review = call.states.answers(row)["review"]
        is_sent_back = review and review["state"] == states.REJECTED
        (sent_back if is_sent_back else closable).append(row)
    return closable, sent_back


def _stopped(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.tripped]


def _elsewhere(call: Visit) -> tuple[list[Row], list[Row], list[Row]]:
    """What waits for a person, for a merge, and for its driver. A request shows instead."""
    parked, finished, others = list[Row](), list[Row](), list[Row]()
    asks = {ids.key(request.item) for request in call.waiting}
    for row in call.rows if call.states.holds else ():
        if (hold := call.states.hold_on(row)) and row.key not in asks:
            (parked if hold.waits else finished if hold.is_finished else others).append(row)
    return parked, finished, others


def _standing(call: Visit, row: Row) -> Json:
    """What holds a run, and what `advance` takes to move it."""
    try:
        run = store.load(call.project, row)
        ctx = call.look_at(run)
        at = routing.here(ctx)
        report = call.readable(gates.evaluate(ctx, at.phase.exit_gates if at else []))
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
    return columns.cards(call.states, rows, call.schedule) if rows else []


def _with_forms(call: Visit, rows: list[Row], *, vouching_for: int = 0) -> list[Json]:
    """Cards with what their buttons need. The first few also have what a close needs."""
    cards = _cards(call, rows)
    for place, (row, card) in enumerate(zip(rows, cards, strict=True)):
        try:
            item = store.load(call.project, row)
            card["seen"] = form_fingerprint.of_item(item)
            if place < vouching_for:
                card["work_seen"] = form_fingerprint.of_work(call, item)
                card["vouched"] = vouching.at_a_look(call, item)
        except GateworkError as error:
            card["problem"] = error.message
    return cards


def count(call: Visit) -> int:
    closable, _ = _closable_and_sent_back(call)
    parked, finished, _ = _elsewhere(call)
    return len(call.waiting) + len([*closable, *_stopped(call.rows), *parked, *finished])


def page(call: Visit) -> Page:
    found = [request_card.asked(call, request) for request in call.waiting]
    closable, sent_back = _closable_and_sent_back(call)
    parked, finished, with_driver = _elsewhere(call)
    values = {
        "yours": [one for one in found if one["request"].question.who != requests.ANYONE],
        "anyones": [one for one in found if one["request"].question.who == requests.ANYONE],
        "closable": _with_forms(call, closable, vouching_for=_MOST_VOUCHED),
        "sent_back": _cards(call, sent_back),
        "held": _held(call),
        "stopped": _with_forms(call, _stopped(call.rows)),
        "parked": _cards(call, parked),
        "finished": _cards(call, finished),
        "with_driver": _cards(call, with_driver),
        "cut_short": runs_page.cut_short(call),
    }
    return Page("inbox", values)
