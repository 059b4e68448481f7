"""One step: load, evaluate, have the writer record it, and say what comes next."""

from collections.abc import Mapping
from contextlib import nullcontext

from gatework.checks import ChildRun, Context, Mode
from gatework.checks.context import Busy
from gatework.checks.result import FAIL
from gatework.config.project import Project
from gatework.engine import executor, gates, lifecycle, routing
from gatework.engine.moves import BLOCKED, FINISHED, WAITING, WORKING, Decision, Event, stopped
from gatework.evidence import ledgers, session_change
from gatework.service import (
    background_check,
    first_close,
    outcomes,
    person_line,
    results,
    runs,
    unchecked,
    writer,
)
from gatework.service.results import Step
from gatework.support import files, locks, prose, sealed
from gatework.support.errors import GateworkError
from gatework.teams import reservations
from gatework.work import (
    claims,
    elsewhere,
    ids,
    index,
    observations,
    people,
    scoreboard,
    sessions,
    store,
)
from gatework.work.item import COMPLETE, LEDGER, Item
from gatework.work.notes import reminder as latest_notes
from gatework.work.sessions import PERSON, Caller

_MOST_MOVES = 200


def _context(item: Item, event: Event) -> Context:
    ctx = gates.context(item, event.caller, Mode.HOOK if event.kind == "edit" else Mode.ACT)
    ctx.busy, ctx.any_run_since = event.busy, event.any_run_since
    return ctx


def _markdown_bytes(item: Item) -> list[bytes]:
    try:
        return [files.patiently((item.folder / name).read_bytes) for name in item.markdown_files()]
    except OSError:
        return []


def _keep_observation(item: Item, text: str) -> None:
    """It is kept whatever the gates then say."""
    # `Next:` shows the option as `--observe "TEXT"`, and is sometimes run as it stands.
    if text.strip() and text != "TEXT" and not observations.says_none(text):
        observations.add(item, text)
    elif text.strip() and (item.folder / LEDGER).exists():
        with item.project.lock():
            if item.file.exists():
                ledger = ledgers.read(item)
                ledger.observed = True
                ledgers.save(item, ledger)


def _attempt(item: Item, event: Event) -> tuple[Item, Decision]:
    """Decide and record once. Raises Changed if the item changed under us."""
    if event.kind in ("close", "advance", "back", "pause", "abandon"):
        ledgers.take_up(item, event.caller, begin=event.kind == "close")
    elif event.kind == "edit":
        claims.require_free(item, event.caller)
    if event.kind != "claim":
        sessions.note_work(item.project, event.caller, item.id)
    for text in event.observe:
        _keep_observation(item, text)
    texts, ctx = _markdown_bytes(item), _context(item, event)
    decision = lifecycle.decide(ctx, event)
    # A slow gate leaves time for edits.
    if _markdown_bytes(item) != texts or not item.file.exists():
        raise files.Changed(item.file)
    decision = first_close.record(ctx, event, decision)
    if decision.transition is None:
        return item, decision
    item, notes = writer.apply(ctx, decision.transition)
    if event.kind == "close" and not item.is_run and item.status == COMPLETE:
        unchecked.note_checked(item.project, decision.report)
    if event.caller.session and not item.is_run and (item.is_closed or event.kind == "pause"):
        _note_letting_go(item, event, decision, event.caller.session)
    if event.kind != "edit" and (decision.transition.enter or item.is_closed):
        _abandon_children(item, event)
    if item.is_closed and (holder := people.claims_elsewhere(item.project).get(ids.key(item.id))):
        notes = [*notes, f"Warning: {holder} had claimed it in another clone. Tell them."]
    return item, decision._replace(
        notes=[*decision.notes, *notes, *_run_deferred_effects(item, event)]
    )


def _note_letting_go(item: Item, event: Event, decision: Decision, session: str) -> None:
    """What the session does from here on is other work. Stop tells the person what they missed."""
    project = item.project
    with sessions.editing(project, session) as state:
        state.config_before = {}
        if state.turn:
            state.began = ledgers.now_in_git(item)
        if item.status == COMPLETE:
            state.turn = state.unchecked = None
    if event.kind in ("pause", "abandon"):
        said = f"{item.id} is {'abandoned' if item.is_closed else 'paused'}, not done"
        sessions.tell_person(project, session, person_line.with_reason(said, event.reason))
        return
    background_check.end(project, session)
    session_change.forget(project, session)
    scoreboard.note_mended(project, session, lambda _: True)
    found = map(outcomes.of, decision.report.lines)
    told = [one for one in found if one.run or one.state != outcomes.PASSED]
    sessions.tell_person(project, session, [f"{item.id} is closed"], *person_line.of_checks(told))


def _abandon_children(item: Item, event: Event) -> None:
    """A nested run belongs to one visit of its parent to a phase."""
    for row in index.nested_runs(item.project, item.id).values():
        if not row.is_closed:
            reason = f"{item.id} no longer waits for it"
            take(store.load(item.project, row), Event("abandon", event.caller, reason=reason))


def _run_deferred_effects(item: Item, event: Event) -> list[str]:
    """Run the effects that wait for the lock to be released, also those that a kill cut short."""
    path = item.project.deferred_effects(item.id)
    if event.kind == "edit" or not path.exists():
        return []
    with locks.locked(path.with_suffix(".lock"), timeout=600):
        ctx, uses = _context(item, event), (sealed.read(path) or {}).get("effects", [])
        notes: list[str] = []
        for change in (writer.run_effect(ctx, use) for use in uses):
            notes += change.notes
            for name, reason in change.abandon.items():
                if not (other := store.find(item.project, name)).is_closed:
                    take(other, Event("abandon", PERSON, reason=reason))
        files.remove(path)
    return notes


