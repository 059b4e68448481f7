"""The tools that only read: `list` and `show`."""

from __future__ import annotations

from collections.abc import Sequence

from gatework.checks import Mode
from gatework.config.project import Project
from gatework.engine import gates, notices
from gatework.engine.step import next_command
from gatework.work import index, links, requests, sessions, store, views
from gatework.work.evidence import Json

PAGE = 50


def _cycles(project: Project) -> Json:
    config = project.config
    runnable = (cycle for cycle in map(config.cycle, config.cycles) if cycle.node is None)
    return {
        "cycles": [
            {"name": cycle.name} | {key: cycle.table.get(key) for key in ("description", "inputs")}
            for cycle in runnable
        ],
        "document_types": {name: doc.get("description") for name, doc in config.documents.items()},
    }


def _items(project: Project, what: str, everything: bool, labels: Sequence[str]) -> Json:
    rows = index.items(project)
    among = links.ready(project, rows) if what == "ready" else rows
    shown = views.select(among, everything=everything, labels=labels)
    return {
        "items": list(views.summaries(project, shown, rows)),
        "problems": views.problems(rows)[:PAGE],
        "notices": notices.of(project, rows),
    }


def list_(project: Project, given: Json) -> Json:
    what, everything = given.get("what", "items"), given.get("all", False)
    match what:
        case "cycles":
            found = _cycles(project)
        case "requests":
            found = {what: [request.summary(project) for request in requests.all_waiting(project)]}
        case "runs":
            rows = index.runs(project)
            runs = [views.run_summary(row) for row in views.select(rows, everything=everything)]
            runs.sort(key=lambda run: str(run["created"]), reverse=True)
            found = {what: runs, "problems": views.problems(rows)[:PAGE]}
        case "documents":
            from gatework.documents import shelf

            found = {what: list(shelf.documents(project))}
        case _:
            found, what = _items(project, what, everything, given.get("labels", ())), "items"
    start = int(given.get("offset", 0))
    page = [{k: v for k, v in one.items() if v} for one in found[what][start : start + PAGE]]
    more = {"next_offset": start + PAGE} if start + PAGE < len(found[what]) else {}
    return found | {what: page, "total": len(found[what])} | more


def show(project: Project, given: Json) -> Json:
    if given["id"].strip().upper().startswith("REQ-"):
        return requests.find(project, given["id"]).whole(project)
    rows = index.items(project)
    item = store.find(project, given["id"], rows)
    following = next_command(gates.context(item, sessions.PERSON, Mode.HOOK))
    context = " ".join(map(item.outline.visible, item.outline.named("Context")))
    return views.detail(item, rows) | {"context": context, "next": following}
