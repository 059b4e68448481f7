"""Keeping the printed text of a long listing, until anything that it was made from changes.

With 10,000 items, building and encoding the list takes longer than looking at every file.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable

from gatework.config.project import Project
from gatework.support import cache, stamps
from gatework.support.stamps import Progress
from gatework.work import index, loop_branches, people, planning, sessions, withdrawn
from gatework.work.index import Row
from gatework.work.item import CLOSING, EVIDENCE

LONG = 500  # items; a shorter list is made as fast as it is read
_DAY = 86400


def _next_change_of_age(project: Project, rows: list[Row], now: float) -> float:
    """When the next open item turns stale, or a stale one is a day older."""
    stale_after = project.config.thresholds.stale_days * _DAY
    moments = {row.moved for row in rows if row.moved is not None and not row.is_closed}
    return min(
        (moved + max(stale_after, ((now - moved) // _DAY + 1) * _DAY) for moved in moments),
        default=math.inf,
    )


def _evidence_stamps(project: Project, rows: list[Row]) -> stamps.Stamps:
    """Whether an item is closed depends on these files too."""
    deciding = (row for row in rows if row.is_closed or row.fault)
    folders = [f"{project.root}/{row.path.rpartition('/')[0]}" for row in deciding]
    paths = (f"{folder}/{name}" for folder in folders for name in (EVIDENCE, CLOSING))
    return {path: stamps.of(path) for path in paths}


def _user(project: Project) -> list[str]:
    return list(people.git_user(project) or ())


def text_of(
    project: Project,
    name: str,
    key: str,
    render: Callable[[list[Row]], str],
    progress: Progress,
    *,
    depends_on_user: bool = False,
) -> str:
    """What `render` makes of every item. `key` is all else that it depends on, such as flags."""
    now, taken, root = time.time(), index.stamp_items(project), str(project.root)
    if sum(map(len, taken.stamps)) < LONG:
        return render(index.items(project, progress, taken))
    scope = [key, root, project.config.fingerprints, list(project.config.nodes), taken.stamps]
    scope += [planning.today(), people.claims_elsewhere(project), withdrawn.capabilities(project)]
    scope += map(repr, loop_branches.standings(project).items())
    saved = cache.load(root, name)
    if (
        isinstance(saved, dict)
        and saved["scope"] == scope
        and saved["from"] <= now < saved["until"]
        and all(stamps.of(path) == stamp for path, stamp in saved["evidence"].items())
        and all(sessions.is_live(project, one) == live for one, live in saved["live"].items())
        and (saved["user"] is None or saved["user"] == _user(project))
    ):
        return str(saved["text"])
    rows = index.items(project, progress, taken)
    live = {row.session: sessions.is_live(project, row.session) for row in rows if row.session}
    user = _user(project) if depends_on_user and any(row.assignees for row in rows) else None
    text, evidence = render(rows), _evidence_stamps(project, rows)
    if all(taken.clock.trusts(s) for some in (*taken.stamps, evidence) for s in some.values()):
        valid = {"scope": scope, "from": now, "until": _next_change_of_age(project, rows, now)}
        valid["user"] = user
        cache.save(root, name, valid | {"evidence": evidence, "live": live, "text": text})
    return text
