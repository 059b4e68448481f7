"""Creating an item, and changing its title, links and checklist."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gatework.checks import Mode
from gatework.checks.files import PLACEHOLDER
from gatework.config.project import Project
from gatework.engine import gates
from gatework.engine.moves import Event
from gatework.evidence import ledgers
from gatework.evidence.ledgers import ScopeChange
from gatework.git import history
from gatework.git.command import Git
from gatework.service import replanning, steps
from gatework.service.results import next_command
from gatework.support import clock, files, frontmatter
from gatework.support.errors import GateworkError, Refused
from gatework.support.markdown import Box
from gatework.support.sealed import Json
from gatework.teams import numbering
from gatework.work import (
    checklist,
    claims,
    drafts,
    elsewhere,
    ids,
    index,
    links,
    planning,
    sessions,
    store,
)
from gatework.work.drafts import Draft
from gatework.work.item import Item
from gatework.work.sessions import Caller

PLAN = "plans/PLAN.md"


class Edit(NamedTuple):
    title: str | None = None
    context: str | None = None
    deliverables: Sequence[str] = ()
    blocked_by: Sequence[str] = ()
    unblock: Sequence[str] = ()
    labels: Sequence[str] = ()
    unlabel: Sequence[str] = ()
    plan: replanning.FieldEdits = replanning.FieldEdits()


@contextlib.contextmanager
def _checklist_of(item: Item, caller: Caller) -> Iterator[Item]:
    """The item as it is under the lock, if the caller may change what it promises."""
    with item.project.lock():
        item = store.current(item)
        if item.is_closed:
            raise Refused("closed", f"{item.id} is closed.", f"gatework reopen {item.id}")
        elsewhere.require_merged(item.project, item.id)
        if caller.is_agent:
            claims.require_free(item, caller)
        yield item


def claim_by_ticking(before: Item, caller: Caller) -> None:
    """An agent that ticks a box has taken the item up, and work has begun."""
    ledgers.take_up(before, caller, begin=True)
    sessions.note_work(before.project, caller, before.id)
    if caller.is_agent and not before.is_run and before.session != caller.session:
        steps.take(before.reread(), Event("claim", caller))


class Ticked(NamedTuple):
    item: Item
    left: list[int]  # the numbers of the open deliverables
    next: str | None  # once none is open

    def to_json(self) -> Json:
        counts = {"done": self.item.ticked, "total": len(self.item.deliverables)}
        return {"id": self.item.id, "deliverables": counts, "open": self.left, "next": self.next}


def tick(item: Item, numbers: Sequence[int], caller: Caller) -> Ticked:
    with _checklist_of(item, caller) as item:
        checklist.tick(item, numbers)  # A wrong number must claim nothing.
        claim_by_ticking(item, caller)
        item = store.update(item, lambda current: checklist.tick(current, numbers))
        if not caller.is_agent:  # No agent at work meanwhile is to be credited with it.
            sessions.note_ticked_by_person(item.project, item.id)
    left = [n for n, box in enumerate(item.deliverables, 1) if not box.ticked]
    following = None if left else next_command(gates.context(item, caller, Mode.HOOK))
    return Ticked(item, left, following)


def untick(item: Item, numbers: Sequence[int], caller: Caller) -> Ticked:
    with _checklist_of(item, caller) as item:
        item = store.update(item, lambda current: checklist.tick(current, numbers, ticked=False))
    return Ticked(item, [n for n, box in enumerate(item.deliverables, 1) if not box.ticked], None)


def _note_changes(
    item: Item, changes: list[tuple[Box, Box | None]], reason: str, caller: Caller
) -> None:
    """Before the text changes, so that a kill between the two never looks like a silent drop.

    Each change is a deliverable and what it becomes. With None, it is taken out.
    """
    reason, ledger = drafts.required(reason, "reason"), ledgers.read(item)
    for was, now in changes:
        has_marks = any(box and box.typed != box.text for box in (was, now))
        change = ScopeChange(
            was=was.text,
            now=now.text if now else None,
            typed=[was.typed, now.typed if now else None] if has_marks else None,
            reason=reason,
            by=str(caller),
            at=clock.now(),
        )
        ledger.changes = [*ledger.changes, change]
    ledgers.save(item, ledger)


def reword(item: Item, number: int, text: str, reason: str, caller: Caller) -> Item:
    with _checklist_of(item, caller) as item:
        after = Item(item.project, item.folder, checklist.reword(item, number, text))
        was, now = (checklist.numbered(version, number) for version in (item, after))
        _note_changes(item, [(was, now)], reason, caller)
        return store.update(item, lambda current: checklist.reword(current, number, text))


def descope(
    item: Item, number: int, reason: str, caller: Caller, *, to_new: bool = False
) -> tuple[Item, Item | None]:
    """Take a deliverable out, with the boxes nested in it; return the item and any new one."""
    with _checklist_of(item, caller) as item:
        (start, end), spawned = checklist.numbered(item, number).item, None
        gone = [box for box in item.deliverables if start <= box.item[0] < end]
        context = f"Descoped from [[{item.id}]]: {drafts.required(reason, 'reason')}"
        if to_new:
            texts = [box.typed for box in gone]
            draft = drafts.Draft(texts[0] or item.title, texts, context, spawned_by=item.id)
            spawned = new(item.project, draft)
            reason += f" (moved to {spawned.id})"
        _note_changes(item, [(box, None) for box in gone], reason, caller)
        return store.update(item, lambda current: checklist.remove(current, number)), spawned


def _blockers(item: Item, edit: Edit, caller: Caller) -> list[str]:
    rows, listed = index.items(item.project), item.blocked_by
    known, remembered = index.by_key(rows), ledgers.read(item).blockers or ()
    for name in edit.unblock:
        if ids.key(name) not in map(ids.key, [*listed, *remembered]):
            message = f"{item.id} is not blocked by {name}."
            raise GateworkError("not-a-blocker", message, f"gatework show {item.id}")
        if caller.is_agent and (row := known.get(ids.key(name))) and not row.is_closed:
            message = f"Only a person may drop {row.id}, an open blocker."
            raise Refused("person-only", message, f"Finish {row.id} first, or ask the user.")
        listed = [other for other in listed if ids.key(other) != ids.key(name)]
    for name in edit.blocked_by:
        blocker = store.find(item.project, name, rows).id
        if ids.key(blocker) not in map(ids.key, listed):
            listed.append(blocker)
    added = [name for name in listed if name not in item.blocked_by]
    for loop in (
        links.dependency_cycles(links.blocker_graph(rows) | {item.id: added}) if added else ()
    ):
        if item.id in loop:
            message = f"{item.id} would wait for itself: {' → '.join(loop)}"
            raise GateworkError("dependency-cycle", message, "Leave one of these links out.")
    return listed


def _with_context(item: Item, words: str) -> str:
    """A paragraph more, straight under the heading, where nothing above it can swallow it."""
    drafts.required(words, "context")
    outline, found = item.outline, item.outline.named("Context")
    at = found[0].content if found else 0
    lead = "" if found else "## Context\n"
    if found and not outline.data[:at].endswith(b"\n"):
        lead = "\n"
    added = f"{lead}{drafts.context(words, outline)}\n\n".replace("\n", files.newline_of(item.text))
    return item.parts.head + outline.source(0, at) + added + outline.source(at, len(outline.data))


def _edited(item: Item, edit: Edit, caller: Caller) -> str:
    changes: dict[str, Any] = replanning.fields(item.project, edit.plan, item)
    if edit.title is not None:
        changes["title"] = drafts.required(edit.title, "title")
    if edit.blocked_by or edit.unblock:
        changes["blocked_by"] = _blockers(item, edit, caller)
    if edit.labels or edit.unlabel:
        labels = {label.casefold(): label for label in item.labels}
        for label in edit.labels:
            labels.setdefault(
                drafts.required(label, "label").casefold(), drafts.required(label, "label")
            )
        dropped = {label.strip().casefold() for label in edit.unlabel}
        changes["labels"] = [label for key, label in labels.items() if key not in dropped]
    if edit.plan.priority is not None and any(map(planning.priority_in_label, item.labels)):
        kept = changes.get("labels", item.labels)  # A label must not say otherwise.
        changes["labels"] = [label for label in kept if not planning.priority_in_label(label)]
    before = item
    if edit.context is not None:
        item = Item(item.project, item.folder, _with_context(item, edit.context))
    text = checklist.add(item, edit.deliverables)
    if not changes:
        return text
    after = Item(item.project, item.folder, frontmatter.change(text, changes, item.path))
    replanning.require_allowed(before, after, caller)
    if changes.get("parent") or edit.blocked_by:
        replanning.require_no_ring(index.items(item.project), index.summarise(after))
    return after.text


def _require_editable(item: Item, wanted: Edit) -> None:
    if wanted.deliverables and item.is_closed:
        raise Refused("closed", f"{item.id} is closed.", f"gatework reopen {item.id}")
    if not item.is_closed:
        elsewhere.require_merged(item.project, item.id)
    if item.is_run and wanted.plan != replanning.FieldEdits():
        raise GateworkError("is-run", f"{item.id} is a run, and is not planned.", "gatework list")


def edit_all(items: Sequence[Item], wanted: Edit, caller: Caller) -> list[Item]:
    """If the edit is refused for one of them, none is changed."""
    items = list({item.path: item for item in items}.values())
    if len(items) == 1:
        return [edit(items[0], wanted, caller)]
    if wanted.title is not None:
        raise GateworkError("usage", "A title is for one item.", "Give one ID.")
    with items[0].project.lock():
        for item in map(store.current, items):
            _require_editable(item, wanted)
            _edited(item, wanted, caller)
        return [edit(item, wanted, caller) for item in items]


def edit(item: Item, wanted: Edit, caller: Caller) -> Item:
    if wanted == Edit():
        raise GateworkError("usage", "Nothing to change was given.", "gatework edit --help")
    with item.project.lock():
        _require_editable(item, wanted)
        after = store.update(item, lambda current: _edited(current, wanted, caller))
        ledger = ledgers.read(after)
        if ledger.began and wanted.deliverables:  # These count from now on, like the first.
            old = [box.text for box in item.deliverables]
            added = [box.text for box in after.deliverables if box.text not in old]
            ledger.began.deliverables = [*ledger.began.deliverables, *added]
        if ledger.blockers is not None:
            freed = set(map(ids.key, wanted.unblock))
            kept = [name for name in ledger.blockers if ids.key(name) not in freed]
            ledger.blockers = list(dict.fromkeys([*kept, *after.blocked_by]))
        if ledger.assigned and wanted.plan.assignees:  # No longer `pause`'s to undo.
            ledger.assigned = []
        if ledger != ledgers.read(after):
            ledgers.save(after, ledger)
        return after


def new(
    project: Project,
    draft: Draft,
    plan: replanning.FieldEdits | None = None,
    *,
    quick: bool = False,
) -> Item:
    """Create an item. A small fix or a question needs no deliverable but its title."""
    if (quick or draft.type == "investigation") and not draft.deliverables:
        draft = draft._replace(deliverables=[draft.title])
    planned = replanning.fields(project, plan) if plan else {}
    if "parent" in planned and draft.blocked_by:
        blockers = tuple(store.find(project, name).id for name in draft.blocked_by)
        row = index.Row("", "", "The new item", "", blocked_by=blockers, parent=planned["parent"])
        replanning.require_no_ring(index.items(project), row)
    return numbering.create(project, draft._replace(fields=(draft.fields or {}) | planned))


def adopt_plan(item: Item, text: str, caller: Caller) -> None:
    """Make `text` the item's plan. One that was written before is kept beside it."""
    with _checklist_of(item, caller) as item:
        file = item.folder / PLAN
        earlier = files.read_text(file, item.project.relative(file)) if file.exists() else text
        if earlier != text and not PLACEHOLDER.search(earlier):
            count = len(list(file.parent.glob("PLAN-*.md"))) + 1
            files.write(file.with_stem(f"PLAN-{count}"), earlier)
        files.write(file, text)


def set_beginning(item: Item, ref: str, caller: Caller) -> None:
    """A person says where the work began."""
    if caller.is_agent:
        raise Refused("person-only", "Only a person may say where the work began.", "Ask the user.")
    moment = history.at_ref(Git(item.project.root), ref)
    with item.project.lock():
        ledger = ledgers.read(item)
        if (ledger.since and ledger.since.commit) != moment.commit:
            ledger.since = moment
            ledgers.save(item, ledger)
