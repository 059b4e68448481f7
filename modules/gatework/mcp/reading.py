"""The tools that only read: `list` and `show`."""

from gatework.checks import Mode
from gatework.config import registry
from gatework.config.project import Project
from gatework.engine import gates
from gatework.evidence import requests
from gatework.service import notices, queries
from gatework.service.queries import Query
from gatework.service.results import next_command
from gatework.support.sealed import Json
from gatework.work import index, notes, sessions, store
from gatework.work.family import Family
from gatework.work.schedule import Schedule

PAGE = 50
_AN_AGENT = sessions.Caller("mcp")  # For hints only: reading registers no session.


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


def _query(given: Json) -> Query:
    return Query(
        everything=given.get("all", False),
        labels=given.get("labels", ()),
        ready=given.get("what") == "ready",
        priorities=[given["priority"]] if "priority" in given else [],
        assignee=given.get("assignee"),
        parent=given.get("parent"),
        milestone=given.get("milestone"),
    )


def _items(project: Project, query: Query, *, tree: bool) -> Json:
    rows = index.items(project)
    schedule = Schedule(rows)
    shown = queries.select(project, rows, query, schedule)
    placed = schedule.family.as_tree(shown) if tree else [(row, 0) for row in shown]
    items = list(queries.summaries(project, [row for row, _ in placed], rows, schedule))
    for item, (_, depth) in zip(items, placed, strict=True):
        item["depth"] = depth
        # The agent pays for every word, and these are the usual values.
        if not item["children"]["total"]:
            del item["children"]
        if item["type"] == "work":
            del item["type"]
    found: Json = {
        "items": items,
        "problems": queries.problems(Family(rows))[:PAGE],
        "notices": notices.of(project, rows),
    }
    if query.ready and shown:
        found["next"] = queries.command_to_take_up(shown[0], schedule.family)
    return found


def list_(project: Project, given: Json) -> Json:
    what, everything = given.get("what", "items"), given.get("all", False)
    match what:
        case "cycles":
            found = _cycles(project)
        case "stats":
            values: Json = registry.extension("mcp list stats")(project)
            return values | {"problems": values["problems"][:PAGE]}
        case "requests":
            found = {what: [request.summary(project) for request in requests.all_waiting(project)]}
        case "runs":
            rows = index.runs(project)
            latest_first = queries.select(project, rows, Query(everything))[::-1]
            runs = list(map(queries.run_summary, latest_first))
            found = {what: runs, "problems": queries.problems(Family(rows))[:PAGE]}
        case "documents":
            found = {what: list(registry.extension("mcp list documents")(project))}
        case _:
            found, what = _items(project, _query(given), tree=given.get("tree", False)), "items"
    start = int(given.get("offset", 0))
    page = [{k: v for k, v in one.items() if v} for one in found[what][start : start + PAGE]]
    more = {"next_offset": start + PAGE} if start + PAGE < len(found[what]) else {}
    return found | {what: page, "total": len(found[what])} | more


def show(project: Project, given: Json) -> Json:
    if given["id"].strip().upper().startswith("REQ-"):
        return requests.find(project, given["id"]).whole(project)
    rows = index.items(project)
    item = store.find(project, given["id"], rows)
    shown = queries.detail(item, rows)
    following = queries.command_for_withdrawn(shown, _AN_AGENT)
    following = following or queries.command_for_parent(shown)
    following = following or next_command(gates.context(item, sessions.PERSON, Mode.HOOK))
    context = " ".join(map(item.outline.visible, item.outline.named("Context")))
    return shown | notes.read(item).to_json() | {"context": context, "next": following}
