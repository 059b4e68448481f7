"""Reading the issues of beads, from its JSONL export."""

import contextlib
import re
import time
from collections import defaultdict
from pathlib import Path

from gatework.features.imports import rows
from gatework.features.imports.body import all_boxes
from gatework.features.imports.entries import (
    BLOCKED,
    DEFERRED,
    Comment,
    Entry,
    Reading,
    first_file,
)
from gatework.features.imports.rows import JsonRow
from gatework.support import clock
from gatework.support.errors import BadFile, GateworkError
from gatework.support.markdown import Outline
from gatework.work.item import ABANDONED, ACTIVE, CLOSED, COMPLETE

_FOLDER = ".beads"
_PLACES = (f"{_FOLDER}/issues.jsonl", f"{_FOLDER}/beads.jsonl")
_DATABASES = ("embeddeddolt", "dolt", "*.db")
_EXPORT = f"bd export -o {_PLACES[0]}"
_BLOCKING = ("", "blocks", "conditional-blocks", "waits-for")
# What `bd ready` never offers, since it is no piece of work.
_NO_WORK_MARKS = ("pinned", "is_template", "ephemeral")
_NO_WORK_TYPES = ("gate", "message", "merge-request", "agent", "role", "rig")
# beads has one status for all that is over, so often only the reason says that the work was not
# done. A word that may also begin a report of success ("Error handling added") must stand alone.
_NOT_DONE = re.compile(
    r"""(closed\W+(as\ )?(an?\ )?)?
    ( (won.?t|will\ not)[ -]?(fix|do|implement)\b
    | (not|no\ longer)[ _-](planned|needed|relevant|reproducible|a\ bug)\b
    | can(not|.t)\ reproduce\b | out\ of\ scope\b | superseded\b | replaced\ by\b
    | ( (\w+\ ){0,2}(failed|timed\ out) | cancell?ed | abandoned | aborted | rejected | dismissed
      | obsolete | dup(e|licate)? | invalid | stale | blocked | error | timeout )
      (\s*($|[^\w\s-]|-\s) | \s+(of|by|as|because|due|after|in\ favou?r)\b)
    | (failed\ to|blocked\ on)\b )""",
    re.IGNORECASE | re.VERBOSE,
)
_BULLET = re.compile(r"^([ \t]*(?:[-+*]|\d+[.)])[ \t]+)(?=\S)", re.MULTILINE)


def _as_boxes(criteria: str) -> str:
    """Acceptance criteria that were written as a plain list, or as one text, with open boxes."""
    if not criteria.strip() or all_boxes(Outline(criteria)):
        return criteria
    if _BULLET.search(criteria):
        return _BULLET.sub(r"\1[ ] ", criteria)
    return "- [ ] " + " ".join(criteria.split())


def _links(row: JsonRow) -> list[tuple[str, str]]:
    """Each link's type, and the issue that it leads to. Older exports have two as fields."""
    found = []
    for link in row.rows("dependencies"):
        link.get("issue_id")  # This row's own ID.
        found.append((link.word("type").lower(), link.required("depends_on_id")))
    older = (("duplicates", row.word("duplicate_of")), ("supersedes", row.word("superseded_by")))
    return found + [(kind, other) for kind, other in older if other]


def _gate(link: JsonRow) -> str:
    """Which children a `waits-for` link needs. beads writes that as JSON within a string."""
    found = link.get("metadata")
    if isinstance(found, str):
        with contextlib.suppress(BadFile):
            found = rows.JsonExport(found, link.path).value
    return found.word("gate") if isinstance(found, JsonRow) else ""


def _was_replaced(row: JsonRow, issues: dict[str, JsonRow]) -> bool:
    """`bd duplicate` and `bd supersede` give no reason, only a link to the issue that stays.

    `bd dep add` can make the second link the other way round, from the newer issue.
    """

    def is_newer_than(other: str) -> bool:
        own, its = (clock.epoch(one.word("created_at")) for one in (row, issues.get(other, row)))
        return bool(row.word("close_reason") and own and its and own > its)

    return any(
        kind == "duplicates" or (kind == "supersedes" and not is_newer_than(other))
        for kind, other in _links(row)
    )


