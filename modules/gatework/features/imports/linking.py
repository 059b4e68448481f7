"""Making sound what real lists get wrong: repeated IDs, links that lead nowhere, and rings."""

from __future__ import annotations

from collections.abc import Container

from gatework.features.imports import fields
from gatework.features.imports.entries import Entry, Reading
from gatework.work import links


def _by_key(reading: Reading) -> dict[str, Entry]:
    """Rows with one ID and one title are versions of one entry. With other titles, they are two."""
    found: dict[str, Entry] = {}
    latest: dict[str, str] = {}  # the key that the last row with an ID got
    titles: dict[str, dict[str, str]] = {}
    for entry in reading.entries:
        keys = titles.setdefault(entry.key, {})
        if entry.title in keys:
            reading.warnings.append(f"{entry.key} is there twice. The later one is taken.")
        elif keys:
            keys[entry.title] = f"{entry.key}~{len(keys) + 1}"
            reading.warnings.append(
                f"{entry.key} is also the ID of '{entry.title[:60]}', which comes in as "
                f"{keys[entry.title]}. Dependencies lead to the first."
            )
        key = latest[entry.key] = keys.setdefault(entry.title, entry.key)
        parent = entry.parent and latest.get(entry.parent, entry.parent)
        found[key] = entry._replace(key=key, parent=parent)
    return found


def _without_dangling(entry: Entry, present: Container[str], warnings: list[str]) -> Entry:
    """Such a link would block the item for good, so it is kept in words only."""
    facts = list(entry.facts)

    def leads_somewhere(other: str | None, link: str) -> bool:
        if other and other not in present:
            warnings.append(f"{entry.key} {link} {other}, which is not in the source.")
            facts.append(f"It {link} {other}, which was not in the source.")
        return other is not None and other in present

    waits = dict.fromkeys(entry.blocked_by)
    if entry.key in waits:
        del waits[entry.key]
        warnings.append(f"{entry.key} depends on itself. That link is dropped.")
    return entry._replace(
        blocked_by=[other for other in waits if leads_somewhere(other, "depends on")],
        parent=entry.parent if leads_somewhere(entry.parent, "is a child of") else None,
        spawned_by=entry.spawned_by if leads_somewhere(entry.spawned_by, "came from") else None,
        facts=facts,
    )


def _name_what_differs(entry: Entry, new: Container[str], reading: Reading) -> None:
    """An import changes no item. The source may also have given the ID to other work since."""
    here = reading.earlier[entry.key]
    if entry.title != here.title:
        reading.left_out.append(
            f"{entry.key}, '{entry.title[:60]}': {here.id} came from that ID, with another title"
        )
    reading.left_out += (
        f"the link from {entry.key} to {other}: {here.id} is here already, and is not changed"
        for other in dict.fromkeys((*entry.blocked_by, entry.parent, entry.spawned_by))
        if other and other in new
    )


def sort_out(reading: Reading) -> list[Entry]:
    """The entries that are new. Their links lead to each other, or to earlier imports."""
    found, warnings = _by_key(reading), reading.warnings
    present = {*found, *reading.earlier}
    new = [
        _without_dangling(entry, present, warnings)
        for entry in found.values()
        if entry.key not in reading.earlier
    ]
    new_keys = {entry.key for entry in new}
    for entry in found.values():
        if entry.key not in new_keys:
            _name_what_differs(entry, new_keys, reading)
    for ring in links.dependency_cycles({entry.key: list(entry.blocked_by) for entry in new}):
        warnings.append(f"These wait for each other, so none is ready: {' → '.join(ring)}.")
    parents = fields.without_rings({e.key: e.parent for e in new if e.parent}, warnings)
    return [entry._replace(parent=parents.get(entry.key)) for entry in new]
