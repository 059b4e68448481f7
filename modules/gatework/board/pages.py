"""The board's own page, and the page of a Markdown file in the work folder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from gatework.board import columns, grouping, markup, record_page, verdicts
from gatework.board.site import Call, Page
from gatework.config.project import Project
from gatework.service import queries
from gatework.support import files, frontmatter
from gatework.support.errors import BadFile, GateworkError
from gatework.support.sealed import Json
from gatework.work import people, planning

_MOST, _MOST_CLOSED, _MOST_OF_ALL = 500, 12, 2000


def board(call: Call) -> Page:
    project, rows = call.project, call.rows
    keys = ("q", "label", "assignee", "priority", "flag", "group", "all")
    chosen = {key: call.given.get(key, "").strip() for key in keys}
    query = queries.Query(
        everything=True,
        labels=[chosen["label"]] if chosen["label"] else [],
        words=chosen["q"],
        flag=chosen["flag"] if chosen["flag"] in queries.FLAGS else "",
        status=planning.DEFERRED if chosen["flag"] == planning.DEFERRED else None,
        assignee=chosen["assignee"] or None,
        priorities=[chosen["priority"]] if chosen["priority"] in planning.PRIORITIES else [],
        broken=True,
    )
    shown = queries.select(project, rows, query)
    limits = (_MOST_OF_ALL, _MOST_OF_ALL) if chosen["all"] else (_MOST, _MOST_CLOSED)
    labels = {label for row in rows if not row.is_closed for label in row.labels}
    names = [name for row in rows if not row.is_closed for name in row.assignees]
    # One entry for each person, in the spelling that was chosen.
    assignees = {people.key(name): name for name in (*names, chosen["assignee"])}
    arranged: Sequence[columns.Column | grouping.Group]
    if chosen["group"] in grouping.WAYS:
        way = chosen["group"]
        arranged, more_groups = grouping.arrange(project, shown, call.schedule, way, *limits)
    else:
        arranged, more_groups = columns.arrange(project, shown, call.schedule, *limits), 0
    verdicts.add_to(call, (card for column in arranged for card in column.cards))
    values = {
        "columns": arranged,
        "chosen": chosen,
        "ways": grouping.WAYS,
        "more_groups": more_groups,
        "labels": sorted(labels | {chosen["label"]} - {""}, key=str.casefold),
        "assignees": [assignees[key] for key in sorted(assignees) if key not in ("", "none")],
        "priorities": planning.PRIORITIES,
        "flags": [*queries.FLAGS, planning.DEFERRED],
        "total": len(rows),
        "matches": len(shown),
        "asking": {request.item for request in call.waiting},
    }
    return Page("board", values)


def document(project: Project, path: Path, *, is_main: bool = False) -> Json:
    """A file's `html`, or the `problem` with it."""
    label = project.relative(path)
    if markup.file_address(project, path) is None:
        return {"path": label, "problem": "the board shows only Markdown inside the work folder"}
    try:
        body = frontmatter.split(files.read_text(path, label)).body
    except BadFile as error:
        return {"path": label, "problem": error.problem.message}
    return {"path": label, "html": markup.html(project, path.parent, body, is_main=is_main)}


def file(call: Call) -> Page:
    project, name = call.project, call.path["path"]
    path = project.work / name
    try:
        is_shown = markup.file_address(project, path) and path.is_file()
    except (ValueError, OSError):  # Not a name that a file could have.
        is_shown = False
    if not is_shown:
        return missing(call)
    values = {"document": document(project, path, is_main=True), "title": path.name}
    return Page("file", values | record_page.about(call, path))


def missing(call: Call) -> Page:
    raise GateworkError("not-found", "The board has no such page.", "")
