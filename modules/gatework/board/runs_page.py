"""The list of runs, how those that did not succeed ended, and starting one."""

from __future__ import annotations

from gatework import features
from gatework.board import actions, planner, seen
from gatework.board.site import Call, Notice, Page
from gatework.config.model import DOCUMENT_CYCLE
from gatework.service import queries, runs, steps
from gatework.service.results import Step
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work import index, store
from gatework.work.index import Row

_MOST, _MOST_CUT_SHORT = 200, 5
# What the page can start: each one's feature, and its cycle.
_STARTS = {
    "documents": DOCUMENT_CYCLE,
    "triage": "observation-triage",
    "checkpoints": "checkpoint",
}


def _entry(call: Call, row: Row) -> Json:
    try:
        run = store.load(call.project, row)
        if row.is_closed:
            return {"row": row, "why": runs.why_cut_short(run)}
        return {"row": row, "seen": seen.of_item(run)}
    except GateworkError as error:
        return {"row": row, "why": error.message}


def _latest_first(rows: list[Row]) -> list[Row]:
    """Of those that last moved in the same second, the one that began last comes first."""
    return sorted(rows, key=lambda row: (not row.is_closed, row.moved or 0))[::-1]


def cut_short(call: Call) -> list[Json]:
    """The latest rejected, abandoned or blocked runs. A nested one shows on its parent."""
    found = [
        row
        for row in index.runs(call.project)
        if row.run and not row.run["parent"] and row.run["outcome"] in runs.CUT_SHORT
    ]
    return [_entry(call, row) for row in _latest_first(found)[:_MOST_CUT_SHORT]]


def _startable(call: Call) -> list[str]:
    cycles = call.project.config.cycles
    return [name for name in _STARTS if features.is_present(name) and _STARTS[name] in cycles]


def _start_document(call: Call) -> Step:
    from gatework.features.documents import document, statuses

    project = call.project
    given = {key: call.given.get(key, "").strip() for key in ("type", "path", "title", "brief")}
    with project.lock():  # Of two presses at once, only one may get the path.
        planner.check_each(
            type=lambda: document.type_name(project.config, given["type"]),
            path=lambda: statuses.require_free(
                project, document.place(project, given["path"]), again=False
            ),
        )
        given["type"] = document.type_name(project.config, given["type"])
        given["path"] = document.place(project, given["path"])
        inputs = {key: text for key, text in given.items() if text}
        return steps.start_run(project, DOCUMENT_CYCLE, inputs, call.caller)


def start(call: Call) -> Notice:
    name = call.path["verb"]
    if name not in _startable(call):
        raise actions.no_such_action()
    if name == "documents":
        step = _start_document(call)
    else:
        step = steps.start_run(call.project, _STARTS[name], {}, call.caller)
    notice = actions.of_step(step)
    if step.request is None:
        return notice
    return notice._replace(headline=f"Started {step.item.id}. {notice.headline}", tone="good")


def page(call: Call) -> Page:
    words = call.given.get("q", "").strip()
    query = queries.Query(everything=True, words=words)
    found = _latest_first(queries.select(call.project, index.runs(call.project), query))
    shown = [_entry(call, row) for row in found[:_MOST]]
    values = {"runs": shown, "total": len(found), "words": words, "startable": _startable(call)}
    return Page("runs", values | {"document_types": call.project.config.documents})
