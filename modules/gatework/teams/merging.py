"""Joining two branches' versions of a WORK.md or of its ledger, for git's merge driver.

It reads no config, which may itself be in the middle of the merge.
"""

import contextlib
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

from gatework.git.command import Git, GitError
from gatework.support import clock, files, frontmatter, sealed, yaml_read
from gatework.support.errors import BadFile
from gatework.support.hashing import fingerprint
from gatework.support.markdown import Outline
from gatework.support.sealed import Json
from gatework.support.yaml_write import splice
from gatework.teams import merging_lines
from gatework.teams.merging_lines import Lines, MergedLines
from gatework.work.item import CLOSED, FILE, Entry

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


def join_histories(*sides: list[Entry], closed: bool) -> list[Entry]:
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


def join_ledgers(base: Json, ours: Json, theirs: Json) -> Json:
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


_COMMENT = re.compile(r"(?:^|\s)(#[^\r\n]*)")


class _Side:
    """One version: its values, and the lines that each top-level key stands on."""

    def __init__(self, text: str, label: str) -> None:
        places: dict[yaml_read.KeyPath, int] = {}
        values = yaml_read.parse(text, label, 0, places)
        if not values or not isinstance(values, dict):
            raise BadFile(label, 1, "the frontmatter has no keys")
        self.values = {key.lower(): value for key, value in values.items()}
        history = self.values.get("node_history") or []
        if len(self.values) < len(values) or not all(isinstance(e, dict) for e in history):
            raise BadFile(label, 1, "the frontmatter is not an item's")
        self.spelling = {key.lower(): key for key in values}
        lines = merging_lines.lines_of(text)
        starts = [(str(path[0]).lower(), n) for path, n in places.items() if len(path) == 1]
        # A comment on a line of its own, below a key, is not that key's.
        self.pieces = {"#": "".join(lines[: starts[0][1]])}
        for (key, start), (_, end) in pairwise([*starts, ("", len(lines))]):
            last = end
            while last > start + 1 and lines[last - 1][0] in "#\r\n":
                last -= 1
            self.pieces[key] = "".join(lines[start:last])
            self.pieces[f"#{key}"] = "".join(lines[last:end])

    def get(self, key: str) -> Any:
        return self.values.get(key, ABSENT)

    @property
    def is_closed(self) -> bool:
        return str(self.values.get("status")).lower() in CLOSED

    @property
    def text(self) -> str:
        return "".join(self.pieces.values())


def _joined(base: _Side, ours: _Side, theirs: _Side) -> dict[str, Any]:
    """The value of each key that has no conflict; ABSENT for one that goes."""
    sides, values = (base, ours, theirs), {}
    for key in base.values | ours.values | theirs.values:
        with contextlib.suppress(Conflict):
            values[key] = join(*(side.get(key) for side in sides))
    if "status" not in values and ours.is_closed != theirs.is_closed:
        values["status"] = (ours if ours.is_closed else theirs).get("status")  # It ends a deferral.
    histories = [side.values.get("node_history") or [] for side in sides]
    if histories[0] not in histories[1:] and histories[1] != histories[2]:
        closed = str(values.get("status")).lower() in CLOSED
        values["node_history"] = history = join_histories(*histories, closed=closed)
        if closed:
            values["current_node"] = (ours if ours.is_closed else theirs).get("current_node")
        elif history and "current_node" in ours.values | theirs.values:
            values["current_node"] = history[-1].get("node")
    return values


def _settle(key: str, value: Any, sides: list[_Side], newline: str, label: str) -> None:
    """Make `value` a change of one side alone, so that the lines then merge."""
    base, ours, theirs = sides
    written = [side.pieces.get(key, "") for side in sides]
    if value is ABSENT or (written[0] in written[1:] and value in (ours.get(key), theirs.get(key))):
        return
    comments = [_COMMENT.findall(text) for text in written]
    if comments[0] not in comments[1:] and comments[1] != comments[2]:
        return
    swapped = key not in ours.values or (key in theirs.values and comments[2] != comments[0])
    keeper, other = (theirs, ours) if swapped else (ours, theirs)
    changes = {keeper.spelling[key]: value}
    keeper.pieces[key] = splice(keeper.pieces[key], changes, newline, label)
    if key in other.pieces:
        other.pieces[key] = base.pieces.get(key, "")