def _child_step(parent: Item, child: ChildRun, event: Event) -> Step:
    if row := index.nested_runs(parent.project, parent.id).get(child.key):
        run = store.load(parent.project, row)
        return take(run, Event("advance", event.caller, busy=event.busy))
    origin = (parent.id, child.key)
    return start_run(parent.project, child.cycle, child.inputs, event.caller, parent.id, origin)


def take(item: Item, event: Event) -> Step:
    """Do what the event allows, save, and return. Nothing here waits for an answer."""
    if item.is_run or event.kind in ("edit", "claim"):  # Hooks never touch the network.
        return _take(item, event)
    if not item.is_closed:
        elsewhere.require_merged(item.project, item.id)
    # A driver reserves its items itself, and holds them for longer than a step would.
    is_reserving = item.project.config.settings.team.reserve
    if is_reserving and not elsewhere.owner(item.project):
        with reservations.claimed_around(item, event.kind, event.caller, take=event.take) as notes:
            step = _take_and_go_on(item, event)
    else:
        step, notes = _take_and_go_on(item, event), []
    if event.kind == "start" and step.state != BLOCKED:
        shared = claims.shared_checkout_warning(step.item, event.caller)
        notes += shared or _mixed_work_warning(item, step.item)
        notes += latest_notes(step.item)
        if hold := elsewhere.hold_on(item.project, item.id):
            notes.append(f"Warning: the {hold.by}'s work on it is on the branch {hold.branch}.")
    return step._replace(notes=[*step.notes, *notes])


def _mixed_work_warning(before: Item, item: Item) -> list[str]:
    """A line for `start`, if another item's uncommitted work is in the checkout."""
    began = ledgers.read(item).began
    others = began.others if began else None
    if not others or len(before.history) == len(item.history):
        return []
    return [
        f"This checkout has uncommitted changes for {prose.some(list(others.names))} "
        f"({prose.some(list(others.files), 3)}), so this item's diff and tests hold them too. "
        f"To keep the two apart: gatework start {item.id} --worktree"
    ]


def _has_nothing_left(item: Item, event: Event) -> bool:
    """Whether `--through` may leave the item's phase. It never closes an item."""
    ctx = gates.context(item, event.caller, Mode.CHECK)
    ctx.busy = event.busy
    at = routing.here(ctx)
    if at is None or routing.is_closing(ctx, at.cycle):
        return False
    return gates.evaluate(ctx, at.phase.exit_gates).result != FAIL


def _take_and_go_on(item: Item, event: Event) -> Step:
    step, seen = _take(item, event), list[object]()
    while event.through and step.state == WORKING and (step.moved or event.kind == "start"):
        place = (step.item.entry.get("cycle"), step.item.entry.get("phase"))
        if place in seen or not _has_nothing_left(step.item, event):
            break
        seen.append(place)
        event = event._replace(kind="advance")
        step = _take(step.item, event).after(step)
    return step


def _take(item: Item, event: Event) -> Step:
    first, notes = item, _run_deferred_effects(item, event)
    seen = [(item.entry.get("cycle"), item.entry.get("phase"))]
    for _ in range(_MOST_MOVES):
        try:
            before, (item, decision) = item, _attempt(item, event)
        except files.Changed:
            before, item = item, store.current(item)
            if event.kind == "advance" and len(item.history) != len(before.history):
                return results.of(
                    first, _context(item, event), event, Decision(WORKING), notes
                )  # Another made the move.
            continue
        notes += decision.notes
        moved = len(item.history) != len(before.history)
        waiting = decision.report.waiting_on if decision.state == WAITING else None
        if waiting and waiting.child and event.kind != "edit":
            inner = _child_step(item, waiting.child, event)
            if inner.state == FINISHED:
                notes += inner.notes
                continue
            return results.of(first, _context(item, event), event, decision, notes).waiting_on(
                inner
            )
        place = (item.entry.get("cycle"), item.entry.get("phase"))
        if not (decision.goes_on and moved) or (event.kind == "edit" and place in seen):
            return results.of(first, _context(item, event), event, decision, notes)
        seen.append(place)
        event = event._replace(follows=True)
    raise GateworkError(
        "endless-step",
        f"{item.id} did not come to rest after {_MOST_MOVES} moves.",
        "Look for a `next` loop that no gate ends, or a command that keeps rewriting the item.",
    )


def start_run(
    project: Project,
    cycle: str,
    inputs: Mapping[str, str],
    caller: Caller,
    trigger: str = "",
    parent: tuple[str, str] | None = None,
) -> Step:
    """Begin a run and take it as far as it goes. If its entry gates fail, nothing is written."""
    found, event = project.config.cycle(cycle), Event("advance", caller)
    run = runs.draft(project, found, inputs, trigger or str(caller), parent)
    ctx = gates.context(run, caller, Mode.CHECK)
    executor.require_fitting(ctx, found)
    report = gates.evaluate(ctx, found.entry_gates)
    if not report.passed:
        return Step(run, stopped(report).state, report, None, None)
    return take(runs.save(run), event)


def start_quick(item: Item, caller: Caller, busy: Busy = nullcontext) -> Step:
    """Start an item in the cycle for small fixes."""
    cycle = item.project.config.routing["quick"]
    return take(item, Event("start", caller, cycle, busy=busy, quick=True))
