"""What a record's page shows beside its text: its name, its links and its newer version."""

from __future__ import annotations

from pathlib import Path

from gatework.board.site import Call
from gatework.support.sealed import Json
from gatework.work import ids, records
from gatework.work.item import texts
from gatework.work.records import Record

_LINKS = ("supersedes", "serves", "entities", "source")


def _newest(record: Record, known: list[Record]) -> Record:
    successors = {ids.key(old): one for one in known for old in texts(one.meta.get("supersedes"))}
    while newer := successors.pop(ids.key(record.id), None):  # Hand edits can form a loop.
        record = newer
    return record


def about(call: Call, path: Path) -> Json:
    """Empty for a file that is no record."""
    if not path.is_relative_to(call.project.records):
        return {}
    known, name = records.scan(call.project)[0], call.project.relative(path)
    record = next((one for one in known if one.path == name), None)
    if record is None:
        return {}
    own = ids.key(record.id)
    titles = {row.key: row.title for row in call.rows} | {ids.key(r.id): r.name for r in known}
    links = {key: list(filter(ids.is_id, texts(record.meta.get(key)))) for key in _LINKS}
    links["used_by"] = [
        one.id
        for one in known
        if own in map(ids.key, texts(one.meta.get("serves")) + texts(one.meta.get("entities")))
    ]
    links["items"] = [
        row.id
        for row in call.rows
        if any(ids.key(one.rpartition(":")[2]) == own for one in (*row.labels, *row.mentions))
    ]
    newest = _newest(record, known)
    return {
        "record": record,
        "title": record.name,
        "newer": newest if newest.path != record.path else None,
        "is_withdrawn": newest.meta.get("status") == "withdrawn",
        "links": {
            kind: [(one, titles.get(ids.key(one), "")) for one in names]
            for kind, names in links.items()
            if names
        },
    }
