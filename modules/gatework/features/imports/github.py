"""Reading GitHub issues, as `gh issue list --json` prints them."""

import re
from collections import defaultdict
from pathlib import Path

from gatework.features.imports import entries, rows
from gatework.features.imports.entries import BLOCKED, DEFERRED, Comment, Entry, Reading
from gatework.features.imports.rows import JsonRow
from gatework.support.errors import BadFile
from gatework.support.markdown import Outline
from gatework.work import ids
from gatework.work.item import ABANDONED, ACTIVE, COMPLETE

_URL = re.compile(r"https?://[^/]+/([^/]+/[^/]+)/(?:issues|pull)/")
_PRIORITY_LABEL = re.compile(r"(?:priority|prio)\W+(\w+)|(p[0-4])\b|(\w+)\W+priority$")
_BUG_LABEL = re.compile(r"(?:(?:type|kind)\W+)?bug")
_WAITS = re.compile(r"\b(?:blocked by|depends on):?((?:[ ,]*(?:and )?#\d+\b)+)", re.IGNORECASE)


class _Keys:
    """An issue's key is `owner/repo#12`, or `#12` where the export has no URLs.

    An issue that was imported under one of the two keeps it.
    """

    def __init__(self, reading: Reading) -> None:
        self.earlier: dict[str, list[str]] = defaultdict(list)
        for key in reading.earlier:
            self.earlier[key.rpartition("#")[2]].append(key)

    def of(self, repository: str, number: str) -> str:
        key, earlier = f"{repository}#{number}", self.earlier[number]
        if len(earlier) == 1 and (not repository or earlier[0].startswith("#")):
            return earlier[0]
        return key

    def linked(self, other: JsonRow, repository: str) -> str:
        """The key of an issue that one in `repository` links to."""
        return self.of(repository and (_repository(other) or repository), other.required("number"))


def _repository(row: JsonRow) -> str:
    found = _URL.match(row.word("url"))
    return found[1] if found else ""


def _inner(row: JsonRow, key: str, inner: str) -> str:
    found = row.row(key)
    return found.word(inner) if found else ""


def _nodes(row: JsonRow, key: str) -> list[JsonRow]:
    """gh gives some lists as they are, and some under `nodes`."""
    value = row.get(key)
    return value.rows("nodes") if isinstance(value, JsonRow) else row.rows(key)


def _priority(labels: list[str]) -> str | None:
    matches = filter(None, (_PRIORITY_LABEL.match(label.lower()) for label in labels))
    return next(filter(None, (entries.priority_of(m[1] or m[2] or m[3]) for m in matches)), None)


def _status(row: JsonRow, key: str, labels: list[str], reading: Reading) -> str:
    state = rows.status(row.word("state"), key, reading)
    said = [entries.status_of(word) for word in (row.word("stateReason"), *labels)]
    if row.get("closed") is True or state == COMPLETE:
        return ABANDONED if ABANDONED in said else COMPLETE
    if state == ACTIVE:
        return next((status for status in (BLOCKED, DEFERRED) if status in said), ACTIVE)
    return state


def _numbers_waited_for(body: str) -> list[str]:
    if not re.search("blocked by|depends on", body, re.IGNORECASE):
        return []
    return re.findall(r"\d+", " ".join(_WAITS.findall(Outline(body).visible(code=False))))


def _entry(row: JsonRow, keys: _Keys, reading: Reading) -> Entry:
    repository, body, parent = _repository(row), row.text("body"), row.row("parent")
    key = keys.of(repository, row.required("number"))
    labels = [label.required("name") for label in _nodes(row, "labels")]
    kind = _inner(row, "issueType", "name")
    facts = {
        "Address": row.word("url"),
        "Type": kind,
        "Author": _inner(row, "author", "login"),
        "Created": row.word("createdAt"),
    }
    return Entry(
        key,
        row.required("title"),
        row.path,
        _status(row, key, labels, reading),
        closed=rows.date(row.word("closedAt"), key, reading),
        texts=[("", body)],
        facts=rows.facts(facts),
        comments=[
            Comment(_inner(one, "author", "login"), one.word("createdAt"), one.text("body"))
            for one in _nodes(row, "comments")
        ],
        priority=_priority(labels),
        assignees=[person.word("login") for person in _nodes(row, "assignees")],
        milestone=_inner(row, "milestone", "title"),
        is_bug=any(_BUG_LABEL.fullmatch(word.lower()) for word in (kind, *labels)),
        labels=labels,
        parent=keys.linked(parent, repository) if parent else None,
        blocked_by=[
            *(keys.linked(other, repository) for other in _nodes(row, "blockedBy")),
            *(keys.of(repository, number) for number in _numbers_waited_for(body)),
        ],
    )


def read(given: Path, reading: Reading) -> None:
    issues, keys = rows.document(given, str(given)), _Keys(reading)
    if not isinstance(issues, list) or not all(isinstance(row, JsonRow) for row in issues):
        raise BadFile(str(given), 1, "not a list of issues, as `gh issue list --json` prints it")
    entries = [_entry(row, keys, reading) for row in issues]
    # An export may have a link at its other end only.
    parents, blockers = {}, defaultdict(list)
    for row, entry in zip(issues, entries, strict=True):
        for child in _nodes(row, "subIssues"):
            parents[keys.linked(child, _repository(row))] = entry.key
        for waiting in _nodes(row, "blocking"):
            blockers[keys.linked(waiting, _repository(row))].append(entry.key)
    for entry in sorted(entries, key=lambda entry: ids.order(entry.key)):
        waits = [*entry.blocked_by, *blockers[entry.key]]
        parent = entry.parent or parents.get(entry.key)
        reading.entries.append(entry._replace(parent=parent, blocked_by=waits))
    exported = {entry.key for entry in entries}
    reading.left_out += (
        f"the link from {key} to {other}: the export does not have {key}"
        for key, others in (*((child, [one]) for child, one in parents.items()), *blockers.items())
        if key not in exported
        for other in others
    )
    if issues and not {"state", "closed"} & set(issues[0].values):
        reading.warnings.append("The export has no 'state', so every issue counts as open.")
    rows.name_unused(issues, reading)