def merge_frontmatter(texts: list[str], newline: str, label: str) -> MergedLines:
    """Merge the YAML of base, ours and theirs."""
    sides = [_Side(text, label) for text in texts]
    values = _joined(*sides)
    for key, value in values.items():
        _settle(key, value, sides, newline, label)
    base, ours, theirs = (side.text for side in sides)
    keys = {key for side in sides for key in side.values}

    def add_both(mine: list[str], other: list[str]) -> list[str] | None:
        return mine + other if keys == set(values) else None

    merged = merging_lines.merge(base, ours, theirs, newline, add_both)
    wanted = {key: value for key, value in values.items() if value is not ABSENT}
    with contextlib.suppress(BadFile):
        if not merged.clean or (keys == set(values) and _Side(merged.text, label).values == wanted):
            return merged
    # The lines merge, but not into what both sides meant.
    return MergedLines(merging_lines.conflict(ours, theirs, newline), clean=False)


_MARKER = re.compile(r"[ \t]*(?:[-+*]|\d+[.)])[ \t]")


def _list_entries(lines: Lines) -> list[str] | None:
    """Each list item with the lines under it; None if there is anything but list items."""
    entries: list[str] = []
    for line in lines:
        if entries and entries[-1].strip() and line[0] in " \t":
            entries[-1] += line
        elif _MARKER.match(line) or not line.strip():
            entries.append(line)
        else:
            return None
    return entries


def _join_lists(ours: Lines, theirs: Lines) -> Lines | None:
    mine, other = _list_entries(ours), _list_entries(theirs)
    if mine is None or other is None:
        return None
    return mine + [entry for entry in other if entry not in mine]


def _with_ticks_joined(bodies: list[str]) -> list[str]:
    """The three bodies, with the same mark in each box that both sides still word alike."""
    outlines, boxes, marks = [Outline(body) for body in bodies], [], []
    for outline in outlines:
        found = outline.boxes(outline.sections)
        boxes.append(dict(zip(counted(box.text for box in found), found, strict=True)))
        marks.append({key: outline.source(*box.mark) for key, box in boxes[-1].items()})
    agreed = {}
    for key in marks[1].keys() & marks[2].keys():
        before, mine, other = (side.get(key, " ") for side in marks)
        if before in (mine, other) or mine.lower() == other.lower():
            agreed[key] = other if mine == before else mine
    texts = []
    for outline, side in zip(outlines, boxes, strict=True):
        data = bytearray(outline.data)
        for key, box in reversed(side.items()):
            if key in agreed:
                data[slice(*box.mark)] = agreed[key].encode()
        texts.append(data.decode())
    return texts


def work_file(texts: list[str], label: str) -> MergedLines:
    """Merge base, ours and theirs. Raises BadFile if one of them is no WORK.md."""
    newlines = [files.newline_of(text) for text in texts]
    newline, ended = pick(*newlines), pick(*(text.endswith("\n") for text in texts))
    parts = []
    for text, own in zip(texts, newlines, strict=True):
        text = text if own == newline else re.sub(r"\r?\n", newline, text)
        parts.append(frontmatter.read(files.terminated(text, newline), label)[1])
    head = merge_frontmatter([part.yaml for part in parts], newline, label)
    base, ours, theirs = _with_ticks_joined([part.body for part in parts])
    body = merging_lines.merge(base, ours, theirs, newline, _join_lists)
    opening, closing = pick(*(p.opening for p in parts)), pick(*(p.closing for p in parts))
    text, clean = opening + head.text + closing + body.text, head.clean and body.clean
    return MergedLines(text if ended or not clean else text.removesuffix(newline), clean)


def ledger_file(texts: list[str], label: str) -> MergedLines:
    """Raises BadFile for a broken seal, which a merge must not mend."""
    base, ours, theirs = texts
    before = sealed.parse(base, label) if base else {}
    joined = join_ledgers(before, *(sealed.parse(t, label) for t in (ours, theirs)))
    return MergedLines(sealed.render(joined), clean=True)


def drive(base: Path, ours: Path, theirs: Path, path: str) -> bool:
    """Leave the merge in `ours`, and say whether it is free of conflicts.

    What cannot be read as gatework's is merged as git would merge it.
    """
    name, paths = PurePosixPath(path), (base, ours, theirs)
    merge = work_file if name.name == FILE else ledger_file
    limit = files.MAX_BYTES if name.name == FILE else sealed.LIMIT
    try:
        merged = merge([files.read_text(file, path, limit) for file in paths], path)
    except (BadFile, Conflict):
        labels = ("-L", "ours", "-L", "base", "-L", "theirs")
        try:
            Git(Path.cwd()).run("merge-file", *labels, "--", str(ours), str(base), str(theirs))
        except GitError:
            return False
        return True
    files.write(ours, merged.text, sync=False)
    return merged.clean
