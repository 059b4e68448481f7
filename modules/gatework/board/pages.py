"""The board's own page, by phase or by group, and the page of a Markdown file or a record."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from gatework.board import columns, markup
from gatework.board.site import Page, Visit
from gatework.config.project import Project
from gatework.service import queries
from gatework.service.states import States
from gatework.support import files, frontmatter
from gatework.support.errors import BadFile, GateworkError
from gatework.support.sealed import Json
from gatework.work import ids, index, people, planning, records
from gatework.work.family import Family, Milestone
from gatework.work.index import Row
from gatework.work.item import texts
from gatework.work.records import Record
from gatework.work.schedule import Schedule

WAYS = ("parent", "milestone")
MOST_GROUPS = 50


class Group(NamedTuple):
    """A column, with how far its items are."""

    name: str
    kind: str
    total: int
    cards: list[Json]
    progress: dict[str, int] | None
    parent: str | None  # its ID


def _key(row: Row, way: str, family: Family) -> str:
    if way == "milestone":
        return (family.milestone(row) or "").casefold()
    parent = family.parent(row)
    return parent.key if parent else ""


def _by_key(rows: list[Row], way: str, family: Family) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in rows:
        found.setdefault(_key(row, way, family), []).append(row)
    return found


def _heading(way: str, member: Row, family: Family, milestones: dict[str, Milestone]) -> Group:
    """Progress counts every member, whatever the filters show."""
    if way == "parent" and (parent := family.parent(member)):
        return Group(parent.title, "part", 0, [], family.progress(parent), parent.id)
    if found := milestones.get(_key(member, way, family)):
        return Group(found.name, "part", 0, [], {"done": found.done, "total": found.total}, None)
    return Group(f"No {way}", "rest", 0, [], None, None)


def in_groups(
    states: States, shown: list[Row], schedule: Schedule, way: str, most: int, most_closed: int
) -> tuple[list[Group], int]:
    """The groups, those with open items first, and how many more there are."""
    family = schedule.family
    chosen = _by_key(shown, way, family)
    milestones = family.milestones() if way == "milestone" else {}
    keys = sorted(filter(None, chosen), key=lambda key: all(row.is_closed for row in chosen[key]))
    listed = keys[:MOST_GROUPS] + ([""] if "" in chosen else [])
    kept = {}
    for key in listed:
        closed = [row for row in chosen[key] if row.is_closed]
        kept[key] = [row for row in chosen[key] if not row.is_closed][:most] + closed[-most_closed:]
    made = iter(columns.cards(states, (row for key in listed for row in kept[key]), schedule))
    groups = [
        _heading(way, chosen[key][0], family, milestones)._replace(
            total=len(chosen[key]), cards=[next(made) for _ in kept[key]]
        )
        for key in listed
    ]
    return groups, len(keys[MOST_GROUPS:])


_LINKS = ("supersedes", "serves", "entities", "source")


def _newest(record: Record, known: list[Record]) -> Record:
    successors = {ids.key(old): one for one in known for old in texts(one.meta.get("supersedes"))}
    while newer := successors.pop(ids.key(record.id), None):  # Hand edits can form a loop.
        record = newer
    return record


def about_record(call: Visit, path: Path) -> Json:
    """Empty for a file that is no record."""
    if not path.is_relative_to(call.project.records):
        return {}
    known, name = records.scan(call.project)[0], call.project.relative(path)
    record = next((one for one in known if one.path == name), None)
    if record is None:
        return {}
    own = ids.key(record.id)
    titles = {row.key: row.title for row in (*call.rows, *index.runs(call.project))}
    titles |= {ids.key(one.id): one.name for one in known}
    links = {key: texts(record.meta.get(key)) for key in _LINKS}
    # The `source` of a record that a run wrote is only the name of a phase.
    links["source"] = texts(record.meta.get("run") or record.meta.get("source"))
    links["used_by"] = [
        one.id
        for one in known
        if own in map(ids.key, texts(one.meta.get("serves")) + texts(one.meta.get("entities")))
    ]
    links["items"] = [
        row.id
        for row in call.rows
        if any(ids.key(one.rpartition(":")[2]) == own for one in (*row.labels, *row.mentions))
    ]
    newest = _newest(record, known)
    return {
        "record": record,
        "title": record.name,
        "newer": newest if newest.path != record.path else None,
        "is_withdrawn": newest.meta.get("status") == "withdrawn",
        "links": {
            kind: [(one, titles.get(ids.key(one))) for one in names]
            for kind, names in links.items()
            if names
        },
    }


_MOST, _MOST_CLOSED, _MOST_OF_ALL = 500, 12, 2000


def _offered(rows: list[Row], names_of: Callable[[Row], Sequence[str]]) -> set[str]:
    """For a filter: the names on open items, and the commonest of those on closed ones."""
    of_closed = Counter(name for row in rows if row.is_closed for name in names_of(row))
    of_open = {name for row in rows if not row.is_closed for name in names_of(row)}
    return of_open | {name for name, _ in of_closed.most_common(_MOST)}


def board(call: Visit) -> Page:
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
    shown = queries.select(project, rows, query, call.schedule)
    limits = (_MOST_OF_ALL, _MOST_OF_ALL) if chosen["all"] else (_MOST, _MOST_CLOSED)
    labels = _offered(rows, lambda row: row.labels)
    names = _offered(rows, lambda row: row.assignees)
    # One entry for each person, in the spelling that was chosen.
    assignees = {people.key(name): name for name in (*sorted(names), chosen["assignee"])}
    arranged: Sequence[columns.Column | Group]
    if chosen["group"] in WAYS:
        way = chosen["group"]
        arranged, more_groups = in_groups(call.states, shown, call.schedule, way, *limits)
    else:
        arranged, more_groups = columns.arrange(call.states, shown, call.schedule, *limits), 0
    values = {
        "columns": arranged,
        "chosen": chosen,
        "ways": WAYS,
        "more_groups": more_groups,
        "labels": sorted(labels | {chosen["label"]} - {""}, key=str.casefold),
        "assignees": [assignees[key] for key in sorted(assignees) if key not in ("", "none")],
        "priorities": planning.PRIORITIES,
        "flags": [*queries.FLAGS, planning.DEFERRED],
        "total": len(rows),
        "matches": len(shown),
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


def file(call: Visit) -> Page:
    project, name = call.project, call.path["path"]
    path = project.work / name
    try:
        is_shown = markup.file_address(project, path) and path.is_file()
    except (ValueError, OSError):  # Not a name that a file could have.
        is_shown = False
    if not is_shown:
        return missing(call)
    values = {"document": document(project, path, is_main=True), "title": path.name}
    return Page("file", values | about_record(call, path))


def missing(call: Visit) -> Page:
    raise GateworkError("not-found", "The board has no such page.", "")
