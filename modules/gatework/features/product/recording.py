"""New capabilities, decisions and entities, and new versions of them."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gatework.config.project import Project
from gatework.features.product import chains, review, stories
from gatework.features.product.chains import (
    CAPABILITY,
    DECISION,
    ENTITY,
    FUNCTIONAL,
    SUBTYPES,
    Chains,
)
from gatework.features.product.stories import Story
from gatework.support import files, frontmatter, prose, typed_text
from gatework.support.errors import GateworkError, Refused, did_you_mean
from gatework.teams import numbering
from gatework.work import journal, records
from gatework.work.drafts import required
from gatework.work.records import Record

BY_HAND = "manual"
_PREFIXES = {DECISION: "DEC", ENTITY: "ENT"}


class RecordDraft(NamedTuple):
    """In a new version, whatever is left empty stays as it was."""

    kind: str
    name: str
    description: str = ""
    subtype: str = ""
    rationale: str = ""
    serves: Sequence[str] = ()
    entities: Sequence[str] = ()
    supersedes: str = ""
    mitigates: Sequence[str] = ()  # names of risks
    withdrawn: bool = False  # this version takes a capability out of the product

    @property
    def prefix(self) -> str:
        return _PREFIXES.get(self.kind) or SUBTYPES[self.subtype]


def withdrawal(name: str, title: str, reason: str) -> RecordDraft:
    """The version that takes the capability with this ID out of the product."""
    rationale = f"Withdrawn. {reason}".strip()
    return RecordDraft(CAPABILITY, title, rationale=rationale, supersedes=name, withdrawn=True)


class Writing:
    """Records that are to be written together. Hold the lock until `files` are."""

    def __init__(self, project: Project, run: str | None = None) -> None:
        self.project, self.run = project, run
        self.chains = chains.load(project)  # with the new records
        self.files: dict[str, str] = {}
        self.written: list[Record] = []

    def _inherited(self, draft: RecordDraft) -> RecordDraft:
        """A new version, filled in from the latest one."""
        old = self.chains.find(self.chains.latest(draft.supersedes), draft.kind)
        rationale = "" if records.is_withdrawal(old) else old.rationale
        served = [
            name for name in chains.linked(old, "serves") if not self.chains.is_withdrawn(name)
        ]
        return draft._replace(
            description=draft.description or old.description,
            subtype=draft.subtype or chains.subtype(old),
            rationale=draft.rationale or rationale,
            serves=draft.serves or served or chains.linked(old, "serves"),
            entities=draft.entities or chains.linked(old, "entities"),
            mitigates=draft.mitigates or chains.linked(old, "mitigates"),
            supersedes=old.id,
        )

    def _text(self, name: str, draft: RecordDraft, source: str) -> str:
        fields = {
            "subtype": prose.one_line(draft.subtype),
            "source": source,
            "run": self.run,
            "supersedes": draft.supersedes,
            "serves": list(dict.fromkeys(map(self.chains.spelled, draft.serves))),
            "entities": list(dict.fromkeys(map(self.chains.spelled, draft.entities))),
            "mitigates": list(dict.fromkeys(map(prose.one_line, draft.mitigates))),
            "status": records.WITHDRAWN if draft.withdrawn else "",
        }
        body = typed_text.as_section(draft.description)
        if draft.rationale.strip():
            body += f"\n\n{records.RATIONALE}\n{typed_text.as_section(draft.rationale)}"
        given = {key: value for key, value in fields.items() if value}
        text = records.render(name, draft.kind, required(draft.name, "name"), given, body)
        if len(text.encode()) > files.MAX_BYTES:
            message = "The record would pass the limit of 1 MiB."
            raise GateworkError("too-large", message, "Shorten it.")
        return text

    def _record(self, name: str, draft: RecordDraft, source: str) -> Record:
        path = records.path_of(self.project, draft.kind, name)
        if path in self.files or os.path.lexists(self.project.root / path):
            raise GateworkError("exists", f"{path} is in the way.", "gatework audit")
        text = self.files[path] = self._text(name, draft, source)
        meta, parts = frontmatter.read(text, path)
        return Record(name, draft.kind, meta["name"], path, meta, parts.body)

    def add(self, drafts: Sequence[RecordDraft], source: str) -> list[Record]:
        """`source` is the stage that they come from."""
        drafts = [self._inherited(draft) if draft.supersedes else draft for draft in drafts]
        for draft in drafts:
            self._text("ID-000", draft, source)  # Bad input must not use up an ID.
        wanted = Counter(draft.prefix for draft in drafts if not draft.supersedes)
        fresh = {p: iter(numbering.allocate(self.project, p, n)) for p, n in wanted.items()}
        names = (
            records.next_version(d.supersedes) if d.supersedes else next(fresh[d.prefix])
            for d in drafts
        )
        new = [self._record(name, d, source) for name, d in zip(names, drafts, strict=True)]
        self.written += new
        self.chains = Chains([*self.chains.records, *new])
        return new

    def with_labels(self) -> tuple[dict[str, str | None], list[Story]]:
        """The records' files with those of the stories that now need review, and these stories."""
        supersedes = any(chains.linked(record, "supersedes") for record in self.written)
        found = stories.load(self.project) if supersedes else []
        labelled = stories.saved(self.project, review.marked(self.chains, found))
        return {**self.files, **labelled}, review.affected_by(self.chains, self.written, found)


def _require_in_product(known: Chains, name: str) -> None:
    if known.is_withdrawn(name):
        fix = f"To bring it back: gatework record supersede {known.latest(name)} --name NAME"
        raise Refused("withdrawn", f"{known.spelled(name)} is withdrawn.", fix)


def _require_current(known: Chains, name: str, kind: str | None) -> Record:
    record = known.find(name, kind)
    if known.is_superseded(name):
        latest = known.latest(name)
        raise Refused("superseded", f"{record.id} is superseded by {latest}.", f"Name {latest}.")
    return record


def _checked(known: Chains, draft: RecordDraft) -> RecordDraft:
    if draft.withdrawn:
        _require_in_product(known, draft.supersedes)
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
            _require_in_product(known, name)
            _require_current(known, name, kind)
    if draft.kind == CAPABILITY and not draft.supersedes:
        spelled = draft.subtype.strip().lower().replace("-", "_")
        draft = draft._replace(subtype=spelled or FUNCTIONAL)
        if draft.subtype not in SUBTYPES:
            message = (
                f"Unknown subtype '{draft.subtype[:80]}'{did_you_mean(draft.subtype, SUBTYPES)}"
            )
            raise GateworkError("bad-record", message, f"Give one of: {', '.join(SUBTYPES)}.")
    return draft


def by_hand(project: Project, draft: RecordDraft) -> tuple[Record, list[Story]]:
    """Write one record. Return it, and the stories that it affects, which are now labelled."""
    with project.lock():
        writing = Writing(project)
        (record,) = writing.add([_checked(writing.chains, draft)], BY_HAND)
        texts, affected = writing.with_labels()
        journal.commit(project, journal.Batch(texts, {}, {}))
    return record, affected
