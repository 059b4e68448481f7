"""Reading the issues of beads, from its JSONL export."""

from __future__ import annotations

import re
import time
from pathlib import Path

from gatework.features.imports import rows
from gatework.features.imports.body import all_boxes
from gatework.features.imports.entries import DEFERRED, Comment, Entry, Reading, first_file
from gatework.features.imports.rows import Row
from gatework.support.markdown import Outline
from gatework.work.item import ABANDONED, ACTIVE, COMPLETE

_PLACES = (".beads/issues.jsonl", ".beads/beads.jsonl")
_BLOCKING = ("", "blocks", "waits-for")
# beads has one status for all that is over. Only the reason says that the work was not done.
_NOT_DONE = re.compile(
    r"(won.?t[ -]?(fix|do)|not planned|cancell?ed|abandoned|obsolete)\b|duplicate( of\b|\W*$)",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^([ \t]*(?:[-+*]|\d+[.)])[ \t]+)(?=\S)", re.MULTILINE)


def _as_boxes(criteria: str) -> str:
    """Acceptance criteria that were written as a plain list, or as one text, with open boxes."""
    if not criteria.strip() or all_boxes(Outline(criteria)):
        return criteria
    if _BULLET.search(criteria):
        return _BULLET.sub(r"\1[ ] ", criteria)
    return "- [ ] " + " ".join(criteria.split())


def _status(row: Row, key: str, reading: Reading) -> str:
    status = rows.status(row.word("status"), key, reading)
    until = rows.date(row.word("defer_until"), key, reading)
    if status == COMPLETE and _NOT_DONE.match(row.word("close_reason")):
        return ABANDONED
    if status == ACTIVE and until and until > time.time():
        return DEFERRED
    return status


def _linked(entry: Entry, row: Row) -> Entry:
    for link in row.rows("dependencies"):
        kind, other = link.word("type").lower(), link.required("depends_on_id")
        if kind in _BLOCKING:
            entry = entry._replace(blocked_by=[*entry.blocked_by, other])
        elif kind == "parent-child" and not entry.parent:
            entry = entry._replace(parent=other)
        elif kind == "discovered-from" and not entry.spawned_by:
            entry = entry._replace(spawned_by=other)
        else:
            entry = entry._replace(facts=[*entry.facts, f"Link ({kind}): {other}"])
    return entry


def _entry(row: Row, reading: Reading) -> Entry:
    key = row.required("id")
    facts = {
        "Type": row.word("issue_type"),
        "Status": row.word("status"),
        "Created": row.word("created_at"),
        "Due": row.word("due_at"),
        "Deferred until": row.word("defer_until"),
        "Reference": row.word("external_ref"),
        "Closed because": row.word("close_reason"),
    }
    entry = Entry(
        key,
        row.required("title"),
        row.path,
        _status(row, key, reading),
        closed=rows.date(row.word("closed_at"), key, reading),
        texts=[
            ("", row.text("description")),
            ("Design", row.text("design")),
            ("Acceptance criteria", _as_boxes(row.text("acceptance_criteria"))),
            ("Notes", row.text("notes")),
        ],
        facts=rows.facts(facts),
        comments=[
            Comment(comment.word("author"), comment.word("created_at"), comment.text("text"))
            for comment in row.rows("comments")
        ],
        priority=rows.priority(row.word("priority"), key, reading),
        assignees=[row.word("assignee")],
        is_bug=row.word("issue_type").lower() == "bug",
        labels=row.words("labels"),
    )
    return _linked(entry, row)


def read(given: Path, reading: Reading) -> None:
    file, issues = first_file(given, "beads", _PLACES), []
    for line, row in rows.lines(file, str(file)):
        if (kind := row.word("_type") or "issue") != "issue":
            reading.left_out.append(f"line {line}, which is no issue but '{kind[:40]}'")
        elif row.word("status").lower() == "tombstone":
            reading.left_out.append(f"{row.word('id')}, which was deleted")
        else:
            issues.append(row)
    entries = [_entry(row, reading) for row in issues]
    keys = {entry.key for entry in entries} | set(reading.earlier)
    for entry in entries:
        above = entry.key.rpartition(".")[0]  # bd-a3f.1 is a child of bd-a3f, also with no link.
        reading.entries.append(
            entry._replace(parent=above) if above in keys and not entry.parent else entry
        )
    rows.name_unused(issues, reading)
