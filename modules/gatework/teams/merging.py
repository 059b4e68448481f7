"""Joining two branches' versions of a WORK.md or of its ledger, for git's merge driver.

It reads no config, which may itself be in the middle of the merge.
"""

from __future__ import annotations

import re
from pathlib import Path, PurePosixPath

from gatework.git.command import Git, GitError
from gatework.support import files, frontmatter, sealed
from gatework.support.errors import BadFile
from gatework.support.markdown import Outline
from gatework.teams import merging_frontmatter, merging_lines, merging_values
from gatework.teams.merging_lines import Lines, Merged
from gatework.teams.merging_values import Conflict, counted, pick
from gatework.work.item import FILE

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


def work_file(texts: list[str], label: str) -> Merged:
    """Merge base, ours and theirs. Raises BadFile if one of them is no WORK.md."""
    newlines = [files.newline_of(text) for text in texts]
    newline, ended = pick(*newlines), pick(*(text.endswith("\n") for text in texts))
    parts = []
    for text, own in zip(texts, newlines, strict=True):
        text = text if own == newline else re.sub(r"\r?\n", newline, text)
        parts.append(frontmatter.read(files.terminated(text, newline), label)[1])
    head = merging_frontmatter.merge([part.yaml for part in parts], newline, label)
    base, ours, theirs = _with_ticks_joined([part.body for part in parts])
    body = merging_lines.merge(base, ours, theirs, newline, _join_lists)
    opening, closing = pick(*(p.opening for p in parts)), pick(*(p.closing for p in parts))
    text, clean = opening + head.text + closing + body.text, head.clean and body.clean
    return Merged(text if ended or not clean else text.removesuffix(newline), clean)


def ledger_file(texts: list[str], label: str) -> Merged:
    """Raises BadFile for a broken seal, which a merge must not mend."""
    base, ours, theirs = texts
    before = sealed.parse(base, label) if base else {}
    joined = merging_values.ledger(before, *(sealed.parse(t, label) for t in (ours, theirs)))
    return Merged(sealed.render(joined), clean=True)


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
