"""The forms that plan work. Each calls what `new`, `edit`, `note` and their like call."""

from collections.abc import Callable, Mapping, Sequence

from gatework.board import form_fingerprint, markup
from gatework.board.form_fingerprint import FormFingerprint
from gatework.board.rendering import item_address
from gatework.board.site import Fault, Notice, Page, Visit
from gatework.board.stored_fields import Faulty, StoredField
from gatework.service import answers, edits, replanning, wording
from gatework.support import prose, typed_text
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work import checklist, drafts, ids, index, links, notes, planning, store
from gatework.work.index import Row
from gatework.work.item import Item

_LABELS = {"blocked_by": "Blocked by", "text": "Text", "until": "Until", "n": "Deliverable"}
_SINGLE_VALUES = ("title", "type", "priority", "parent", "milestone")
_MOST_SUGGESTED = 200


def _label(name: str) -> str:
    return _LABELS.get(name, name.capitalize())


def _faulty(errors: Mapping[str, GateworkError]) -> Faulty:
    return Faulty([Fault(name, _label(name), error.message) for name, error in errors.items()])


def check_each(**checks: Callable[[], object]) -> None:
    """Try each field by itself, so that all faults are found, and each by its field."""
    errors = {}
    for name, check in checks.items():
        try:
            check()
        except GateworkError as error:
            errors[name] = error
    if errors:
        raise _faulty(errors)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _listed(text: str, known: Sequence[str] = ()) -> list[str]:
    """Names with commas between them. One that the item has may hold a comma itself."""
    whole = [name for name in known if "," in name and name in text]
    for name in whole:
        text = text.replace(name, "")
    return whole + _lines(text.replace(",", "\n"))


