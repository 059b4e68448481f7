"""New capabilities, decisions and entities, and new versions of them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from gatework.config.project import Project
from gatework.product import chains, review, stories
from gatework.product.chains import CAPABILITY, DECISION, ENTITY, FUNCTIONAL, SUBTYPES, Chains
from gatework.product.stories import Story
from gatework.support import files, frontmatter, prose
from gatework.support.errors import GateworkError, Refused, did_you_mean
from gatework.work import journal, numbering, records
from gatework.work.create import required
from gatework.work.records import Record

BY_HAND = "manual"
_PREFIXES = {DECISION: "DEC", ENTITY: "ENT"}


class Draft(NamedTuple):
    """In a new version, whatever is left empty stays as it was."""

    kind: str
    name: str
    description: str = ""
    subtype: str = ""
    rationale: str = ""
    serves: Sequence[str] = ()
    entities: Sequence[str] = ()
    supersedes: str = ""


class Writing:
    """Records that are to be written together. Hold the lock until `files` are."""

    def __init__(self, project: Project, run: str | None = None) -> None:
        self.project, self.run = project, run
        self.chains = chains.load(project)  # with the new records
        self.files: dict[str, str | None] = {}
        self.written: list[Record] = []

    def inherited(self, draft: Draft) -> Draft:
        """A new version, filled in from the latest one."""
        old = self.chains.find(self.chains.latest(draft.supersedes), draft.kind)
        return draft._replace(
            description=draft.description or old.description,
            subtype=chains.subtype(old)
            if old.kind == CAPABILITY
            else draft.subtype or chains.subtype(old),
            rationale=draft.rationale or old.rationale,
            serves=draft.serves or chains.linked(old, "serves"),
            entities=draft.entities or chains.linked(old, "entities"),
            supersedes=old.id,
        )

    def _text(self, name: str, draft: Draft, source: str) -> str:
        fields = {
            "subtype": prose.one_line(draft.subtype),
            "source": source,
            "run": self.run,
            "supersedes": draft.supersedes,
            "serves": list(dict.fromkeys(map(self.chains.spelled, draft.serves))),
            "entities": list(dict.fromkeys(map(self.chains.spelled, draft.entities))),
        }
        body = prose.paragraphs(draft.description)
        if draft.rationale.strip():
            body += f"\n\n{records.RATIONALE}\n{prose.paragraphs(draft.rationale)}"
        given = {key: value for key, value in fields.items() if value}
        text = records.render(name, draft.kind, required(draft.name, "name"), given, body)
        if len(text.encode()) > files.MAX_BYTES:
            message = "The record would pass the limit of 1 MiB."
            raise GateworkError("too-large", message, "Shorten it.")
        return text

    def add(self, draft: Draft, source: str) -> Record:
        """`source` is the stage that it comes from."""
        if draft.supersedes:
            draft = self.inherited(draft)
            name = records.next_version(draft.supersedes)
        else:
            if draft.kind == CAPABILITY:
                draft = draft._replace(subtype=draft.subtype or FUNCTIONAL)
            prefix = _PREFIXES.get(draft.kind) or SUBTYPES[draft.subtype]
            self._text(f"{prefix}-000", draft, source)  # Bad input must not use up an ID.
            (name,) = numbering.allocate(self.project, prefix)
        path, text = (
            records.path_of(self.project, draft.kind, name),
            self._text(name, draft, source),
        )
        if os.path.lexists(self.project.root / path):
            raise GateworkError("exists", f"{path} is in the way.", "gatework audit")
        meta, parts = frontmatter.read(text, path)
        self.files[path] = text
        self.written.append(Record(name, draft.kind, meta["name"], path, meta, parts.body))
        self.chains = Chains([*self.chains.records, self.written[-1]])
        return self.written[-1]


def _require_current(known: Chains, name: str, kind: str | None) -> Record:
    record = known.find(name, kind)
    if known.is_superseded(name):
        latest = known.latest(name)
        raise Refused("superseded", f"{record.id} is superseded by {latest}.", f"Name {latest}.")
    return record


def _checked(known: Chains, draft: Draft) -> Draft:
    if draft.supersedes:
        draft = draft._replace(kind=_require_current(known, draft.supersedes, None).kind)
    if draft.kind != DECISION and (draft.serves or draft.entities):
        message = "Only a decision serves capabilities and refers to entities."
        raise GateworkError("bad-record", message, "Leave out --serves and --entity.")
    if draft.kind == DECISION and not (draft.serves or draft.supersedes):
        message = "A decision must serve a capability."
        raise GateworkError("bad-record", message, "Name one with --serves.")
    for key, kind in chains.LINKS.items():
        for name in getattr(draft, key):
            _require_current(known, name, kind)
    if draft.kind == CAPABILITY and draft.subtype:
        draft = draft._replace(subtype=draft.subtype.strip().lower().replace("-", "_"))
        if draft.subtype not in SUBTYPES:
            message = (
                f"Unknown subtype '{draft.subtype[:80]}'{did_you_mean(draft.subtype, SUBTYPES)}"
            )
            raise GateworkError("bad-record", message, f"Give one of: {', '.join(SUBTYPES)}.")
    return draft


def by_hand(project: Project, draft: Draft) -> tuple[Record, list[Story]]:
    """Write one record. Return it, and the stories that it affects, which are now labelled."""
    with project.lock():
        writing = Writing(project)
        record = writing.add(_checked(writing.chains, draft), BY_HAND)
        found = stories.load(project) if draft.supersedes else []
        labelled = stories.saved(project, review.marked(writing.chains, found))
        journal.commit(project, journal.Batch(writing.files | labelled, {}, {}))
    return record, review.affected_by(writing.chains, [record], found)
