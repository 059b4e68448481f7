"""Listing items: `list`, `ready` and `status`."""

from collections.abc import Iterable, Iterator
from typing import Any

import click

from gatework.cli import common, output
from gatework.cli.filters import with_filters
from gatework.cli.output import Output
from gatework.config.project import Project
from gatework.evidence import requests
from gatework.git.remote import Unreachable
from gatework.service import notices, queries, states
from gatework.service.opening import open_project
from gatework.service.queries import Query
from gatework.support import prose
from gatework.support.sealed import Json
from gatework.work import index, links, planning, sessions
from gatework.work.family import Family
from gatework.work.index import Row
from gatework.work.item import ACTIVE
from gatework.work.schedule import Schedule

NEW_ITEM = 'gatework new "TITLE" -d "DELIVERABLE"'
_DEEPEST = 12  # levels of a tree that are drawn


def _priority(item: Json) -> str:
    """With the priority that it counts as, where `ready` goes by another than its own."""
    own: str = item["priority"] or ""
    urgency = item.get("urgency")
    return f"{own}→{urgency}" if urgency and urgency != (own or planning.USUAL_PRIORITY) else own


def _title(item: Json) -> str:
    tags = [*(["bug"] if item["type"] == "bug" else []), *item["labels"]]
    if item["milestone"]:
        tags.append(f"milestone {item['milestone']}")
    tags += (f"@{name}" for name in item["assignees"])
    remarks = states.remarks_as_text(item)
    title = prose.clip(item["title"], 100)
    if tags:
        title += f"  [{prose.clip(', '.join(dict.fromkeys(tags)), 120)}]"
    return title + (f"  ({'; '.join(remarks)})" if remarks else "")


def _branch(item: Json) -> str:
    depth: int = min(item.get("depth", 0), _DEEPEST)
    return "│ " * (depth - 1) + "├ " if depth else ""


def table(items: Iterable[Json], problems: list[Json], empty: str) -> Iterator[str]:
    header, body = ["ID", "PRIORITY", "WHERE", "DONE", "TITLE"], []
    for item in items:
        where, done = states.where(item), states.ticks(item)
        body.append([_branch(item) + item["id"], _priority(item), where, done, _title(item)])
    if not any(cells[1] for cells in body):  # No column for what the project does not use.
        for cells in (header, *body):
            del cells[1]
    yield from list(output.table(header, body)) or [empty]
    yield from ("! {path}:{line}: {message}".format(**problem) for problem in problems)


def _nothing_ready(project: Project, query: Query, schedule: Schedule) -> str:
    if query == Query(ready=True) and (others := schedule.ready(project, anyones=True)):
        return (
            f"Nothing is ready for you. Assigned to others: {prose.some([r.id for r in others])}."
        )
    return "Nothing is ready."


def _left_to_others(project: Project, schedule: Schedule, mine: list[Row]) -> list[str]:
    """A mistyped assignee would otherwise hide an item from everyone."""
    if not any(row.assignees for row in schedule.rows):
        return []
    shown = {row.path for row in mine}
    others = [row for row in schedule.ready(project, anyones=True) if row.path not in shown]
    names = sorted({name for row in others for name in row.assignees})
    return [f"{len(others)} more for others: {prose.some(names, 10)}."] if others else []


def listed(query: Query, *, tree: bool) -> Output:
    project = open_project()
    rows = index.items(project, output.progress)
    schedule = Schedule(rows)
    chosen = queries.select(project, rows, query, schedule)
    placed = schedule.family.as_tree(chosen) if tree else []
    shown = [row for row, _ in placed] if tree else chosen
    items = list(queries.summaries(project, shown, rows, schedule))
    for item, (_, depth) in zip(items, placed, strict=False):
        item["depth"] = depth
    problems, empty, following = queries.problems(schedule.family), "No item matches.", None
    if query.ready and chosen:
        following = queries.command_to_take_up(chosen[0], schedule.family)
        for item, row in zip(items, shown, strict=True):
            item["urgency"] = schedule.urgency(row)
    elif query.ready:
        empty = _nothing_ready(project, query, schedule)
    elif not rows:
        empty, following = "No items yet.", NEW_ITEM

    def lines() -> Iterator[str]:
        yield from table(items, problems, empty)
        if chosen and query == Query(ready=True):
            yield from _left_to_others(project, schedule, chosen)

    return Output({"items": items, "problems": problems}, lines(), following)


