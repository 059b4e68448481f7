"""What changed between two looks at a project, in a line for each item."""

from __future__ import annotations

from collections.abc import Iterator

from gatework.board import columns
from gatework.config.project import Project
from gatework.service import queries
from gatework.service.results import Step
from gatework.support import clock, prose
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work.index import Row
from gatework.work.schedule import Schedule


def event(kind: str, message: str, **more: object) -> Json:
    return {"event": kind, "at": clock.now(), "message": prose.one_line(message), **more}


def of_error(error: GateworkError) -> Json:
    return event("error", f"{error.message} {error.fix}", code=error.code)


def where(card: Json) -> str:
    return "/".join(filter(None, (card["node"], card["phase"])))


def _said(card: Json) -> str:
    if card["broken"]:
        return str(card["problem"])
    state = where(card) + ("" if card["status"] == "active" else f" ({card['status']})")
    facts = [state, "{done}/{total}".format(**card["deliverables"]), *queries.remarks(card)]
    return f"{', '.join(facts)}: {prose.clip(card['title'], 100)}"


def _kind(old: Row | None, new: Row) -> str:
    if new.is_broken:
        return "broken"
    if old is None:
        return "added"
    if old.is_closed != new.is_closed and not old.is_broken:
        return "closed" if new.is_closed else "reopened"
    same = old.is_broken or (old.node, old.cycle, old.phase) == (new.node, new.cycle, new.phase)
    return "changed" if same else "moved"


def _by_folder(rows: list[Row]) -> dict[str, Row]:
    """A folder keeps its name when it is archived, and when its file breaks."""
    return {row.path.rsplit("/", 2)[-2]: row for row in rows}


def between(project: Project, old: list[Row], new: list[Row], steps: list[Step]) -> Iterator[Json]:
    """`steps` are those by which edits moved items meanwhile."""
    before, after = _by_folder(old), _by_folder(new)
    fed = {step.item.path: step for step in steps}
    changed = {name: row for name, row in after.items() if row != before.get(name)}
    made = columns.cards(project, changed.values(), Schedule(new))
    for (name, row), card in zip(changed.items(), made, strict=True):
        step = fed.get(row.path)
        kind = "advanced" if step else _kind(before.get(name), row)
        more = {"next": step.next} if step else {}
        yield event(kind, f"{row.id} {kind}: {_said(card)}", id=row.id, item=card, **more)
    for name, row in before.items():
        if name not in after:
            yield event("removed", f"{row.id} removed", id=row.id)
