"""The word index: an SQLite cache, brought up to date with the files each time it is opened.

Beside it, a checksummed manifest holds the stamps of the indexed files and the signature of the
database itself. So a database that anything else has touched is thrown away, unread.
"""

import contextlib
import re
import sqlite3
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from gatework.config.project import Project
from gatework.features.search import entries
from gatework.features.search.entries import Place
from gatework.support import cache, layout, locks, prose, stamps
from gatework.support.errors import BadFile, GateworkError
from gatework.support.hashing import fingerprint
from gatework.support.stamps import Progress
from gatework.work import ids

MOST_TERMS = 64
_GRAMMAR = """
    a about after all also an and any are as at be been before but by can could did do does each
    for from had has have how i if in into is it its may more must my no not of on one only or
    other our s should so some t than that the their them then there these they this those to up
    us was we were what when where which who why will with would you your
"""
GRAMMAR = frozenset(_GRAMMAR.split())
# Chinese and Japanese put no space between words, so each character is indexed as one.
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]"
_PADDING = re.compile(r"-(?<=[A-Za-z]-)0+(?=[0-9])")  # DEC-002 is DEC-2.


def indexed_text(text: str) -> str:
    """`text` as the index holds it."""
    if not text.isascii():
        text = re.sub(_UNSPACED, r" \g<0> ", unicodedata.normalize("NFKC", text))
    return _PADDING.sub("-", text)


def _words(text: str) -> list[str]:
    found = []
    text = _PADDING.sub("-", unicodedata.normalize("NFKC", prose.one_line(text)))
    for chunk in text.lower().split():
        if ids.is_link(name := chunk.strip("\"'`[]().,:;?!")):
            found.append(name)
        else:
            found += re.findall(r"[^\0-/:-`{-\x7f]+", chunk)  # Split at ASCII's symbols.
    return found


def terms_of(text: str, without: frozenset[str] = frozenset()) -> list[str]:
    """The first words of `text`, each once and in quotes. An ID stays one term."""
    words = dict.fromkeys(word for word in _words(text) if word not in without)
    return [f'"{indexed_text(word)}"' for word in list(words)[:MOST_TERMS]]


T = TypeVar("T")
Manifest = dict[str, stamps.Stamps]  # by folder
_UNTRUSTED = (0, 0)  # No file has this stamp, so it is read again.
_SCHEMA = """
    CREATE TABLE entries (n INTEGER PRIMARY KEY, path TEXT UNIQUE, kind TEXT, id TEXT, title TEXT,
                          status TEXT, names TEXT, supersedes TEXT, digest TEXT);
    CREATE INDEX successors ON entries (supersedes) WHERE supersedes IS NOT NULL;
    CREATE TABLE problems (path TEXT PRIMARY KEY, line INTEGER, message TEXT);
    CREATE VIRTUAL TABLE words USING fts5 (
        title, body, links, tokenize = 'porter unicode61 remove_diacritics 2');
    INSERT INTO words (words, rank) VALUES ('rank', 'bm25(4, 1, 1)');
"""


def _forget(db: sqlite3.Connection, path: str) -> None:
    db.execute("DELETE FROM words WHERE rowid = (SELECT n FROM entries WHERE path = ?)", [path])
    db.execute("DELETE FROM entries WHERE path = ?", [path])
    db.execute("DELETE FROM problems WHERE path = ?", [path])


def _add(db: sqlite3.Connection, project: Project, kind: str, path: str) -> None:
    label = prose.printable(path)  # A file's name need not be text.
    try:
        entry = entries.read(project, kind, path)
    except BadFile as error:
        said = [label, error.problem.line, error.problem.message]
        db.execute("INSERT OR REPLACE INTO problems VALUES (?, ?, ?)", said)
        return
    if entry.faults:
        said = [label, 1, prose.printable(prose.some(entry.faults, 3))]
        db.execute("INSERT OR REPLACE INTO problems VALUES (?, ?, ?)", said)
    digest = fingerprint([entry.title, entry.body])
    row = [label, kind, entry.id, entry.title, entry.status, entry.names, entry.supersedes, digest]
    added = db.execute("INSERT OR REPLACE INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    words = map(indexed_text, [entry.title, entry.body, f"{entry.id} {entry.links}"])
    db.execute(
        "INSERT INTO words (rowid, title, body, links) VALUES (?, ?, ?, ?)",
        [added.lastrowid, *words],
    )


class Index:
    def __init__(self, project: Project, name: str, places: list[Place], progress: Progress = iter):
        self.project, self.name, self.places, self.progress = project, name, places, progress

    def ask(self, question: Callable[[sqlite3.Connection], T]) -> T:
        """The answer from a current index. If the cache fails, one is built in memory."""
        with contextlib.suppress(OSError, sqlite3.Error, GateworkError):
            file = self.project.state_path("cache", f"{self.name}.sqlite")
            with locks.locked(file.with_suffix(".lock"), timeout=2):
                return self._from_file(file, question)
        with contextlib.closing(sqlite3.connect(":memory:")) as db:
            self._refresh(db, {})
            return question(db)

    def _from_file(self, file: Path, question: Callable[[sqlite3.Connection], T]) -> T:
        root, scope = str(self.project.root), str(self.project.work)
        saved, known = cache.load(root, self.name), {}
        if isinstance(saved, tuple) and saved[:2] == (scope, layout.signature(str(file))):
            known = saved[2]
        else:
            file.unlink(missing_ok=True)
        try:
            with contextlib.closing(sqlite3.connect(file)) as db:
                db.execute("PRAGMA journal_mode = OFF")  # A half-written file is thrown away.
                if (kept := self._refresh(db, known)) is not None:
                    cache.save(root, self.name, (scope, layout.signature(str(file)), kept))
                return question(db)
        except sqlite3.Error:
            file.unlink(missing_ok=True)
            raise

    def _refresh(self, db: sqlite3.Connection, known: Manifest) -> Manifest | None:
        """Index what changed since `known`. Returns the new manifest, if anything did."""
        clock, stale = stamps.Clock(), {}
        project = self.project
        found = {project.relative(p.folder): entries.stamps_of(project, p) for p in self.places}
        if found == known:
            return None
        if not known:
            db.executescript(_SCHEMA)
        with db:
            for place, (folder, now) in zip(self.places, found.items(), strict=True):
                before = known.get(folder, {})
                for name, _ in before.items() - now.items():
                    _forget(db, prose.printable(f"{folder}/{name}"))
                for name, stamp in now.items() - before.items():
                    stale[f"{folder}/{name}"] = place.kind
                    now[name] = stamp if clock.trusts(stamp) else _UNTRUSTED
            for path in self.progress(sorted(stale)):
                _add(db, self.project, stale[path], path)
        return found
