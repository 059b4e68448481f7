"""One step, for every door: load, evaluate, have the writer record it, and say what comes next."""

from __future__ import annotations

from collections.abc import Mapping

from gatework.checks import ChildRun, Context, Mode
from gatework.config.project import Project
from gatework.engine import executor, gates, guidance, lifecycle, routing
from gatework.engine.moves import BLOCKED, FINISHED, WAITING, WORKING, Decision, Event, stopped
from gatework.engine.step import Step, after_close, next_command, to_answer
from gatework.hooks import writer
from gatework.support import files, locks
from gatework.support.errors import BadFile, GateworkError
from gatework.work import claims, evidence, index, ledger, sessions, store
from gatework.work.item import Item
from gatework.work.sessions import PERSON, Caller

_MOST_MOVES = 200


def _context(item: Item, event: Event) -> Context:
    ctx = gates.context(item, event.caller, Mode.HOOK if event.kind == "edit" else Mode.ACT)
    ctx.busy = event.busy
    return ctx


def _reloaded(item: Item) -> Item:
    try:
        return item.reread()
    except BadFile:
        if item.file.exists():
            raise
        return store.find(item.project, item.id)


def _texts(item: Item) -> list[bytes]:
    try:
        return [(item.folder / name).read_bytes() for name in item.markdown_files()]
    except OSError:
        return []


def _keep_observation(item: Item, text: str) -> None:
    """It is kept whatever the gates then say."""
    from gatework.work import observations

    if text.strip() and not observations.says_none(text):
        observations.add(item, text)
    elif text.strip() and (item.folder / evidence.LEDGER).exists():
        with item.project.lock():
            if item.file.exists():
                ledger.save(item, ledger.read(item) | {"observed": True})


def _attempt(item: Item, event: Event) -> tuple[Item, Decision]:
    """Decide and record once. Raises Changed if the item changed under us."""
    if event.kind in ("close", "advance", "back", "pause", "abandon"):
        claims.take_up(item, event.caller, begin=event.kind == "close")
    elif event.kind == "edit":
        claims.require_free(item, event.caller)
    for text in event.observe:
        _keep_observation(item, text)
    texts, ctx = _texts(item), _context(item, event)
    decision = lifecycle.decide(ctx, event)
    if _texts(item) != texts or not item.file.exists():  # A slow gate leaves time for edits.
        raise files.Changed(item.file)
    if decision.transition is None:
        return item, decision
    item, notes = writer.apply(ctx, decision.transition)
    if event.kind in ("pause", "abandon") and event.caller.session and not item.is_run:
        with sessions.editing(item.project, event.caller.session) as state:  # For Stop to tell.
            how = "abandoned" if item.is_closed else "paused"
            state.setdefault("let_go", []).append(f"{item.id} is {how}, not done: {event.reason}")
    if event.kind != "edit" and (decision.transition.enter or item.is_closed):
        _abandon_children(item, event)
    return item, decision._replace(notes=[*decision.notes, *notes, *_afterwards(item, event)])


def _abandon_children(item: Item, event: Event) -> None:
    """A nested run belongs to one visit of its parent to a phase."""
    for row in index.runs(item.project) if item.project.runs.is_dir() else ():
        if row.run and row.run["parent"] == item.id and not row.is_closed:
            reason = f"{item.id} no longer waits for it"
            take(store.load(item.project, row), Event("abandon", event.caller, reason=reason))


def _afterwards(item: Item, event: Event) -> list[str]:
    """Run the effects that wait for the lock to be released, also those that a kill cut short."""
    path = item.project.deferred_effects(item.id)
    if event.kind == "edit" or not path.exists():
        return []
    with locks.locked(path.with_suffix(".lock"), timeout=600):
        ctx, uses = _context(item, event), (evidence.read(path) or {}).get("effects", [])
        notes: list[str] = []
        for change in (writer.run_effect(ctx, use) for use in uses):
            notes += change.notes
            for name, reason in change.abandon.items():
                if not (other := store.find(item.project, name)).is_closed:
                    take(other, Event("abandon", PERSON, reason=reason))
        path.unlink(missing_ok=True)
    return notes


def _child_step(parent: Item, child: ChildRun, event: Event) -> Step:
    for row in index.runs(parent.project):
        if row.run and (row.run["parent"], row.run["parent_key"]) == (parent.id, child.key):
            run = store.load(parent.project, row)
            return take(run, Event("advance", event.caller, busy=event.busy))
    origin = (parent.id, child.key)
    return start_run(parent.project, child.cycle, child.inputs, event.caller, parent.id, origin)


