"""Choosing items, and the JSON that `list`, `show`, MCP and the board give for them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gatework.config.project import Project
from gatework.evidence import ledgers, requests
from gatework.service.states import States
from gatework.support.errors import Problem
from gatework.support.sealed import Json
from gatework.work import (
    ids,
    index,
    links,
    people,
    planning,
    sessions,
    store,
    withdrawn,
)
from gatework.work.family import Family
from gatework.work.index import Row
from gatework.work.item import CLOSED, OWNED_KEYS, RUN_BOOKKEEPING, RUN_KEYS, Item
from gatework.work.schedule import Schedule, is_set_aside
from gatework.work.sessions import Caller
from gatework.work.withdrawn import Withdrawn


def command_for_withdrawn(summary: Json, caller: Caller) -> str | None:
    """The next command for an item that is no longer wanted, unless a session is at work on it."""
    if not summary["withdrawn"] or summary["holder"]:
        return None
    return "gatework ready" if caller.is_agent else Withdrawn(**summary["withdrawn"]).drop_command


def command_for_parent(summary: Json) -> str | None:
    """The next command for an open item whose children decide it."""
    children, boxes = summary["children"], summary["deliverables"]
    if summary["status"] in CLOSED or not children["total"] or boxes["done"] < boxes["total"]:
        return None
    if summary["status"].lower() in planning.SET_ASIDE:  # None of its children is ready.
        return f"gatework reopen {summary['id']}"
    if children["done"] < children["total"]:
        return f"gatework ready --parent {summary['id']}"
    return f"gatework close-work {summary['id']}"


def command_to_take_up(row: Row, family: Family) -> str:
    if family.is_finished_parent(row):
        return f"gatework close-work {row.id}"
    # A resumed item stays in its phase, whose work may be half done.
    if not row.phase:
        return f"gatework start {row.id} --through"
    return f"gatework start {row.id}"


# What an item can be filtered by, and the keys of its summary that say so.
FLAGS = {
    "held": ("holder", "claimed_by", "elsewhere"),
    "blocked": ("waits_for", "tripped", "held_back_by"),
    "paused": ("paused",),
    "stale": ("stale",),
    "crashed": ("crashed",),
}
# Frontmatter that `show` gives in a form of its own, or that is only gatework's bookkeeping.
_KNOWN_KEYS = {
    *("id", "title", "labels", "blocked_by", "spawned_by", "documents", "memory_refs"),
    *("cycle_docs", "gatework_format", "imported_boxes", *OWNED_KEYS, *planning.KEYS),
}


def _why_it_holds_back(above: Row) -> Json:
    return {"status": above.status if is_set_aside(above) else "blocked", "until": above.until}


def summaries(
    project: Project,
    shown: Iterable[Row],
    rows: list[Row],
    schedule: Schedule | None = None,
    states: States | None = None,
) -> Iterator[Json]:
    """`rows` is every item, for looking up blockers and children."""
    schedule, states = schedule or Schedule(rows), states or States(project)
    family, claimed = schedule.family, people.claims_elsewhere(project)
    no_hold = dict.fromkeys(project.config.targets["driver"])
    recent, shown = links.stale_before(project), list(shown)
    unwanted = withdrawn.among(project, shown, family)
    for row in shown:
        is_open = not row.is_closed
        known = family.known if row.blocked_by and is_open else None
        above = schedule.held_back_by(row) if row.parent and is_open else None
        live = bool(row.session) and sessions.is_live(project, row.session)
        days = links.stale_days(project, row) if row.moved and row.moved <= recent else None
        hold = states.hold_on(row)
        yield {
            "id": row.id,
            "title": row.title,
            "status": row.status,
            "node": row.node,
            "path": row.path,
            "labels": row.labels,
            "deliverables": {"done": row.done, "total": row.total},
            "cycle": row.cycle,
            "phase": row.phase,
            "holder": row.session if live else None,
            "crashed": bool(row.session) and not live,
            "interrupted": row.interrupted and not live,
            "paused": row.paused,
            "tripped": row.tripped,
            "waits_for": links.open_blockers(row, known) if known else (),
            "stale": days is not None,
            "stale_days": days,
            "type": row.type,
            "priority": row.priority,
            "assignees": row.assignees,
            "milestone": family.milestone(row),
            "parent": parent.id if (parent := family.parent(row)) else row.parent,
            "children": family.progress(row),
            "unreadable_children": [child.id for child in family.children(row) if child.is_broken],
            "held_back_by": above.id if above else None,
            "held_back_as": _why_it_holds_back(above) if above else None,
            "withdrawn": unwanted[row.path]._asdict() if row.path in unwanted else None,
            "deferred_until": row.until,
            "claimed_by": claimed.get(row.key) if is_open else None,
            **states.answers(row),
            "elsewhere": hold.to_json() | {"work": states.work(row)} if hold else None,
            **(no_hold | {hold.by: hold.details} if hold else no_hold),
        }


class Query(NamedTuple):
    """Which items to show. Every part must hold, and letter case does not matter."""

    everything: bool = False  # closed items too
    status: str | None = None  # open or closed
    node: str | None = None
    labels: Sequence[str] = ()
    ready: bool = False  # only those that nothing blocks and nobody holds
    words: str = ""  # each in the ID, title, labels, status, phase, priority, milestone or people
    flag: str = ""  # one of FLAGS
    broken: bool = False  # unreadable items too
    priorities: Sequence[str] = ()  # any of these
    assignee: str | None = None  # a name, `me` or `none`
    parent: str | None = None  # all that is below this item; `none` for items with no parent
    milestone: str | None = None  # a name or `none`
    type: str | None = None


def _has_word(row: Row, word: str, family: Family) -> bool:
    said = " ".join([row.id, row.title, row.status, row.phase or "", *row.labels])
    said += " ".join(["", row.priority or "", family.milestone(row) or "", *row.assignees])
    return word in said.casefold() or ids.key(word) in (row.key, *row.aliases)


def _assigned(project: Project, found: list[Row], given: str) -> list[Row]:
    if planning.is_none(given):
        return [row for row in found if not row.assignees]
    everyone = list({name for row in found for name in row.assignees})
    names = set(people.matching(project, given, everyone))
    names.update(name for name in everyone if people.one_is_first_name_of_other(name, given))
    return [row for row in found if not names.isdisjoint(row.assignees)]


def _below(project: Project, found: list[Row], given: str, family: Family) -> list[Row]:
    if planning.is_none(given):
        return [row for row in found if not row.parent]
    top = store.find(project, given, family.rows).path
    return [row for row in found if any(one.path == top for one in family.ancestors(row))]


def _as_planned(project: Project, found: list[Row], query: Query, family: Family) -> list[Row]:
    if query.priorities:
        wanted = set(map(planning.required_priority, query.priorities))
        found = [row for row in found if (row.priority or planning.USUAL_PRIORITY) in wanted]
    if query.assignee is not None:
        found = _assigned(project, found, query.assignee)
    if query.parent is not None:
        found = _below(project, found, query.parent, family)
    if query.milestone is not None:
        name = "" if planning.is_none(query.milestone) else " ".join(query.milestone.split())
        found = [
            row for row in found if (family.milestone(row) or "").casefold() == name.casefold()
        ]
    if query.type:
        found = [row for row in found if row.type == query.type.strip().lower()]
    return found


def select(
    project: Project, rows: list[Row], query: Query, schedule: Schedule | None = None
) -> list[Row]:
    """Those of `rows`, which is every item or every run, that the query asks for."""
    schedule, found = schedule or Schedule(rows), rows
    if query.ready:  # To name an assignee is to ask what is ready for them.
        found = schedule.ready(project, anyones=query.assignee is not None)
    found = _as_planned(project, found, query, schedule.family)
    if not query.broken or query.flag:
        found = [row for row in found if row.title]
    if query.status:
        found = [row for row in found if row.status.casefold() == query.status.casefold()]
    elif not query.everything or query.flag:
        found = [row for row in found if row.status not in CLOSED]
    if query.node:
        found = [row for row in found if (row.node or "").casefold() == query.node.casefold()]
    for label in query.labels:
        found = [row for row in found if label.casefold() in map(str.casefold, row.labels)]
    for word in query.words.casefold().split():
        found = [row for row in found if _has_word(row, word, schedule.family)]
    if query.flag:
        pairs = zip(found, summaries(project, found, rows, schedule), strict=True)
        found = [row for row, summary in pairs if any(summary[key] for key in FLAGS[query.flag])]
    return found


def problems(family: Family) -> list[Json]:
    found = [row.problem for row in family.rows if row.fault and row.problem]
    found += (
        Problem(ring[0].path, 1, f"its parents form a ring: {' → '.join(r.id for r in ring)}")
        for ring in family.rings()
    )
    return [problem._asdict() for problem in found]


def trail(item: Item) -> list[Json]:
    """Every transition, request, answer and outcome, in order."""
    steps: list[tuple[str, float, Json]] = []
    for number, entry in enumerate(item.history, 1):
        said = {key: value for key, value in entry.items() if key not in ("entered", "exited")}
        steps.append((entry.get("entered") or "", number, {"event": "transition"} | said))
    for request in requests.of(item):
        question = request.question
        visit = question.binding.get("visit", len(item.history)) + 0.5
        asked = {"request": request.id, "kind": question.kind, "prompt": question.prompt}
        steps.append((request.created, visit, {"event": "request", "state": request.state} | asked))
        if request.answered:
            given = {"request": request.id, "by": request.by, "answer": request.answer}
            steps.append((request.answered, visit, {"event": "answer"} | given))
    if record := item.is_closed and item.closing_record:
        outcome = {"event": "outcome", "outcome": record.get("outcome", record["status"])}
        steps.append((record["at"], len(item.history) + 1, outcome))
    return [{"at": at} | said for at, _, said in sorted(steps, key=lambda step: step[:2])]


def detail(item: Item, rows: list[Row], states: States | None = None) -> Json:
    row = index.summarise(item)
    boxes = enumerate(item.deliverables, 1)
    known = {*_KNOWN_KEYS, *RUN_KEYS} if item.is_run else _KNOWN_KEYS
    values = next(summaries(item.project, [row], rows, states=states)) | {
        "node_history": item.history,
        "links": links.both_ways(item.project, rows, row),
        "checklist": [
            {"n": n, "text": b.typed, "done": b.ticked, "line": b.line} for n, b in boxes
        ],
        "scope_changes": ledgers.read(item).scope_changes,
        "requests": [request.summary(item.project) for request in requests.waiting(item)],
        "memory_refs": item.meta.get("memory_refs") or [],
        "cycle_docs": item.meta.get("cycle_docs") or {},
        "fields": {key: value for key, value in item.meta.items() if key not in known},
    }
    return values | run_summary(row) | {"trail": trail(item)} if row.run else values


def run_summary(row: Row) -> Json:
    run = {key: value for key, value in (row.run or {}).items() if key not in RUN_BOOKKEEPING}
    own = {"id": row.id, "title": row.title, "status": row.status, "path": row.path}
    return own | run | {"phase": row.phase, "number": index.count_of(row, "number") or None}
