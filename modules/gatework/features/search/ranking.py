"""Answering a query: the ranking by words, fused with the one by meaning if there is a model."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gatework.config.project import Project
from gatework.features.search import database, entries, terms
from gatework.support import prose
from gatework.support.errors import Problem
from gatework.support.stamps import Progress
from gatework.work import ids

if TYPE_CHECKING:
    from gatework.features.search.meaning import Model

_DEPTH = 100  # how far down each ranking is read, at the least
_DAMPING = 60  # of reciprocal rank fusion
_COLUMNS = "path, id, kind, entries.title, status"


class Hit(NamedTuple):
    path: str
    id: str
    kind: str
    title: str
    status: str | None = None  # where the index can tell


class Found(NamedTuple):
    hits: list[Hit]  # the best first
    superseded_by: dict[str, str]  # by path
    problems: list[Problem]
    embedded: int  # texts that this search had to embed


class _Facts(NamedTuple):
    """All that a search needs of the index, so that embedding does not hold its lock."""

    named: list[Hit]
    by_words: list[Hit]
    successors: dict[str, list[Hit]]  # by the key of the record that they supersede
    problems: list[Problem]
    candidates: list[tuple[str, ...]]  # a digest, then a Hit's fields
    unembedded: dict[str, str]  # by digest


def _facts(
    db: sqlite3.Connection, query: str, kinds: Sequence[str], depth: int, model: Model | None
) -> _Facts:
    named, by_words, candidates, unembedded = [], [], [], {}
    wanted = f"kind IN ({', '.join('?' * len(kinds))})"
    if ids.is_id(query):
        sql = f"SELECT {_COLUMNS} FROM entries WHERE instr(names, ?) AND {wanted} ORDER BY path"
        named = [Hit(*row) for row in db.execute(sql, [f" {ids.key(query)} ", *kinds])]
    if words := terms.of(query, terms.GRAMMAR) or terms.of(query):
        sql = (
            f"SELECT {_COLUMNS} FROM words CROSS JOIN entries ON n = words.rowid"
            f" WHERE words MATCH ? AND {wanted} ORDER BY rank, path LIMIT ?"
        )
        by_words = [Hit(*row) for row in db.execute(sql, [" OR ".join(words), *kinds, depth])]
    successors = defaultdict(list)
    sql = f"SELECT supersedes, {_COLUMNS} FROM entries WHERE supersedes NOTNULL"
    for key, *row in sorted(db.execute(sql)):
        successors[key].append(Hit(*row))
    if model:
        sql = f"SELECT digest, {_COLUMNS} FROM entries ORDER BY path"
        candidates = db.execute(sql).fetchall()
        sql = "SELECT words.title, body FROM entries JOIN words ON n = words.rowid WHERE path = ?"
        for digest, path, _, kind, *_ in candidates:
            if digest not in model.vectors and kind in kinds:
                unembedded[digest] = ". ".join(filter(None, db.execute(sql, [path]).fetchone()))
    problems = [Problem(*row) for row in db.execute("SELECT * FROM problems ORDER BY path")]
    return _Facts(named, by_words, dict(successors), problems, candidates, unembedded)


def fused(*rankings: list[Hit]) -> list[Hit]:
    """Reciprocal rank fusion. Of two equals, the one from the earlier ranking leads."""
    scores: dict[Hit, float] = defaultdict(float)
    for ranking in rankings:
        for place, hit in enumerate(ranking, 1):
            scores[hit] += 1 / (_DAMPING + place)
    return sorted(scores, key=lambda hit: -scores[hit])


def successors_first(hits: list[Hit], successors: dict[str, list[Hit]]) -> Iterator[Hit]:
    """`hits`, with a record's newest version, and any others that matched, ahead of it."""
    matched, seen = set(hits), set()
    for hit in hits:
        chain = [hit]
        for older in chain:  # It grows on the way.
            chain += (new for new in successors.get(ids.key(older.id), ()) if new not in chain)
        for version in reversed(chain):
            if version not in seen and (
                version in matched or ids.key(version.id) not in successors
            ):
                seen.add(version)
                yield version


def search(
    project: Project,
    query: str,
    *,
    limit: int = 10,
    kinds: Sequence[str] = entries.KINDS,
    model: Model | None = None,
    reading: Progress = iter,
    embedding: Progress = iter,
) -> Found:
    query, depth = prose.one_line(query), max(limit, _DEPTH)
    index = database.Index(project, "search", entries.places(project), reading)
    facts = index.ask(lambda db: _facts(db, query, kinds, depth, model))
    by_meaning = []
    if model:
        model.learn(facts.unembedded, {row[0] for row in facts.candidates}, embedding)
        rows = [row for row in facts.candidates if row[3] in kinds]
        if any(map(str.isalnum, query)):
            nearest = model.nearest(query, [row[0] for row in rows], depth)
            by_meaning = [Hit(*rows[place][1:]) for place in nearest]
    ranked = [*facts.named, *fused(facts.by_words, by_meaning)]
    hits = list(successors_first(ranked, facts.successors))[:limit]
    newer = {h.path: new[0].id for h in hits if (new := facts.successors.get(ids.key(h.id)))}
    return Found(hits, newer, facts.problems, len(facts.unembedded))
