"""Answering a query, by words and by meaning, and finding the memories that bear on a text."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gatework.checks import Context
from gatework.config.model import Phase
from gatework.config.project import Project
from gatework.features.search import database, entries
from gatework.support import prose
from gatework.support.errors import Problem
from gatework.support.markdown import Outline
from gatework.support.stamps import Progress
from gatework.work import ids, records
from gatework.work.item import texts

if TYPE_CHECKING:
    import sqlite3

    from gatework.features.search.embeddings import Model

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
    if words := database.terms_of(query, database.GRAMMAR) or database.terms_of(query):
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


# The memories that bear on a text. Hooks call this, so it goes by words and loads no model.

# Any two pieces of work share these, and every memory has some as headings.
_COMMONPLACE = """
    add added adds change changed changes code cover covers done file findings fix fixed fixes get
    learned make makes need needed needs new none now pass passes run scope test tested tests
    update updated use used uses work works
"""
_FEW = 5  # A word that no more memories than this hold tells something, however few there are.
_SHARE_OF_BEST = 1 / 3


def _paths(db: sqlite3.Connection, words: list[str], limit: int) -> list[str]:
    (total,) = db.execute("SELECT count(*) FROM entries").fetchone()
    holders = "SELECT count(*) FROM words WHERE words MATCH ?"
    telling = [w for w in words if db.execute(holders, [w]).fetchone()[0] <= max(_FEW, total / 2)]
    if not telling:
        return []
    old = {key for (key,) in db.execute("SELECT supersedes FROM entries WHERE supersedes NOTNULL")}
    found = db.execute(
        "SELECT id, path, -rank FROM words JOIN entries ON n = words.rowid WHERE words MATCH ?"
        " ORDER BY rank, path LIMIT ?",
        [f"{{title body}}: ({' OR '.join(telling)})", limit + len(old)],
    )
    best = [(path, score) for name, path, score in found if ids.key(name) not in old][:limit]
    return [path for path, score in best if score >= best[0][1] * _SHARE_OF_BEST]


def memories(project: Project, text: str, limit: int = 3) -> list[records.Record]:
    """The current memories that share a telling word with `text`, the closest first."""
    folder = project.records / records.FOLDERS["memory"]
    if not folder.is_dir():
        return []
    words = database.terms_of(text, database.GRAMMAR.union(_COMMONPLACE.split()))
    index = database.Index(project, "related", [entries.Place("memory", folder)])
    paths = index.ask(lambda db: _paths(db, words, limit))
    return [records.read(project, project.root / path) for path in paths]


def _gist(memory: records.Record) -> str:
    outline = Outline(memory.body)
    lessons = [*outline.named("Learned"), *outline.named("Findings")]
    said = f"{prose.clip(memory.name, 80)}: {outline.visible(lessons[0] if lessons else None)}"
    return f"- {prose.clip(prose.one_line(f'{memory.id} {said}'), 240)}"


def related_memories(ctx: Context, phase: Phase) -> list[str]:
    """Guidance for a phase that has `memory: query`."""
    if phase.memory != "query":
        return []
    item = ctx.item
    about = texts(list(ctx.inputs.values())) if item.is_run else [item.title]
    about += (box.text for box in item.deliverables)
    found = memories(ctx.project, " ".join(about))
    if not found:
        return []
    return [f"Related memories, in {found[0].path.rpartition('/')[0]}/:", *map(_gist, found)]
