"""Records as a whole: which one supersedes which, and what each refers to."""

from collections.abc import Iterable, Sequence

from gatework.config.project import Project
from gatework.support.errors import GateworkError, Problem, did_you_mean
from gatework.support.sealed import Json
from gatework.work import ids, records
from gatework.work.item import texts
from gatework.work.records import WITHDRAWN, Record, Versions, is_withdrawal

CAPABILITY, DECISION, ENTITY = KINDS = (records.CAPABILITY, "decision", "entity")
FUNCTIONAL = "functional"
# A capability's subtypes, with the prefix of their IDs.
SUBTYPES = {FUNCTIONAL: "CAP-F", "non_functional": "CAP-NF", "operational": "CAP-OP"}
# A decision's links, with the kind of record that each leads to.
LINKS = {"serves": CAPABILITY, "entities": ENTITY}


def linked(record: Record, key: str) -> list[str]:
    return texts(record.meta.get(key))


def subtype(record: Record) -> str:
    return next(iter(linked(record, "subtype")), FUNCTIONAL if record.kind == CAPABILITY else "")


class Chains(Versions):
    def __init__(self, found: Iterable[Record], problems: Sequence[Problem] = ()) -> None:
        super().__init__(found)
        self.problems = problems

    def find(self, name: str, kind: str | None = None) -> Record:
        if found := self.get(name, kind):
            return found
        known = (record.id for record in self.current(kind))
        message = f"No {kind or 'record'} has the ID {name[:80]}{did_you_mean(name, known) or '.'}"
        raise GateworkError("not-found", message, "gatework record list", self.problems)

    def is_superseded(self, name: str) -> bool:
        return ids.key(name) in self.successors

    def is_withdrawn(self, name: str) -> bool:
        """Of any version of a capability, and of a decision that serves only withdrawn ones."""
        if not self.withdrawn:
            return False
        newest = self.get(self.latest(name))
        served = linked(newest, "serves") if newest else []
        return all(ids.key(one) in self.withdrawn for one in served or [name])

    def state(self, name: str) -> str:
        if self.is_withdrawn(name):
            return WITHDRAWN
        return "superseded" if self.is_superseded(name) else "current"

    def caution(self, name: str) -> str | None:
        """What follows "which" in a warning about a record that is not current."""
        if self.is_withdrawn(name):
            return "is withdrawn"
        return f"{self.latest(name)} supersedes" if self.is_superseded(name) else None

    def current(self, kind: str | None = None) -> list[Record]:
        return [r for r in self.records if kind in (None, r.kind) and self.state(r.id) == "current"]

    def withdrawals(self) -> list[Record]:
        """The newest version of each capability that is withdrawn."""
        return [r for r in self.records if is_withdrawal(r) and not self.is_superseded(r.id)]

    def chain(self, record: Record) -> list[str]:
        """Every version's ID, oldest first."""
        names = [self.latest(record.id)]
        while (found := self.get(names[-1])) and (older := linked(found, "supersedes")):
            if self.spelled(older[0]) in names:
                break
            names.append(self.spelled(older[0]))
        return names[::-1]

    def brief(self, record: Record) -> Json:
        """What a reader needs of a record, without its empty fields."""
        values = {
            "id": record.id,
            "name": record.name,
            "subtype": subtype(record),
            "description": record.description,
            "rationale": record.rationale,
            **{key: linked(record, key) for key in LINKS},
            "mitigates": linked(record, "mitigates"),
            "supersedes": next(iter(linked(record, "supersedes")), None),
            "withdrawn": self.is_withdrawn(record.id),
        }
        return {key: value for key, value in values.items() if value}


def load(project: Project, kinds: Iterable[str] = KINDS) -> Chains:
    return Chains(*records.scan(project, kinds))
