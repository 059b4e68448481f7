"""The list of runs, how those that did not succeed ended, and starting one."""

from gatework.board import actions, form_fingerprint, rendering
from gatework.board.site import Insert, Notice, Page, Visit
from gatework.config import registry
from gatework.service import queries, runs, steps
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work import index, store
from gatework.work.index import Row

_MOST, _MOST_CUT_SHORT = 200, 5


def _entry(call: Visit, row: Row) -> Json:
    try:
        run = store.load(call.project, row)
        if row.is_closed:
            return {"row": row, "why": runs.why_cut_short(run)}
        return {"row": row, "seen": form_fingerprint.of_item(run)}
    except GateworkError as error:
        return {"row": row, "why": error.message}


def _latest_first(rows: list[Row]) -> list[Row]:
    """Of those that last moved in the same second, the one that began last comes first."""
    return sorted(rows, key=lambda row: (not row.is_closed, row.moved or 0))[::-1]


def cut_short(call: Visit) -> list[Json]:
    """The latest rejected, abandoned or blocked runs. A nested one shows on its parent."""
    found = [
        row
        for row in index.runs(call.project)
        if row.run and not row.run["parent"] and row.run["outcome"] in runs.CUT_SHORT
    ]
    return [_entry(call, row) for row in _latest_first(found)[:_MOST_CUT_SHORT]]


def start_button(route: str, label: str, title: str) -> Insert:
    """For a feature whose run needs no input."""
    return Insert(rendering.macro("parts", "run_button", route, label, title))


def start(call: Visit, cycle: str, inputs: dict[str, str]) -> Notice:
    notice = actions.of_step(step := steps.start_run(call.project, cycle, inputs, call.caller))
    if step.request is None:
        return notice
    return notice._replace(headline=f"Started {step.item.id}. {notice.headline}", tone="good")


def page(call: Visit) -> Page:
    words = call.given.get("q", "").strip()
    query = queries.Query(everything=True, words=words)
    found = _latest_first(queries.select(call.project, index.runs(call.project), query))
    shown = [_entry(call, row) for row in found[:_MOST]]
    inserts = [insert(call.project) for insert in registry.extensions("board runs")]
    return Page("runs", {"runs": shown, "total": len(found), "words": words, "inserts": inserts})
