"""`evidence/work.json`: what the gates need to remember about an item.

agent     whether an agent has worked on it
started   when it was first started: the time and the commit
began     when work began: the same, and the deliverables. `early` until a phase says that it has
          begun. `others` has the uncommitted files that were another item's then
since     where a person said that the work began
blockers  its blockers when an agent took it up
config    the gate config when an agent took it up
visited   each cycle and phase that the writer put it in, the latest last
chosen    the cycle that a person chose by name, in place of the routes
changes   each `reword` and `descope`, with its reason
observed  whether an agent said that it has no observations
"""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from gatework.evidence import gate_config
from gatework.support import files, sealed
from gatework.support.sealed import Json
from gatework.work import claims, sessions
from gatework.work.item import LEDGER, Item
from gatework.work.sessions import Caller

if TYPE_CHECKING:
    from gatework.git.tree import Tree


def read(item: Item) -> Json:
    """An empty ledger where there is none. A damaged one asks for a person's sign-off."""
    found = item.read_evidence(LEDGER)
    if found is None:
        return {"agent": True, "damaged": True} if (item.folder / LEDGER).exists() else {}
    return found


def save(item: Item, ledger: Json) -> None:
    """Hold the project's lock from `read` to here."""
    files.write(item.folder / LEDGER, sealed.render(ledger))


def moment(item: Item) -> Json:
    from gatework.git import history
    from gatework.git.command import Git

    return history.now(Git(item.project.root))


def _work_of_other_items(item: Item, code: Tree, uncommitted: list[str]) -> Json:
    """If another item was begun here and is still open, the uncommitted files are its work."""
    from gatework.work import index, store

    rows = (r for r in index.items(item.project) if r.path != item.path and not r.is_closed)
    started = (store.load(item.project, row) for row in rows if row.phase or row.session)
    if names := [other.id for other in started if "began" in read(other)]:
        return {"items": names, "files": {path: code.files.get(path) for path in uncommitted}}
    return {}


def _beginning(item: Item, start: Json) -> Json:
    from gatework.git import change, tree
    from gatework.git.command import Git

    began = start | {"deliverables": [box.text for box in item.deliverables]}
    if found := change.since(item.project, None):
        code = tree.read(item.project)
        if heads := {path: Git(item.project.root / path).head() for path in code.nested}:
            began["nested"] = heads | start.get("nested", {})
        if found.own and (others := _work_of_other_items(item, code, found.own)):
            began["others"] = others
    return began


def with_work_begun(item: Item, ledger: Json) -> Json:
    """The ledger once all deliverables are fixed: on a first tick, or where a node says so."""
    if "began" not in ledger:
        return ledger | {"began": _beginning(item, moment(item))}
    began = dict(ledger["began"])
    if began.pop("early", False):
        known = {
            *began["deliverables"],
            *(change.get("to") for change in ledger.get("changes", [])),
        }
        added = [box.text for box in item.deliverables if box.text not in known]
        began["deliverables"] = [*began["deliverables"], *added]
    return ledger | {"began": began}


def _first_moment(item: Item, ledger: Json, session: Json, *, starting: bool) -> Json:
    """The earlier of the item's start and the session's first change."""
    from gatework.git import history
    from gatework.git.command import Git

    git = Git(item.project.root)
    start = ledger.get("began") or ledger.get("started")
    start = start or (
        history.now(git) if starting else history.branch_start(git, session.get("began"))
    )
    return history.earlier(git, start, session["began"]) if "began" in session else start


def with_agent(item: Item, ledger: Json, caller: Caller, *, starting: bool = False) -> Json:
    """The ledger once an agent has taken the item: what it has done so far is part of the work."""
    session = sessions.read(item.project, caller.session or "") or {}
    blockers = list(dict.fromkeys([*ledger.get("blockers", []), *item.blocked_by]))
    ledger = ledger | {"agent": True, "blockers": blockers}
    if "began" not in ledger or "began" in session:
        start = _first_moment(item, ledger, session, starting=starting)
        began = ledger.get("began") or _beginning(item, start) | {"early": True}
        ledger["began"] = began | {key: start[key] for key in ("at", "commit")}
    if "config" not in ledger:
        files = gate_config.fingerprints(item.project) | session.get("config_before", {})
        files = {path: value for path, value in files.items() if value is not None}
        then = session.get("began") or moment(item)
        ledger["config"] = {"at": then["at"], "commit": then["commit"]}
        ledger["config"] |= {"files": files, "own_files": True}
    return ledger


def take_up(item: Item, caller: Caller, *, begin: bool) -> None:
    """An agent is about to move or tick the item: note that, even if the step is then refused.

    `item` may hold the text from before an edit: its deliverables are then the ones that count.
    """
    if caller.session is None or item.is_run or item.is_closed:
        return
    with item.project.lock():
        if not item.file.exists():
            raise files.Changed(item.file)
        claims.require_free(item, caller)
        before = read(item)
        ledger = with_agent(item, before, caller)
        if begin:
            ledger = with_work_begun(item, ledger)
        if ledger != before:
            save(item, ledger)
    claims.remember(item, caller.session)


def dropped(item: Item, ledger: Json) -> list[str]:
    """Deliverables that were there when work began, and went without `descope` or `reword`."""
    present = Counter(text for box in item.deliverables for text in item.outline.readings(box))
    changes, missing = list(ledger.get("changes", [])), []
    for text in ledger.get("began", {}).get("deliverables", []):
        names = [text]
        for change in list(changes):
            if change["from"] == names[-1]:
                names.append(change.get("to"))
                changes.remove(change)
        if found := next((name for name in reversed(names) if present[name]), None):
            present[found] -= names[-1] is not None
        elif names[-1] is not None:
            missing.append(names[-1])
    return missing


def position(item: Item, ledger: Json) -> tuple[str, str] | None:
    """The cycle and phase that count. A history that was edited to skip ahead gains nothing."""
    written = [item.entry.get("cycle"), item.entry.get("phase")]
    visited = ledger.get("visited", [])
    cycle, phase = visited[-1] if visited and written not in visited else written
    return (cycle, phase) if cycle and phase and not item.is_closed else None


def _described(change: Json) -> str:
    was, now = change.get("typed") or (change["from"], change.get("to"))
    what = f'reworded "{was}" to "{now}"' if "to" in change else f'descoped "{was}"'
    return f"{what} ({change['by']}): {change['reason']}"


def describe_changes(ledger: Json) -> list[str]:
    return [_described(change) for change in ledger.get("changes", [])]
