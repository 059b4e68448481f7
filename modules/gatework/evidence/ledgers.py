"""`evidence/work.json`: what the gates need to remember about an item."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gatework.config.project import Project
from gatework.evidence import gate_config
from gatework.git import change, history, tree
from gatework.git.command import Git
from gatework.support import files, sealed
from gatework.support.fields import Fields, Moment
from gatework.support.sealed import Json
from gatework.work import claims, index, sessions, store
from gatework.work.item import COMPLETE, EVIDENCE, LEDGER, Item, part_name
from gatework.work.sessions import Caller


class OthersWork(Fields, names="items"):
    """The uncommitted files that were other items' when this one began."""

    names: Sequence[str]
    files: Mapping[str, str | None]


class Began(Moment):
    deliverables: Sequence[str]
    early: bool = False  # no phase has said yet that work has begun
    nested: Mapping[str, str | None] = {}  # the commit of each repository inside the project
    others: OthersWork | None = None


class GateConfig(Moment):
    files: Mapping[str, str]  # the fingerprint of each
    own_files: bool  # always true: no shipped file is among them


class ScopeChange(Fields, was="from", now="to"):
    """A `reword`, or with no `now` a `descope`."""

    was: str
    now: str | None = None
    typed: Sequence[str | None] | None = None  # both with their marks, where they have any
    reason: str
    by: str
    at: str

    def __str__(self) -> str:
        was, now = self.typed or (self.was, self.now)
        what = f'descoped "{was}"' if self.now is None else f'reworded "{was}" to "{now}"'
        return f"{what} ({self.by}): {self.reason}"


class Ledger(Fields):
    agent: bool = False  # whether one has worked on it
    started: Moment | None = None  # when it was first started
    began: Began | None = None  # when work began
    since: Moment | None = None  # where a person said that the work began
    blockers: Sequence[str] | None = None  # since an agent took it up
    config: GateConfig | None = None  # when an agent took it up
    visited: Sequence[Sequence[str]] = ()  # each cycle and phase that it was in, the latest last
    chosen: str | None = None  # the cycle that a person named, in place of the routes
    changes: Sequence[ScopeChange] = ()
    assigned: Sequence[str] = ()  # whom `start` made an assignee
    observed: bool = False  # an agent said that it has no observations
    damaged: bool = False  # it was edited, so a person must sign off

    @property
    def beginning(self) -> Moment | None:
        """Where the item's change starts."""
        return self.since or self.began or self.started

    @property
    def scope_changes(self) -> list[str]:
        return list(map(str, self.changes))


def in_short(ledger: Ledger, record: Json) -> Json:
    """The ledger's keys in that closing record."""
    short = ledger.copied()
    del short.changes
    if record["status"] == COMPLETE:  # The record has the content of each file that was changed.
        del short.config
    if began := short.began:
        del short.started
        if began.deliverables == record.get("deliverables", []):
            del began.deliverables
    kept = sealed.without_empty(short.stored() | {"version": None})
    return {"scope_changes": ledger.stored().get("changes"), part_name(LEDGER): kept}


def _from_record(record: Json) -> Ledger:
    stored = record.get(part_name(LEDGER), {}) | {"changes": record.get("scope_changes")}
    if "began" in stored:
        stored["began"] = {"deliverables": record.get("deliverables", [])} | stored["began"]
    return Ledger.load(sealed.without_empty(stored))


def read(item: Item) -> Ledger:
    """An empty ledger where there is none."""
    if not (item.folder / LEDGER).exists() and item.closing_record:
        return _from_record(item.closing_record)
    found = item.read_evidence(LEDGER)
    if found is None and item.was_started:
        return Ledger(agent=True, damaged=True)
    return Ledger.load(found or {})


def save(item: Item, ledger: Ledger) -> None:
    """Hold the project's lock from `read` to here."""
    files.write(item.folder / LEDGER, sealed.render(ledger.stored()))


def now_in_git(item: Item) -> Moment:
    return history.now(Git(item.project.root))


def _work_of_other_items(item: Item, code: tree.Tree, uncommitted: list[str]) -> OthersWork | None:
    """If another item was begun here and is still open, the uncommitted files are its work."""
    rows = (r for r in index.items(item.project) if r.path != item.path and not r.is_closed)
    started = (store.load(item.project, row) for row in rows if row.phase or row.session)
    if names := [other.id for other in started if read(other).began]:
        return OthersWork(names=names, files={path: code.files.get(path) for path in uncommitted})
    return None


def _beginning(item: Item, start: Moment) -> Began:
    promised = [box.text for box in item.deliverables]
    began = Began(at=start.at, commit=start.commit, deliverables=promised)
    if found := change.since(item.project, None):
        code = tree.read(item.project)
        if heads := {path: Git(item.project.root / path).head() for path in code.nested}:
            began.nested = heads
        if found.own:
            began.others = _work_of_other_items(item, code, found.own)
    return began


