"""The board's own page, and the page of a Markdown file in the work folder."""

from __future__ import annotations

from pathlib import Path

from gatework.board import columns, markup
from gatework.board.site import Call, Page
from gatework.config.project import Project
from gatework.support import files, frontmatter
from gatework.support.errors import BadFile, GateworkError
from gatework.work.evidence import Json

_MOST, _MOST_CLOSED, _MOST_OF_ALL = 500, 12, 2000


def board(call: Call) -> Page:
    project, rows = call.project, call.rows
    chosen = {key: call.given.get(key, "").strip() for key in ("q", "label", "flag", "all")}
    shown = columns.matching(rows, chosen["q"], chosen["label"])
    if chosen["flag"] in columns.FLAGS:
        shown = columns.flagged(project, shown, rows, chosen["flag"])
    limits = (_MOST_OF_ALL, _MOST_OF_ALL) if chosen["all"] else (_MOST, _MOST_CLOSED)
    labels = {label for row in rows if not row.is_closed for label in row.labels}
    values = {
        "columns": columns.arrange(project, shown, rows, *limits),
        "chosen": chosen,
        "labels": sorted(labels | {chosen["label"]} - {""}, key=str.casefold),
        "flags": columns.FLAGS,
        "total": len(rows),
        "matches": len(shown),
        "asking": {request.item for request in call.waiting},
    }
    return Page("board", values)


def document(project: Project, path: Path) -> Json:
    """A file's `html`, or the `problem` with it."""
    label = project.relative(path)
    if markup.file_address(project, path) is None:
        return {"path": label, "problem": "the board shows only Markdown inside the work folder"}
    try:
        body = frontmatter.split(files.read_text(path, label)).body
    except BadFile as error:
        return {"path": label, "problem": error.problem.message}
    return {"path": label, "html": markup.html(project, path.parent, body)}


def file(call: Call) -> Page:
    project, name = call.project, call.path["path"]
    path = project.work / name
    try:
        is_shown = markup.file_address(project, path) and path.is_file()
    except (ValueError, OSError):  # Not a name that a file could have.
        is_shown = False
    if not is_shown:
        return missing(call)
    return Page("file", {"document": document(project, path), "title": path.name})


def missing(call: Call) -> Page:
    raise GateworkError("not-found", "The board has no such page.", "")
