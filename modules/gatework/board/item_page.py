"""The page of an item or a run. Looking runs no command and changes nothing."""

from __future__ import annotations

from starlette.responses import RedirectResponse, Response

from gatework.board import inbox, markup, pages
from gatework.board.site import Call, Page
from gatework.checks import Context, Mode
from gatework.engine import closing, gates, guidance, routing
from gatework.engine.step import next_command
from gatework.support import files
from gatework.support.errors import GateworkError
from gatework.work import ids, index, links, requests, store, views
from gatework.work.evidence import Json
from gatework.work.item import FILE, Item

_MOST_FILES = 20


def _gates(ctx: Context) -> Json:
    """What stands between the item and its close; for a closed one, what let it through."""
    item = ctx.item
    if item.is_closed:
        return {"record": item.closing_record}
    try:
        at = routing.here(ctx)
        exits = gates.evaluate(ctx, at.phase.exit_gates if at else [])
        if item.is_run:
            return {"at": at, "report": exits}
        advice = markup.html(ctx.project, item.folder, guidance.for_phase(ctx, at) if at else "")
        return {"at": at, "report": closing.report(ctx), "exits": exits, "guidance": advice}
    except GateworkError as error:
        return {"fault": error}


def _links(call: Call, found: list[Json]) -> dict[str, list[Json]]:
    grouped: dict[str, list[Json]] = {}
    for link in found:
        path = link["path"] and call.project.root / link["path"]
        file = path and markup.file_address(call.project, path)
        is_item = link["status"] or (file and path.name == FILE and ids.is_id(link["id"]))
        grouped.setdefault(link["kind"], []).append(link | {"is_item": is_item, "file": file})
    return grouped


def _shown(call: Call, item: Item, twins: list[index.Row]) -> Page:
    files.inside(call.project.work, call.project.relative(item.file), call.project.root)
    ctx = gates.context(item, call.caller, Mode.LOOK)
    detail, project = views.detail(item, call.rows), call.project
    names = [name for name in item.markdown_files() if name != FILE]
    following = next_command(ctx)
    values = {
        "item": item,
        "card": detail,
        "twins": twins,
        "problem": index.summarise(item).problem,
        "text": markup.html(project, item.folder, item.parts.body),
        "documents": [
            pages.document(project, item.folder / name) | {"name": name}
            for name in names[:_MOST_FILES]
        ],
        "unshown": names[_MOST_FILES:],
        "links": _links(call, detail["links"]),
        "requests": [inbox.asked(call, request) for request in requests.waiting(item)],
        "nested": [r for r in index.runs(project) if r.run and r.run["parent"] == item.id],
        "verb": following and following.split()[1],
    }
    return Page("item", values | _gates(ctx))


def page(call: Call) -> Page | Response:
    project, name = call.project, call.path["name"]
    rows = index.runs(project) if name.upper().startswith(store.RUN_PREFIX) else call.rows
    same = [row for row in rows if row.key == ids.key(name)]
    if same:  # Two items may share an ID; `path` says which.
        row = next((row for row in same if row.path == call.given.get("path")), same[0])
        return _shown(call, store.load(project, row), [other for other in same if other != row])
    if ids.is_id(name):  # A portal may name a record.
        path = links.resolve(project, {}, index.Row("", "", "", ""), name)["path"]
        if address := path and markup.file_address(project, project.root / path):
            return RedirectResponse(address)
    return _shown(call, store.find(project, name, call.rows), [])
