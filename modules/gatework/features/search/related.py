"""The memories that bear on a text. Hooks call this, so it goes by words and loads no model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gatework.checks import Context
from gatework.config.model import Phase
from gatework.config.project import Project
from gatework.support import prose
from gatework.work import ids, records
from gatework.work.item import texts

if TYPE_CHECKING:
    import sqlite3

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
    from gatework.features.search import database, entries, terms

    words = terms.of(text, terms.GRAMMAR.union(_COMMONPLACE.split()))
    index = database.Index(project, "related", [entries.Place("memory", folder)])
    paths = index.ask(lambda db: _paths(db, words, limit))
    return [records.read(project, project.root / path) for path in paths]


def _gist(memory: records.Record) -> str:
    from gatework.support.markdown import Outline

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
