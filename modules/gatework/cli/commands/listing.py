"""Listing items: `list`, `ready` and `status`."""

from __future__ import annotations

from typing import Any

import click

from gatework.cli import common, item_list, output
from gatework.cli.filters import with_filters
from gatework.cli.output import Output
from gatework.evidence import requests
from gatework.git.remote import Unreachable
from gatework.service import next_up, notices, queries
from gatework.service.opening import open_project
from gatework.service.queries import Query
from gatework.support import prose
from gatework.work import elsewhere, index, links, sessions
from gatework.work.family import Family

_tree = click.option("--tree", is_flag=True, help="Put each item below its parent.")


@common.command("list")
@with_filters
@_tree
def list_items(tree: bool, **filters: Any) -> Output:
    """List the open items, and name any that cannot be read."""
    return item_list.listed(Query(**filters), tree=tree)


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
    return item_list.listed(Query(ready=True, **filters), tree=tree)


@common.command("status")
def status() -> Output:
    """Say what is in progress, what waits, and what is stale."""
    project = open_project()
    rows = index.items(project, output.progress)
    unclosed, ready = queries.select(project, rows, queries.Query()), links.ready(project, rows)
    holds = elsewhere.holds(project)
    begun = (r for r in unclosed if r.phase or r.session or r.interrupted or r.key in holds)
    going = list(queries.summaries(project, begun, rows))
    stale = [row.id for row in unclosed if links.stale_days(project, row) is not None]
    waiting = [request.summary(project) for request in requests.all_waiting(project)]
    counts = {"open": len(unclosed), "ready": len(ready), "closed": sum(r.is_closed for r in rows)}
    said, problems = notices.of(project, rows), queries.problems(rows)
    lines = [
        "{open} open, {ready} ready, {closed} closed.".format(**counts),
        *item_list.table(going, problems, "Nothing is in progress."),
        *(f"{r['id']} waits for {r['who']}: {r['kind']} on {r['item']}." for r in waiting),
    ]
    if stale:
        lines.append(f"Stale: {prose.some(stale, 10)}.")
    lines += said
    # What is paused, or a teammate's, is not what to go on with.
    free = {row.path for row in ready}
    in_hand = [
        item
        for item in going
        if not (item["paused"] or item["elsewhere"])
        and (item["path"] in free or not item["assignees"] or item["holder"])
    ]
    unmerged = [hold for item in going if (hold := item["elsewhere"]) and hold["is_closed"]]
    if waiting:
        following = "gatework requests"
    elif unmerged and not in_hand and not sessions.caller(project).is_agent:
        following = unmerged[0]["next"]
    elif in_hand or (going and not ready):
        following = f"gatework show {(in_hand or going)[0]['id']}"
    elif ready:
        following = next_up.command_for(ready[0], Family(rows), sessions.caller(project))
    else:
        following = "gatework list" if unclosed else item_list.NEW_ITEM
    values = {"counts": counts, "items": going, "requests": waiting, "stale": stale}
    return Output(values | {"notices": said, "problems": problems}, lines, following)