def _difference(
    field: StoredField, present: Sequence[str], key: Callable[[str], str] = str
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What the person added to a list and took from it. What others did to it meanwhile stays."""
    was, typed = (_listed(text, present) for text in (field.was, field.typed))
    known, taken = set(map(key, [*was, *present])), set(map(key, was)) - set(map(key, typed))
    added = tuple(name for name in typed if key(name) not in known)
    return added, tuple(name for name in present if key(name) in taken)


def _require_type(given: str | None, allowed: Sequence[str]) -> None:
    if given is not None and given not in allowed:
        raise GateworkError("usage", f"The type must be one of: {', '.join(allowed)}.", "")


def _values(item: Item) -> dict[str, str]:
    """What the fields of the forms start with."""
    plan = planning.read(item)
    until = planning.date(plan.until or "") or ""
    return {
        "title": item.title,
        "type": plan.type,
        "priority": plan.priority or "",
        "assignees": ", ".join(plan.assignees),
        "parent": plan.parent or "",
        "milestone": plan.milestone or "",
        "labels": ", ".join(item.labels),
        "blocked_by": ", ".join(item.blocked_by),
        "until": until if until > planning.today() else "",
    }


def _fields(call: Visit, item: Item) -> dict[str, StoredField]:
    return {name: StoredField(call.given, name, text) for name, text in _values(item).items()}


def _require_no_clash(*fields: StoredField) -> None:
    if faults := [fault for field in fields for fault in field.clashes(_label(field.name))]:
        raise Faulty(faults)


def seen_of_plan(item: Item) -> FormFingerprint:
    planned = {_label(name): text for name, text in _values(item).items()}
    return form_fingerprint.of_item(item) | form_fingerprint.values(planned)


def _seen_of_notes(found: notes.Notes) -> FormFingerprint:
    latest = prose.clip(found.intact[-1].text, 200) if found.intact else ""
    return form_fingerprint.values(
        {"The number of notes": len(found.intact), "The latest note": latest}
    )


def _choices(call: Visit) -> Json:
    unclosed = [row for row in call.rows if not (row.is_closed or row.is_broken)]
    milestones = {row.milestone for row in unclosed if row.milestone}
    return {
        "priorities": list(planning.PRIORITIES),
        "parents": unclosed[-_MOST_SUGGESTED:],
        "milestones": sorted(milestones)[:_MOST_SUGGESTED],
    }


def _named(rows: list[Row]) -> str:
    return prose.some([f"{row.id} “{prose.clip(row.title, 60)}”" for row in rows], 10)


def of_item(call: Visit, item: Item) -> Json:
    """What an item's page needs for its forms."""
    values, found = _values(item), notes.read(item)
    types = ["work", "bug"] if values["type"] != "investigation" else []
    row = index.summarise(item)
    return _choices(call) | {
        "given": values,
        "inherited": None if values["milestone"] else call.schedule.family.milestone(row),
        "types": list(dict.fromkeys([*types, values["type"]])),
        "seen": seen_of_plan(item),
        "open_children": _named(call.schedule.family.open_children(row)),
        "blocked": _named(links.dependents(call.rows, row)),
        "notes": found,
        "note_texts": [(n, markup.html(call.project, item.folder, n.text)) for n in found.intact],
        "notes_seen": _seen_of_notes(found),
    }


def new_page(call: Visit) -> Page:
    given = {"parent": call.given.get("parent", "")}
    return Page("new", {"plan": _choices(call) | {"given": given, "types": list(drafts.TYPES)}})


def _saved(save: Callable[[], Item], *, has_new_blockers: bool) -> Item:
    """Whether links form a ring shows only when they are tried together."""
    try:
        return save()
    except GateworkError as error:
        if error.code not in ("parent-ring", "dependency-cycle"):
            raise
        of_blockers = error.code == "dependency-cycle" and has_new_blockers
        raise _faulty({"blocked_by" if of_blockers else "parent": error}) from error


def _check_fields(
    call: Visit, title: str | None, plan: replanning.FieldEdits, blockers: Sequence[str]
) -> None:
    project = call.project
    check_each(
        title=lambda: title is None or drafts.required(title, "title"),
        priority=lambda: replanning.fields(project, replanning.FieldEdits(priority=plan.priority)),
        assignees=lambda: replanning.fields(
            project, replanning.FieldEdits(assignees=plan.assignees)
        ),
        parent=lambda: replanning.fields(project, replanning.FieldEdits(parent=plan.parent)),
        blocked_by=lambda: [store.find(project, name, call.rows) for name in blockers],
    )


def _deliverables(call: Visit) -> list[typed_text.Entry]:
    return typed_text.list_entries(call.given.get("deliverables", ""))


def _tick_as_pasted(call: Visit, item: Item) -> None:
    """The item's last deliverables are those that the form has just added."""
    added = _deliverables(call)
    first = len(item.deliverables) - len(added) + 1
    if ticked := [number for number, entry in enumerate(added, first) if entry.is_ticked]:
        edits.tick(item, ticked, call.caller)


def create(call: Visit) -> Notice:
    given = {name: text.strip() for name, text in call.given.items() if text.strip()}
    draft = drafts.Draft(
        given.get("title", ""),
        [entry.text for entry in _deliverables(call)],
        call.given.get("context", ""),
        given.get("type", "work"),
        blocked_by=_listed(given.get("blocked_by", "")),
        labels=_listed(given.get("labels", "")),
    )
    plan = replanning.FieldEdits(
        priority=given.get("priority"),
        assignees=_listed(given.get("assignees", "")),
        parent=given.get("parent"),
        milestone=given.get("milestone"),
    )
    check_each(type=lambda: _require_type(draft.type, list(drafts.TYPES)))
    _check_fields(call, draft.title, plan, draft.blocked_by)
    item = _saved(
        lambda: edits.new(call.project, draft, plan), has_new_blockers=bool(draft.blocked_by)
    )
    _tick_as_pasted(call, item)
    return Notice(
        f"Created {item.id}.",
        lines=replanning.same_title_warnings(item),
        link=(item_address(item.id), f"Open {item.id}"),
    )


def _wanted(call: Visit, item: Item) -> edits.Edit:
    """Only what the person changed, so that the rest stays as it is written."""
    fields = _fields(call, item)
    _require_no_clash(*(fields[name] for name in _SINGLE_VALUES))
    new = {name: fields[name].typed for name in _SINGLE_VALUES if fields[name].is_changed}
    labels, unlabel = _difference(fields["labels"], item.labels, str.casefold)
    blockers, unblock = _difference(fields["blocked_by"], item.blocked_by, ids.key)
    assignees, unassign = _difference(fields["assignees"], planning.assignees(item))
    plan = replanning.FieldEdits(
        priority=new.get("priority"),
        assignees=assignees,
        unassign=unassign,
        parent=new.get("parent"),
        milestone=new.get("milestone"),
        type=new.get("type"),
    )
    context = call.given.get("context", "")
    return edits.Edit(
        title=new.get("title"),
        context=context if context.strip() else None,
        deliverables=tuple(entry.text for entry in _deliverables(call)),
        blocked_by=blockers,
        unblock=unblock,
        labels=labels,
        unlabel=unlabel,
        plan=plan,
    )


def _edit(call: Visit, item: Item) -> Notice:
    form_fingerprint.require(call, item.id, lambda: seen_of_plan(item))
    wanted = _wanted(call, item)
    if wanted == edits.Edit():
        return Notice("There was nothing to change.", "accent")
    check_each(type=lambda: _require_type(wanted.plan.type, ["work", "bug"]))
    _check_fields(call, wanted.title, wanted.plan, wanted.blocked_by)
    after = _saved(
        lambda: edits.edit(item, wanted, call.caller), has_new_blockers=bool(wanted.blocked_by)
    )
    _tick_as_pasted(call, after)
    warnings = replanning.same_title_warnings(after) if wanted.title else []
    return Notice(f"Saved {item.id}.", lines=warnings)


def deliverable_number(call: Visit) -> int:
    """0, which no deliverable has, if none is given."""
    given = call.given.get("n", "")
    return int(given) if given.isdecimal() and len(given) < 10 else 0


def _chosen_deliverable(call: Visit, item: Item) -> int:
    """Its number, provided that this still stands for the words that the person chose."""
    number = deliverable_number(call)
    check_each(n=lambda: checklist.numbered(item, number))
    field = StoredField(call.given, "n", checklist.numbered(item, number).typed)
    if field.is_outdated:
        chosen, now = form_fingerprint.quoted(field.was), form_fingerprint.quoted(field.present)
        message = f"You chose {chosen}, but number {number} is now {now}. Choose again."
        raise Faulty([Fault("n", _label("n"), message, keep="Use this one")])
    return number


def _reword(call: Visit, item: Item) -> Notice:
    form_fingerprint.require(call, item.id, lambda: form_fingerprint.of_item(item))
    number = _chosen_deliverable(call, item)
    text = " ".join(entry.text for entry in typed_text.list_entries(call.given.get("text", "")))
    reason = call.given.get("reason", "")
    check_each(
        text=lambda: drafts.required(text, "new wording"),
        reason=lambda: drafts.required(reason, "reason"),
    )
    if text == checklist.numbered(item, number).typed:
        raise Faulty([Fault("text", "New wording", "That is its present wording.")])
    edits.reword(item, number, text, reason, call.caller)
    return Notice(f"Reworded deliverable {number} of {item.id}.")


def _descope(call: Visit, item: Item) -> Notice:
    form_fingerprint.require(call, item.id, lambda: form_fingerprint.of_item(item))
    number, reason = _chosen_deliverable(call, item), call.given.get("reason", "")
    check_each(reason=lambda: drafts.required(reason, "reason"))
    after, _ = edits.descope(item, number, reason, call.caller)
    return Notice(f"Took deliverable {number} out of {item.id}: {wording.progress(after)}.")


def _note(call: Visit, item: Item) -> Notice:
    form_fingerprint.require(
        call, f"The list of notes on {item.id}", lambda: _seen_of_notes(notes.read(item))
    )
    check_each(text=lambda: answers.add_note(item, call.given.get("text", ""), call.caller))
    return Notice(f"Added a note to {item.id}.")


EDITS = {"edit": _edit, "reword": _reword, "descope": _descope, "note": _note}


def change(call: Visit, item: Item, verb: str) -> Notice:
    """Under the lock, so that nothing comes between the look at `seen` and the change."""
    with call.project.lock():
        return EDITS[verb](call, store.current(item))


def defer(call: Visit, item: Item) -> Notice:
    form_fingerprint.require(call, item.id, lambda: seen_of_plan(item))
    _require_no_clash(field := _fields(call, item)["until"])
    until = (field.typed if field.is_changed else field.present) or None
    check_each(until=lambda: until and planning.future_date(until))
    day = planning.read(replanning.defer(item, until, call.caller)).until
    return Notice(f"{item.id} is deferred until {day}." if day else f"{item.id} is deferred.")
