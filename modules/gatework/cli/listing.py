"""Items as rows of a table, for `list`, `ready` and `status`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gatework.cli import output
from gatework.support import prose
from gatework.work import views
from gatework.work.evidence import Json
from gatework.work.item import ACTIVE


def _cells(item: Json) -> list[str]:
    where = (item["node"] or "") + (f"/{item['phase']}" if item["phase"] else "")
    remarks = [item["status"]] * (item["status"] != ACTIVE) + views.remarks(item)
    title = prose.clip(item["title"], 100) + (f"  ({'; '.join(remarks)})" if remarks else "")
    return [item["id"], where, "{done}/{total}".format(**item["deliverables"]), title]


def lines(items: Iterable[Json], problems: list[Json], empty: str) -> Iterator[str]:
    yield from list(output.table(["ID", "WHERE", "DONE", "TITLE"], map(_cells, items))) or [empty]
    yield from ("! {path}:{line}: {message}".format(**problem) for problem in problems)