def begin_work(item: Item, ledger: Ledger) -> None:
    """Fix the deliverables: on a first tick, or where a node says so."""
    if (began := ledger.began) is None:
        ledger.began = _beginning(item, now_in_git(item))
    elif began.early:
        del began.early
        known = {*began.deliverables, *(one.now for one in ledger.changes)}
        added = [box.text for box in item.deliverables if box.text not in known]
        began.deliverables = [*began.deliverables, *added]


def _first_point(item: Item, ledger: Ledger, session: Moment | None, *, starting: bool) -> Moment:
    """The earlier of the item's start and the session's first change."""
    git = Git(item.project.root)
    start = ledger.began or ledger.started
    start = start or (history.now(git) if starting else history.branch_start(git, session))
    return history.earlier(git, start, session) if session else start


def add_agent(item: Item, ledger: Ledger, caller: Caller, *, starting: bool = False) -> None:
    """An agent has taken the item: what it has done so far is part of the work."""
    session = sessions.state_of(item.project, caller.session or "")
    ledger.agent = True
    ledger.blockers = list(dict.fromkeys([*(ledger.blockers or ()), *item.blocked_by]))
    if ledger.began is None or session.began:
        start = _first_point(item, ledger, session.began, starting=starting)
        if ledger.began is None:
            ledger.began = _beginning(item, start)
            ledger.began.early = True
        ledger.began.at, ledger.began.commit = start.at, start.commit
    if ledger.config is None:
        before = {**gate_config.fingerprints(item.project), **session.config_before}
        known = {path: value for path, value in before.items() if value is not None}
        then = session.began or now_in_git(item)
        ledger.config = GateConfig(at=then.at, commit=then.commit, files=known, own_files=True)


def take_up(item: Item, caller: Caller, *, begin: bool) -> None:
    """An agent is about to move or tick the item: note that, even if the step is then refused.

    `item` may hold the text from before an edit: its deliverables are then the ones that count.
    """
    if caller.session is None or item.is_run or item.is_closed:
        return
    with item.project.lock():
        if not item.file.exists():
            raise files.Changed(item.file)
        claims.require_free(item, caller)
        ledger = read(item)
        before = ledger.copied()
        add_agent(item, ledger, caller)
        if begin:
            begin_work(item, ledger)
        if ledger != before:
            save(item, ledger)
    claims.remember(item, caller.session)


def dropped(item: Item, ledger: Ledger) -> list[str]:
    """Deliverables that were there when work began, and went without `descope` or `reword`."""
    present = Counter(text for box in item.deliverables for text in item.outline.readings(box))
    changes, missing = list(ledger.changes), []
    for text in ledger.began.deliverables if ledger.began else ():
        names: list[str | None] = [text]
        for one in list(changes):
            if one.was == names[-1]:
                names.append(one.now)
                changes.remove(one)
        if found := next((name for name in reversed(names) if name and present[name]), None):
            present[found] -= names[-1] is not None
        elif names[-1] is not None:
            missing.append(names[-1])
    return missing


def position(item: Item, ledger: Ledger) -> tuple[str, str] | None:
    """The cycle and phase that count. A history that was edited to skip ahead gains nothing."""
    written = [item.entry.get("cycle"), item.entry.get("phase")]
    visited = ledger.visited
    cycle, phase = visited[-1] if visited and written not in visited else written
    return (cycle, phase) if cycle and phase and not item.is_closed else None


def follow_gate_config(
    project: Project, before: Mapping[str, str], after: Mapping[str, str]
) -> None:
    """Have each open item take this change of fingerprints as made before its work began."""
    changed = {path for path, _ in before.items() ^ after.items()}
    if not changed or not any(project.active.glob(f"*/{LEDGER}")):
        return
    with project.lock():
        for row in (row for row in index.items(project) if not (row.is_closed or row.is_broken)):
            ledger = read(item := store.load(project, row))
            if config := ledger.config:
                followed = {p for p in changed if config.files.get(p) == before.get(p)}
                kept = {p: value for p, value in config.files.items() if p not in followed}
                config.files = kept | {path: after[path] for path in followed & after.keys()}
                save(item, ledger)


def signs_of_tampering(item: Item) -> Iterator[tuple[str, str]]:
    """Each as an audit code and a message. Only an item that gatework started can show any."""
    if not item.was_started:
        return
    if item.status != item.written_status:
        yield (
            "closed-without-evidence",
            f"says '{item.written_status}', but no closing record does; it counts as {item.status}",
        )
    elif item.is_archived and not item.is_closed:
        yield "moved-by-hand", "is in the archive, but was never closed"
    written = (item.entry.get("cycle"), item.entry.get("phase"))
    if all(written) and (true := position(item, read(item))) and true != written:
        yield "history-edited", f"says phase {written[1]}, but gatework left it in {true[1]}"
    for path in broken_seals(item.folder):
        name = path.relative_to(item.folder).as_posix()
        yield "evidence-edited", f"has a {name} that is not as gatework wrote it, and is ignored"


def broken_seals(folder: Path) -> list[Path]:
    """The files in an item's evidence that gatework did not write as they stand."""
    return [
        path for path in sorted((folder / EVIDENCE).rglob("*.json")) if sealed.read(path) is None
    ]
