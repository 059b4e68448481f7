"""Three-way joins of parsed values: lists, mappings, histories and ledgers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

from gatework.support import clock
from gatework.support.hashing import fingerprint
from gatework.support.sealed import Json
from gatework.work.item import Entry

ABSENT: Any = object()  # the value of a key that is not there


class Conflict(Exception):
    """Both sides changed one value, each in its own way."""


def pick(base: Any, ours: Any, theirs: Any) -> Any:
    if base not in (ours, theirs) and ours != theirs:
        raise Conflict
    return theirs if ours == base else ours


def counted(names: Iterable[Hashable]) -> list[tuple[Hashable, int]]:
    """Each name with the number of its occurrence, which tells equal ones apart."""
    seen: Counter[Hashable] = Counter()
    found = []
    for name in names:
        seen[name] += 1
        found.append((name, seen[name]))
    return found


def _survivors(base: dict[Any, Any], ours: dict[Any, Any], theirs: dict[Any, Any]) -> list[Any]:
    """The keys that neither side removed, ours first."""
    return [key for key in ours | theirs if key not in base or (key in ours and key in theirs)]


def _lists(*sides: list[Any]) -> list[Any]:
    base, ours, theirs = (dict(zip(counted(map(fingerprint, s)), s, strict=True)) for s in sides)
    both = theirs | ours
    return [both[key] for key in _survivors(base, ours, theirs)]


def _present(values: Json) -> Json:
    return {key: value for key, value in values.items() if value is not ABSENT}


def join(base: Any, ours: Any, theirs: Any) -> Any:
    """Both sides' changes. Raises Conflict."""
    try:
        return pick(base, ours, theirs)
    except Conflict:
        base = type(ours)() if base is None or base is ABSENT else base
        if all(isinstance(side, list) for side in (base, ours, theirs)):
            return _lists(base, ours, theirs)
        if not all(isinstance(side, dict) for side in (base, ours, theirs)):
            raise
    return _present(
        {key: join(*(s.get(key, ABSENT) for s in (base, ours, theirs))) for key in ours | theirs}
    )


def _entry(base: Entry, ours: Entry, theirs: Entry) -> Entry:
    """One visit that both sides know. It ended when the first left it; ours has the claim."""
    joined = {}
    for key in ours | theirs:
        sides = [side.get(key, ABSENT) for side in (base, ours, theirs)]
        try:
            joined[key] = pick(*sides)
        except Conflict:
            times = [side for side in sides[1:] if key == "exited" and clock.epoch(side)]
            joined[key] = min(times, key=lambda time: clock.epoch(time) or 0, default=sides[1])
    return _present(joined)


def history(*sides: list[Entry], closed: bool) -> list[Entry]:
    """Base, ours and theirs as one history in time order, with at most the last entry open."""
    keyed, times = [], {}
    for side in sides:
        places = (str([e.get(key) for key in ("node", "cycle", "phase", "entered")]) for e in side)
        keyed.append(dict(zip(counted(places), side, strict=True)))
        time = 0.0
        for key, entry in keyed[-1].items():  # One without a time stays behind its forerunner.
            times[key] = time = max(time, clock.epoch(entry.get("entered")) or 0)
    base, ours, theirs = keyed
    entries = [
        _entry(base.get(key, {}), ours[key], theirs[key])
        if key in ours and key in theirs
        else dict(ours[key] if key in ours else theirs[key])
        for key in sorted(_survivors(base, ours, theirs), key=times.__getitem__)
    ]
    for number, entry in enumerate(entries, 1):
        if entry.get("exited") is None and (closed or number < len(entries)):
            following = entries[min(number, len(entries) - 1)]
            entry["exited"] = following.get("entered") or entry.get("entered") or clock.now()
    return entries


def ledger(base: Json, ours: Json, theirs: Json) -> Json:
    """Where both sides began work, the earlier start counts, and the deliverables of both."""
    ours, theirs = dict(ours), dict(theirs)
    for key in ("began", "config", "started", "since"):
        if key in ours and key in theirs and base.get(key) not in (ours[key], theirs[key]):
            first, second = sorted((ours[key], theirs[key]), key=lambda moment: moment["at"])
            if key == "began":
                promised = base.get(key, {}).get("deliverables", [])
                # A new wording is no second deliverable: `changes` leads to it from the old one.
                changes = [*ours.get("changes", []), *theirs.get("changes", [])]
                reworded = {c.get("to") for c in changes if c["from"] in first["deliverables"]}
                later = [text for text in second["deliverables"] if text not in reworded]
                first = first | {"deliverables": _lists(promised, first["deliverables"], later)}
            ours[key] = theirs[key] = first
    joined: Json = join(base, ours, theirs)
    if "changes" in joined:
        joined["changes"] = sorted(joined["changes"], key=lambda change: change["at"])
    return joined
