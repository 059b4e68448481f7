"""`evidence/work.json`: what the gates need to remember about an item.

agent     whether an agent has worked on it
began     when work began: the time, the commit and the deliverables
blockers  its blockers when an agent took it up
config    the gate config when an agent took it up
visited   each cycle and phase that the writer put it in, the latest last
changes   each `reword` and `descope`, with its reason
observed  whether an agent said that it has no observations
"""

from __future__ import annotations

from collections import Counter

from gatework.support import clock, files, layout
from gatework.support.hashing import fingerprint
from gatework.work import evidence
from gatework.work.evidence import Json
from gatework.work.item import Item

REVIEWER = layout.REVIEWER


def read(item: Item) -> Json:
    """An empty ledger where there is none. A damaged one asks for a person's sign-off."""
    path = item.folder / evidence.LEDGER
    found = evidence.read(path)
    if found is None:
        return {"agent": True, "damaged": True} if path.exists() else {}
    return found


def save(item: Item, ledger: Json) -> None:
    """Hold the project's lock from `read` to here."""
    files.write(item.folder / evidence.LEDGER, evidence.render(ledger))


def _moment(item: Item) -> Json:
    from gatework.support.git import Git

    return {"at": clock.now(), "commit": Git(item.project.root).head()}


def begun(item: Item, ledger: Json) -> Json:
    """The ledger with work begun now, unless it began before."""
    if "began" in ledger:
        return ledger
    return ledger | {"began": _moment(item) | {"deliverables": [b.text for b in item.deliverables]}}


def gate_config(item: Item) -> dict[str, str]:
    """A fingerprint of each file that decides what passes, by path from the root."""
    project, reviewer = item.project, f"agents/{REVIEWER}.md"
    found = {
        f"{project.config_folder or 'config'}/{name}": value
        for name, value in project.config.fingerprints.items()
        if name != "thresholds.yaml"
    }
    words = "".join(filter(str.isalnum, project.claude_file(reviewer) or ""))
    return found | {f".claude/{reviewer}": fingerprint(words)}


def taken_up(item: Item, ledger: Json) -> Json:
    """The ledger once an agent has claimed the item."""
    blockers = list(dict.fromkeys([*ledger.get("blockers", []), *item.blocked_by]))
    config = ledger.get("config") or _moment(item) | {"files": gate_config(item)}
    return ledger | {"agent": True, "blockers": blockers, "config": config}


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


def describe_changes(ledger: Json) -> list[str]:
    return [
        f'reworded "{change["from"]}" to "{change["to"]}" ({change["by"]}): {change["reason"]}'
        if "to" in change
        else f'descoped "{change["from"]}" ({change["by"]}): {change["reason"]}'
        for change in ledger.get("changes", [])
    ]