def take(item: Item, event: Event) -> Step:
    """Do what the event allows, save, and return. Nothing here waits for an answer."""
    if item.is_run or event.kind in ("edit", "claim"):  # Hooks never touch the network.
        return _take(item, event)
    if item.project.config.settings["team"]["reserve"]:
        from gatework.work import team_claims

        with team_claims.around(item, event.kind, event.caller, take=event.take) as notes:
            step = _take(item, event)
    else:
        step, notes = _take(item, event), []
    if event.kind == "start" and step.state != BLOCKED:
        notes += claims.advice(step.item, event.caller)
    return step._replace(notes=[*step.notes, *notes])


def _take(item: Item, event: Event) -> Step:
    first, notes = item, _afterwards(item, event)
    seen = [(item.entry.get("cycle"), item.entry.get("phase"))]
    for _ in range(_MOST_MOVES):
        try:
            before, (item, decision) = item, _attempt(item, event)
        except files.Changed:
            before, item = item, _reloaded(item)
            if event.kind == "advance" and len(item.history) != len(before.history):
                return _step(first, item, event, Decision(WORKING), notes)  # Another made the move.
            continue
        notes += decision.notes
        moved = len(item.history) != len(before.history)
        waiting = decision.report.waiting_on if decision.state == WAITING else None
        if waiting and waiting.child and event.kind != "edit":
            inner = _child_step(item, waiting.child, event)
            if inner.state == FINISHED:
                notes += inner.notes
                continue
            return _through(_step(first, item, event, decision, notes), inner)
        place = (item.entry.get("cycle"), item.entry.get("phase"))
        if not (decision.goes_on and moved) or (event.kind == "edit" and place in seen):
            return _step(first, item, event, decision, notes)
        seen.append(place)
        event = event._replace(follows=True)
    raise GateworkError(
        "endless-step",
        f"{item.id} did not come to rest after {_MOST_MOVES} moves.",
        "Look for a `next` loop that no gate ends, or a command that keeps rewriting the item.",
    )


def _through(outer: Step, inner: Step) -> Step:
    """A step that waits on a nested run shows what that run waits on."""
    if inner.state == BLOCKED:
        outer = outer._replace(state=BLOCKED, report=inner.report)
    return outer._replace(
        request=inner.request,
        next=inner.next
        if inner.request and inner.next and "advance" not in inner.next
        else outer.next,
        notes=[*outer.notes, *inner.notes],
        guidance=inner.guidance or outer.guidance,
    )


def _step(first: Item, item: Item, event: Event, decision: Decision, notes: list[str]) -> Step:
    ctx, moved = _context(item, event), len(item.history) != len(first.history)
    waiting = decision.report.waiting_on if decision.state == WAITING else None
    request = waiting.request if waiting else None
    following, ready, advice = next_command(ctx), list[str](), ""
    at = routing.here(ctx) if moved or event.kind == "start" else None
    closing = event.kind == "close" or (
        event.kind == "advance" and first.entry.get("cycle") == ctx.config.routing["close"]
    )
    if item.is_closed and not item.is_run and decision.state == FINISHED:
        ready, said, following = after_close(ctx)
        notes = [*notes, *said]
    elif event.kind == "close":
        following = f"gatework close-work {item.id}"
    if decision.state == BLOCKED and (
        event.kind == "start" or (closing and not event.caller.is_agent)
    ):
        following = f"gatework show {item.id}"
    if waiting:
        following = waiting.next or (request and to_answer(ctx, request)) or following
    if at:
        advice = guidance.for_phase(ctx, at)
    state = FINISHED if item.is_closed and decision.state == WORKING else decision.state
    return Step(
        item, state, decision.report, request, following, notes, advice, moved, closing, ready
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
    from gatework.engine import runs

    found, event = project.config.cycle(cycle), Event("advance", caller)
    run = runs.draft(project, found, inputs, trigger or str(caller), parent)
    ctx = gates.context(run, caller, Mode.CHECK)
    executor.require_fitting(ctx, found)
    report = gates.evaluate(ctx, found.entry_gates)
    if not report.passed:
        return Step(run, stopped(report).state, report, None, None)
    return take(runs.save(run), event)