def _entry(row: JsonRow, issues: dict[str, JsonRow], reading: Reading) -> Entry:
    key, kind = row.required("id"), row.word("issue_type")
    marks = [mark for mark in _NO_WORK_MARKS if row.get(mark) is True]
    status, until = rows.status(row.word("status"), key, reading), None
    deferred = rows.date(row.word("defer_until"), key, reading)
    if status == COMPLETE:
        if _NOT_DONE.match(row.word("close_reason")) or _was_replaced(row, issues):
            status = ABANDONED
    elif status == ACTIVE and (marks or kind.lower() in _NO_WORK_TYPES):
        status = DEFERRED
    elif status in (ACTIVE, DEFERRED) and deferred and deferred > time.time():
        status, until = DEFERRED, deferred
    facts = {
        "Type": kind,
        "Status": row.word("status"),
        "Marked": ", ".join(marks),
        "Created": row.word("created_at"),
        "Due": row.word("due_at"),
        "Deferred until": row.word("defer_until"),
        "Reference": row.word("external_ref"),
        "Closed because": row.word("close_reason"),
    }
    links = _links(row)
    parents = [other for link, other in links if link == "parent-child"]
    above = key.rpartition(".")[0]  # bd-a3f.1 is a child of bd-a3f, also with no link.
    parents += [above] if above in issues or above in reading.earlier else []
    return Entry(
        key,
        row.required("title"),
        row.path,
        status,
        closed=rows.date(row.word("closed_at"), key, reading),
        until=until,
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
        is_bug=kind.lower() == "bug",
        labels=row.words("labels"),
        parent=next(iter(parents), None),
        spawned_by=next((other for link, other in links if link == "discovered-from"), None),
    )


class _Graph:
    """What a link means can depend on the issue at its other end, and on that one's children."""

    def __init__(self, entries: list[Entry], issues: dict[str, JsonRow], reading: Reading) -> None:
        self.issues, self.reading = issues, reading
        self.statuses = {entry.key: entry.status for entry in entries}
        self.children: dict[str | None, list[str]] = defaultdict(list)
        for entry in entries:
            self.children[entry.parent].append(entry.key)

    def _blocks(self, kind: str, other: str) -> bool:
        """A pinned issue never closes, so beads lets nothing wait for it."""
        is_pinned = other in self.issues and self.issues[other].word("status").lower() == "pinned"
        return kind in _BLOCKING and not is_pinned

    def _awaited_children(self, row: JsonRow, other: str) -> list[str]:
        """All of them; but none if one is enough, and one is closed."""
        children = [key for key in self.children[other] if key != row.word("id")]
        links = (link for link in row.rows("dependencies") if link.word("depends_on_id") == other)
        needs_one = any(_gate(link) == "any-children" for link in links)
        is_met = needs_one and any(self.statuses[key] in CLOSED for key in children)
        return [] if is_met else [key for key in children if self._blocks("blocks", key)]

    def _if_it_fails(self, entry: Entry, other: str) -> Entry:
        """No link of gatework's has a condition, so a person must see to it."""
        if entry.status in CLOSED or self.statuses.get(other) == ABANDONED:
            return entry
        if self.statuses.get(other) == COMPLETE:
            entry, then = entry._replace(status=BLOCKED), "That one is done, so it is blocked."
        else:
            then = "Here it waits for that one to close: abandon it if that succeeds."
        if entry.key not in self.reading.earlier:
            self.reading.warnings.append(f"{entry.key} is needed only if {other} fails. {then}")
        return entry

    def linked(self, entry: Entry, row: JsonRow) -> Entry:
        """A link that no field of an item holds in full is a line in its context."""
        waits, facts = [], list(entry.facts)
        held = [("parent-child", entry.parent), ("discovered-from", entry.spawned_by)]
        for kind, other in _links(row):
            if self._blocks(kind, other):
                waits.append(other)
                held += [("", other), ("blocks", other)]
            if kind == "waits-for":
                waits += self._awaited_children(row, other)
            elif kind == "conditional-blocks":
                entry = self._if_it_fails(entry, other)
            if (kind, other) not in held:
                facts.append(f"Link ({kind or 'blocks'}): {other}")
        return entry._replace(blocked_by=waits, facts=facts)


def _export(given: Path, reading: Reading) -> Path:
    """beads keeps its issues in a database, which only `bd` reads."""
    folder = given if given.name == _FOLDER else given / _FOLDER
    try:
        file = first_file(given, "beads", _PLACES, reading)
    except GateworkError as error:
        if not folder.is_dir():
            raise
        message = f"{folder} has no issues.jsonl: beads has not exported its issues."
        fix = f"Run `{_EXPORT}` in that project, and import again."
        raise GateworkError(error.code, message, fix) from error
    if any(any(folder.glob(name)) for name in _DATABASES):
        reading.warnings.append(
            f"Only {file.name} is read, and beads' database may have more. To renew it: {_EXPORT}"
        )
    return file


def read(given: Path, reading: Reading) -> None:
    file, found = _export(given, reading), []
    for line, row in rows.lines(file, str(file)):
        if (kind := row.word("_type") or "issue") != "issue":
            reading.left_out.append(f"line {line}, which is no issue but '{kind[:40]}'")
        elif row.word("status").lower() == "tombstone":
            reading.left_out.append(f"{row.word('id')}, which was deleted")
        else:
            found.append(row)
    issues = {row.required("id"): row for row in found}
    entries = [_entry(row, issues, reading) for row in found]
    reading.entries += map(_Graph(entries, issues, reading).linked, entries, found)
    rows.name_unused(found, reading)
