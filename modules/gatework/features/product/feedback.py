"""Feedback: an ordinary item, labelled `feedback:ID`, that the next architect run receives."""

from __future__ import annotations

from gatework.config.project import Project
from gatework.features.product import chains, stories
from gatework.support import prose
from gatework.support.sealed import Json
from gatework.teams import numbering
from gatework.work import drafts, store, withdrawn
from gatework.work.index import Row
from gatework.work.item import Item

VERB = "feedback"


def subjects(row: Row) -> list[str]:
    """What an item is feedback on."""
    return [x.partition(":")[2].strip() for x in row.labels if withdrawn.split_label(x)[0] == VERB]


def unsettled(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not row.is_closed and subjects(row)]


def to_json(project: Project, row: Row) -> Json:
    outline = store.load(project, row).outline
    text = "".join(outline.source(s.content, s.end) for s in outline.named("Context")).strip()
    return {"id": row.id, "about": subjects(row)[0], "title": row.title, "text": text or row.title}


def file(project: Project, about: str, text: str) -> Item:
    """File feedback on a story or a record."""
    known = chains.load(project)
    is_record = known.get(about) or about.strip().upper().startswith(("CAP-", "DEC-", "ENT-"))
    name = known.find(about).id if is_record else stories.find(project, about).id
    return numbering.create(project, draft(name, text))


def draft(about: str, text: str, background: str = "") -> drafts.Draft:
    """`text` is the person's own words, and the title is made of those alone."""
    return drafts.Draft(
        f"Feedback on {about}: {prose.clip(drafts.required(text, 'feedback'), 80)}",
        [f"The feedback on {about} is answered"],
        f"{text}\n\n{background}".strip(),
        labels=[f"{VERB}:{about}"],
    )
