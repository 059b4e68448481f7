"""Items as the doors show them: the JSON of `list` and `show`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gatework.config.project import Project
from gatework.work import index, ledger, links, requests, sessions
from gatework.work.evidence import Json
from gatework.work.index import Row
from gatework.work.item import Item

NEEDS_REVIEW = "needs-review:superseded"  # the label of a story that rests on a superseded record


def summaries(project: Project, shown: Iterable[Row], rows: list[Row]) -> Iterator[Json]:
    """`rows` is every item, for looking up blockers."""
    known: dict[str, Row] = {}
    recent = links.stale_before(project)
    for row in shown:
        if row.blocked_by and not known:
            known = index.by_key(rows)
        live = bool(row.session) and sessions.is_live(project, row.session)
        days = links.stale_days(project, row) if row.moved and row.moved <= recent else None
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
            "paused": row.paused,
            "tripped": row.tripped,
            "waits_for": links.open_blockers(row, known) if known and not row.is_closed else (),
            "stale": days is not None,
            "stale_days": days,
        }


def remarks(summary: Json) -> list[str]:
    """What stands out about an item, in a few words each."""
    said = {
        f"blocked by {', '.join(summary['waits_for'])}": summary["waits_for"],
        "blocked by the circuit breaker": summary["tripped"],
        f"held by session {(summary['holder'] or '')[:8]}": summary["holder"],
        "waits for approval": links.NEEDS_APPROVAL in summary["labels"],
        "rests on a superseded record": NEEDS_REVIEW in map(str.casefold, summary["labels"]),
        "its session is gone": summary["crashed"],
        f"paused: {summary['paused']}": summary["paused"],
        f"stale: {summary['stale_days']} days": summary["stale"],
    }
    return [text for text, applies in said.items() if applies]


def select(
    rows: list[Row],
    *,
    everything: bool = False,
    status: str | None = None,
    node: str | None = None,
    labels: Iterable[str] = (),
) -> list[Row]:
    """Open items, unless `everything` or a status is asked for. Letter case does not matter."""
    wanted = {label.casefold() for label in labels}
    return [
        row
        for row in rows
        if row.title
        and (
            row.status.casefold() == status.casefold()
            if status
            else everything or not row.is_closed
        )
        and (not node or (row.node or "").casefold() == node.casefold())
        and (not wanted or wanted <= {label.casefold() for label in row.labels})
    ]


def problems(rows: list[Row]) -> list[Json]:
    return [row.problem._asdict() for row in rows if row.fault and row.problem]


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


def detail(item: Item, rows: list[Row]) -> Json:
    row = index.summarise(item)
    boxes = enumerate(item.deliverables, 1)
    values = next(summaries(item.project, [row], rows)) | {
        "node_history": item.history,
        "links": links.both_ways(item.project, rows, row),
        "checklist": [{"n": n, "text": b.text, "done": b.ticked, "line": b.line} for n, b in boxes],
        "scope_changes": ledger.describe_changes(ledger.read(item)),
        "requests": [request.summary(item.project) for request in requests.waiting(item)],
        "memory_refs": item.meta.get("memory_refs") or [],
    }
    return values | run_summary(row) | {"trail": trail(item)} if row.run else values


def run_summary(row: Row) -> Json:
    run = {key: value for key, value in (row.run or {}).items() if key != "parent_key"}
    number = str(run.get("number"))
    own = {"id": row.id, "title": row.title, "status": row.status, "path": row.path}
    return own | run | {"phase": row.phase, "number": int(number) if number.isdecimal() else None}
