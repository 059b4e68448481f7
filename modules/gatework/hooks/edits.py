"""Changes to an item's title, links and checklist, for every door."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gatework.support import clock, files, frontmatter, prose
from gatework.support.errors import GateworkError, Refused
from gatework.work import checklist, claims, create, ids, index, ledger, links, store
from gatework.work.evidence import Json
from gatework.work.item import Item
from gatework.work.sessions import Caller


class Edit(NamedTuple):
    title: str | None = None
    context: str | None = None
    deliverables: Sequence[str] = ()
    blocked_by: Sequence[str] = ()
    unblock: Sequence[str] = ()
    labels: Sequence[str] = ()
    unlabel: Sequence[str] = ()


@contextlib.contextmanager
def _checklist_of(item: Item, caller: Caller) -> Iterator[Item]:
    """The item as it is under the lock, if the caller may change what it promises."""
    with item.project.lock():
        item = item.reread() if item.file.exists() else store.find(item.project, item.id)
        if item.is_closed:
            raise Refused("closed", f"{item.id} is closed.", f"gatework reopen {item.id}")
        if caller.is_agent:
            claims.require_free(item, caller)
        yield item


def claim_by_ticking(before: Item, caller: Caller) -> None:
    """An agent that ticks a box has taken the item up, and work has begun."""
    claims.take_up(before, caller, begin=True)
    if caller.is_agent and not before.is_run and before.session != caller.session:
        from gatework.engine.moves import Event
        from gatework.hooks import steps

        steps.take(before.reread(), Event("claim", caller))


def tick(item: Item, numbers: Sequence[int], caller: Caller) -> Item:
    with _checklist_of(item, caller) as item:
        checklist.tick(item, numbers)  # A wrong number must claim nothing.
        claim_by_ticking(item, caller)
        return store.update(item, lambda current: checklist.tick(current, numbers))


def _note_changes(item: Item, changes: list[Json], reason: str, caller: Caller) -> None:
    """Before the text changes, so that a kill between the two never looks like a silent drop."""
    why = {"reason": create.required(reason, "reason"), "by": str(caller), "at": clock.now()}
    book = ledger.read(item)
    ledger.save(item, book | {"changes": [*book.get("changes", []), *(c | why for c in changes)]})


def reword(item: Item, number: int, text: str, reason: str, caller: Caller) -> Item:
    with _checklist_of(item, caller) as item:
        after = Item(item.project, item.folder, checklist.reword(item, number, text))
        old, new = (checklist.numbered(version, number).text for version in (item, after))
        _note_changes(item, [{"from": old, "to": new}], reason, caller)
        return store.update(item, lambda current: checklist.reword(current, number, text))


def descope(
    item: Item, number: int, reason: str, caller: Caller, *, to_new: bool = False
) -> tuple[Item, Item | None]:
    """Take a deliverable out, with the boxes nested in it; return the item and any new one."""
    with _checklist_of(item, caller) as item:
        (start, end), spawned = checklist.numbered(item, number).item, None
        gone = [box.text for box in item.deliverables if start <= box.item[0] < end]
        context = f"Descoped from [[{item.id}]]: {create.required(reason, 'reason')}"
        if to_new:
            draft = create.Draft(gone[0] or item.title, gone, context, spawned_by=item.id)
            spawned = create.create(item.project, draft)
            reason += f" (moved to {spawned.id})"
        _note_changes(item, [{"from": text} for text in gone], reason, caller)
        return store.update(item, lambda current: checklist.remove(current, number)), spawned


def _blockers(item: Item, edit: Edit, caller: Caller) -> list[str]:
    rows, listed = index.items(item.project), item.blocked_by
    known, remembered = index.by_key(rows), ledger.read(item).get("blockers", [])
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
        listed += [blocker] * (ids.key(blocker) not in map(ids.key, listed))
    added = [name for name in listed if name not in item.blocked_by]
    for loop in links.circles(links.blocker_graph(rows) | {item.id: added}) if added else ():
        if item.id in loop:
            message = f"{item.id} would wait for itself: {' → '.join(loop)}"
            raise GateworkError("dependency-cycle", message, "Leave one of these links out.")
    return listed


def _with_context(item: Item, words: str) -> str:
    """A paragraph more, straight under the heading, where nothing above it can swallow it."""
    create.required(words, "context")
    outline, found = item.outline, item.outline.named("Context")
    at = found[0].content if found else 0
    lead = "\n" * (not outline.data[:at].endswith(b"\n")) if found else "## Context\n"
    added = f"{lead}{prose.paragraphs(words)}\n\n".replace("\n", files.newline_of(item.text))
    return item.parts.head + outline.source(0, at) + added + outline.source(at, len(outline.data))


def _edited(item: Item, edit: Edit, caller: Caller) -> str:
    changes: dict[str, Any] = {}
    if edit.title is not None:
        changes["title"] = create.required(edit.title, "title")
    if edit.blocked_by or edit.unblock:
        changes["blocked_by"] = _blockers(item, edit, caller)
    if edit.labels or edit.unlabel:
        labels = {label.casefold(): label for label in item.labels}
        for label in edit.labels:
            labels.setdefault(
                create.required(label, "label").casefold(), create.required(label, "label")
            )
        dropped = {label.strip().casefold() for label in edit.unlabel}
        changes["labels"] = [label for key, label in labels.items() if key not in dropped]
    if edit.context is not None:
        item = Item(item.project, item.folder, _with_context(item, edit.context))
    text = checklist.add(item, edit.deliverables)
    return frontmatter.change(text, changes, item.path) if changes else text


def edit(item: Item, wanted: Edit, caller: Caller) -> Item:
    with item.project.lock():
        if wanted.deliverables and item.is_closed:
            raise Refused("closed", f"{item.id} is closed.", f"gatework reopen {item.id}")
        after = store.update(item, lambda current: _edited(current, wanted, caller))
        book = ledger.read(after)
        if "began" in book and wanted.deliverables:  # These count from now on, like the first.
            old = [box.text for box in item.deliverables]
            added = [box.text for box in after.deliverables if box.text not in old]
            book["began"]["deliverables"] += added
        if "blockers" in book:
            freed = set(map(ids.key, wanted.unblock))
            kept = [name for name in book["blockers"] if ids.key(name) not in freed]
            book["blockers"] = list(dict.fromkeys([*kept, *after.blocked_by]))
        if book != ledger.read(after):
            ledger.save(after, book)
        return after
