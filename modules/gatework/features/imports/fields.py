"""Other tools' priorities and statuses in gatework's words, and the frontmatter that they give."""

from __future__ import annotations

import re
from typing import Any

from gatework.config.project import Project
from gatework.features.imports.entries import BLOCKED, DEFERRED, Entry
from gatework.support import clock, prose
from gatework.work import links
from gatework.work import planning as planning_keys
from gatework.work.item import ABANDONED, ACTIVE, COMPLETE
from gatework.work.origins import IMPORTED_BOXES, IMPORTED_FROM

_STATUSES = {
    ACTIVE: ("", "open", "pending", "todo", "inprogress", "review", "inreview", "hooked"),
    COMPLETE: ("closed", "done", "complete", "completed", "merged"),
    ABANDONED: ("cancelled", "canceled", "wontdo", "wontfix", "notplanned", "duplicate"),
    DEFERRED: ("deferred", "pinned", "draft"),
    BLOCKED: ("blocked",),
}


def _meaning(word: str, meanings: dict[str, tuple[str, ...]]) -> str | None:
    return next((name for name, words in meanings.items() if word in words), None)


def priority(written: str) -> str | None:
    return planning_keys.priority(written)


def status(written: str) -> str | None:
    """None for a status that is unknown. Case and punctuation do not count."""
    return _meaning(re.sub(r"[\W_]", "", written.lower()), _STATUSES)


def closed_state(project: Project, outcome: str, seconds: float | None) -> dict[str, Any]:
    """The frontmatter of work that ended elsewhere."""
    when = clock.stamp(seconds) if seconds and seconds > 0 else clock.now()
    node = project.config.cycle(project.config.routing["close"]).node
    history = [{"node": node, "entered": when, "exited": when}]
    return {"status": outcome, "closed": when[:10], "current_node": node, "node_history": history}


def planning(tool: str, entry: Entry, parent: str | None) -> dict[str, Any]:
    """The keys for planning that have a value, and where the item came from."""
    values = {
        "type": "bug" if entry.is_bug else None,
        "priority": entry.priority,
        "assignees": list(dict.fromkeys(filter(None, map(prose.one_line, entry.assignees)))),
        "parent": parent,
        "milestone": prose.one_line(entry.milestone),
        planning_keys.UNTIL: entry.until and clock.stamp(entry.until)[:10],
        IMPORTED_FROM: f"{tool}:{entry.key}",
        IMPORTED_BOXES: list(entry.box_marks),
    }
    return {key: value for key, value in values.items() if value}


def without_rings(parents: dict[str, str], warnings: list[str]) -> dict[str, str]:
    """Each child's parent, less one link of every ring."""
    kept = dict(parents)
    for ring in links.dependency_cycles({child: [parent] for child, parent in parents.items()}):
        del kept[ring[0]]
        warnings.append(f"Parents form a ring ({' → '.join(ring)}), so {ring[0]} gets none.")
    return kept
