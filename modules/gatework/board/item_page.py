"""The page of an item or a run. Looking runs no command and changes nothing."""

from starlette.responses import HTMLResponse, RedirectResponse, Response

from gatework.board import (
    form_fingerprint,
    markup,
    pages,
    planner,
    request_card,
    review_screen,
    vouching,
)
from gatework.board.site import Page, Visit
from gatework.checks import Context
from gatework.engine import closing, gates, routing
from gatework.evidence import packing, requests
from gatework.service import answers, queries, results, runs, states
from gatework.service.results import next_action
from gatework.support import files, prose
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work import ids, index, links, store
from gatework.work.item import FILE, Item

_MOST_FILES = 20


def _gates(call: Visit, ctx: Context) -> Json:
    """What stands between the item and its close; for a closed one, what let it through."""
    item = ctx.item
    if item.is_closed:
        record = item.closing_record
        return {"record": record and record | {"gates": packing.gates_of(record)}, "verb": None}
    try:
        at = routing.here(ctx)
        exits = call.readable(gates.evaluate(ctx, at.phase.exit_gates if at else []))
        known: Json = {"at": at, "verb": next_action(ctx)}
        if item.is_run:
            return known | {"report": exits}
        advice = markup.html(ctx.project, item.folder, results.guidance_for(ctx, at) if at else "")
        report = closing.report(ctx)
        known |= {"report": call.readable(report), "vouched": vouching.of(call, ctx, report)}
        return known | {"exits": exits, "guidance": advice}
    except GateworkError as error:
        return {"fault": error, "verb": "start"}


def _links(call: Visit, found: list[Json]) -> dict[str, list[Json]]:
    grouped: dict[str, list[Json]] = {}
    for link in found:
        path = link["path"] and call.project.root / link["path"]
        file = path and markup.file_address(call.project, path)
        is_item = link["status"] or (file and path.name == FILE and ids.is_id(link["id"]))
        grouped.setdefault(link["kind"], []).append(link | {"is_item": is_item, "file": file})
    return grouped


def _review(call: Visit, item: Item, ctx: Context, *, is_in_reach: bool) -> Json:
    """`ctx` has the item where its work is, which may be elsewhere."""
    if item.is_closed and item.is_run:
        return {"why": runs.why_cut_short(item)}
    found: Json = {}
    try:
        # First, so that a change made while the page is put together counts as unseen.
        found["seen"] = form_fingerprint.of_item(item)
        if not item.is_run:
            found["plan"] = planner.of_item(call, item)
        if not is_in_reach:
            return found
        if not (item.is_run or item.is_closed):
            call = call.about(ctx.item)
            found["work_seen"] = form_fingerprint.of_work(call, ctx.item)
        if not item.is_run and (not item.is_closed or item.closing_record):
            found["review"] = review_screen.of(call, ctx)
    except GateworkError as error:
        found["review_fault"] = error
    return found


def _text_if_it_differs(item: Item, worked: Item) -> str:
    """This checkout's, where the page shows that of the work and they differ by more than ticks."""
    if worked is item or item.outline.meaning(ticks=False) == worked.outline.meaning(ticks=False):
        return ""
    return markup.html(item.project, item.folder, item.parts.body)


def _shown(call: Visit, item: Item, twins: list[index.Row]) -> Page:
    files.inside(call.project.work, call.project.relative(item.file), call.project.root)
    ctx = call.look_at(answers.where_it_waits(item))
    detail, project = queries.detail(item, call.rows, call.states), call.project
    is_in_reach = not states.is_out_of_reach(detail)
    names = [name for name in item.markdown_files() if name != FILE]
    values = _review(call, item, ctx, is_in_reach=is_in_reach) | {
        "item": item,
        "card": detail,
        "twins": twins,
        "problem": index.summarise(item).problem,
        "history": ctx.item.history,
        "text": markup.html(project, item.folder, ctx.item.parts.body, is_main=True),
        "own_text": _text_if_it_differs(item, ctx.item),
        "documents": [
            pages.document(project, item.folder / name) | {"name": name}
            for name in names[:_MOST_FILES]
        ],
        "unshown": names[_MOST_FILES:],
        "links": _links(call, detail["links"]),
        "requests": [request_card.asked(call, request) for request in requests.waiting(ctx.item)],
        "prompts": request_card.prompts(item) if item.is_run else {},
        "nested": list(index.nested_runs(project, item.id).values()),
    }
    return Page("item", values | (_gates(call, ctx) if is_in_reach else {}))


def _named(call: Visit) -> list[index.Row]:
    """Two items may share an ID. The one at `path` comes first."""
    name = call.path["name"]
    rows = index.runs(call.project) if name.upper().startswith(store.RUN_PREFIX) else call.rows
    same = [row for row in rows if row.key == ids.key(name)]
    return sorted(same, key=lambda row: row.path != call.given.get("path"))


def colours(call: Visit) -> Page | Response:
    """The lines of one file of the item's diff, for the page to put in place of the plain ones."""
    if not (same := _named(call)):
        return pages.missing(call)
    ctx = call.look_at(answers.where_it_waits(store.load(call.project, same[0])))
    lines = review_screen.coloured(call, ctx)
    return HTMLResponse(prose.printable(lines)) if lines else pages.missing(call)


def page(call: Visit) -> Page | Response:
    project, name = call.project, call.path["name"]
    if same := _named(call):
        return _shown(call, store.load(project, same[0]), same[1:])
    if ids.is_id(name):  # A portal may name a record.
        path = links.resolve(project, {}, index.Row("", "", "", ""), name)["path"]
        if address := path and markup.file_address(project, project.root / path):
            return RedirectResponse(address)
    return _shown(call, store.find(project, name, call.rows), [])