_tree = click.option("--tree", is_flag=True, help="Put each item below its parent.")


@common.command("list")
@with_filters
@_tree
def list_items(tree: bool, **filters: Any) -> Output:
    """List the open items, and name any that cannot be read."""
    return listed(Query(**filters), tree=tree)


def _fetch_claims() -> None:
    from gatework.teams import reservations

    project = open_project()
    if not project.config.settings.team.reserve:
        output.warn("There are no claims to fetch, since team.reserve is off.")
        return
    try:
        reservations.fetch(project)
    except Unreachable as cause:
        output.warn(f"{cause}: other clones' claims are as last fetched.")


@common.command("ready")
@with_filters
@_tree
@click.option("--fetch", is_flag=True, help="First ask the remote for other clones' claims.")
def ready(tree: bool, fetch: bool, **filters: Any) -> Output:
    """List what you can work on now, the most urgent first."""
    if fetch:
        _fetch_claims()
    return listed(Query(ready=True, **filters), tree=tree)


def _is_under_way(item: Json) -> bool:
    keys = ("phase", "holder", "crashed", "interrupted", "elsewhere", "asks")
    return any(map(item.get, keys)) or bool(item["review"] and item["status"] == ACTIVE)


def _what_to_go_on_with(
    project: Project, going: list[Json], ready: list[Row], family: Family
) -> str | None:
    free = {row.path for row in ready}  # Not what is paused, or a teammate's.
    in_hand = [
        item
        for item in going
        if not (item["paused"] or item["elsewhere"])
        and (item["path"] in free or not item["assignees"] or item["holder"])
    ]
    for item in in_hand:
        if states.is_ready_to_close(item) and not item["holder"]:
            return f"gatework close-work {item['id']}"
    holds = [] if in_hand else [item["elsewhere"] for item in going if item["elsewhere"]]
    # Ready work may build on what has landed, so to merge that comes first.
    holds = [hold for hold in holds if hold["is_closed"]] or ([] if ready else holds)
    if holds and not sessions.caller(project).is_agent:
        return str(holds[0]["next"])
    if in_hand or (going and not ready):
        return f"gatework show {(in_hand or going)[0]['id']}"
    return queries.command_to_take_up(ready[0], family) if ready else None


@common.command("status")
def status() -> Output:
    """Say what is in progress, what waits, and what is stale."""
    project = open_project()
    rows = index.items(project, output.progress)
    unclosed, ready = queries.select(project, rows, queries.Query()), links.ready(project, rows)
    known = states.States(project)
    begun = (
        r for r in unclosed if r.phase or r.session or r.interrupted or known.may_have_requests(r)
    )
    going = list(filter(_is_under_way, queries.summaries(project, begun, rows, states=known)))
    here = (row for row in unclosed if not known.hold_on(row))
    stale = [row.id for row in here if links.stale_days(project, row) is not None]
    waiting = [request.summary(project) for request in requests.all_waiting(project)]
    counts = {"open": len(unclosed), "ready": len(ready), "closed": sum(r.is_closed for r in rows)}
    family = Family(rows)
    said, problems = notices.of(project, rows), queries.problems(family)
    lines = [
        "{open} open, {ready} ready, {closed} closed.".format(**counts),
        *table(going, problems, "Nothing is in progress."),
        *(f"{r['id']} waits for {r['who']}: {r['kind']} on {r['item']}." for r in waiting),
    ]
    if stale:
        lines.append(f"Stale: {prose.some(stale, 10)}.")
    lines += said
    following = (
        "gatework requests" if waiting else _what_to_go_on_with(project, going, ready, family)
    )
    following = following or ("gatework list" if unclosed else NEW_ITEM)
    values = {"counts": counts, "items": going, "requests": waiting, "stale": stale}
    return Output(values | {"notices": said, "problems": problems}, lines, following)
