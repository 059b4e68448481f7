"""The single writer: the only code that changes `node_history`, `current_node` and `status`.

Hooks, the command line, MCP and the board all come here, through `steps`, with a transition
that the executor returned. It and its effects are made as one change, under the lock.
"""

import copy
from pathlib import Path
from typing import Any

from gatework.checks import Context
from gatework.config import registry
from gatework.config.model import Table
from gatework.effects import Change
from gatework.engine.moves import Transition
from gatework.evidence import ledgers, packing, requests
from gatework.evidence.ledgers import Ledger
from gatework.support import clock, files, sealed
from gatework.support.errors import GateworkError
from gatework.support.hashing import fingerprint
from gatework.support.sealed import Json
from gatework.work import claims, journal, logs, sessions
from gatework.work.item import (
    ACTIVE,
    CLOSED,
    CLOSING,
    FILE,
    LEDGER,
    OWNED_KEYS,
    Entry,
    Item,
)
from gatework.work.sessions import Caller


def _holder(ctx: Context, move: Transition) -> str | None:
    """A person's step leaves a live session's claim as it is."""
    if move.release:
        return None
    if ctx.caller.is_agent and not ctx.caller.unseen:
        return ctx.caller.session
    # Of an agent that no hook has seen, nobody could tell when it is gone.
    sessions_in_turn = (ctx.caller.session, ctx.item.session)
    return next((one for one in sessions_in_turn if sessions.is_live(ctx.project, one)), None)


def _history(item: Item, move: Transition, session: str | None, now: str) -> list[Entry]:
    history = copy.deepcopy(item.history)
    claim = {"session": session} if session else {}
    places: list[Entry] = [
        {"node": visit.cycle.node or "run", "cycle": visit.cycle.name, "phase": visit.phase.name}
        for visit in move.enter
    ]
    if not places and (move.reopen or not (item.entry or move.record or item.is_closed)):
        places = [{"node": next(iter(item.project.config.nodes)) if move.reopen else item.node}]
    if item.entry:
        history[-1].pop("paused", None)
        history[-1].update(move.remarks)
        if not places and not move.record:
            history[-1].pop("session", None)
            history[-1].update(claim)
    for number, place in enumerate(places):
        notes = {} if number else dict(move.why) | ({} if item.entry else dict(move.remarks))
        history.append(place | claim | notes | {"entered": now, "exited": None})
    if places or move.record:
        for entry in history if move.record else history[:-1]:
            entry["exited"] = entry.get("exited") or now
    return history


def _owned(item: Item, move: Transition, session: str | None, now: str) -> dict[str, Any]:
    if item.is_closed and not move.reopen:
        return {}
    history = _history(item, move, session, now)
    changes: dict[str, Any] = {}
    if move.record:
        changes |= {"status": move.record["status"], "closed": now[:10]}
    elif item.written_status in CLOSED:
        changes |= {"status": ACTIVE, "closed": None}
    if move.status and move.status != item.written_status:
        changes["status"] = move.status
    if len(history) > len(item.history) and not item.is_run:
        changes["current_node"] = history[-1]["node"]
    return changes | ({"node_history": history} if history != item.history else {})


def _ledger(item: Item, move: Transition, caller: Caller) -> Ledger:
    ledger = ledgers.read(item)
    if move.afresh:
        del ledger.started, ledger.began, ledger.since, ledger.blockers, ledger.visited
        del ledger.changes, ledger.observed, ledger.chosen
    if move.afresh or move.frees_config:
        del ledger.config
    if move.afresh or move.record:
        del ledger.damaged
    if caller.is_agent and not (item.is_run or move.release or move.record):
        ledgers.add_agent(item, ledger, caller, starting=move.starts)
    elif move.starts and not (move.begins_work or ledger.started or ledger.began):
        ledger.started = ledgers.now_in_git(item)
    if move.assigned is not None:
        ledger.assigned = list(move.assigned)
    if move.chosen:
        ledger.chosen = move.chosen
    if move.begins_work:
        ledgers.begin_work(item, ledger)
    for visit in () if move.record else move.enter:
        place = [visit.cycle.name, visit.phase.name]
        ledger.visited = [*(other for other in ledger.visited if other != place), place]
    return ledger


def run_effect(ctx: Context, use: Table) -> Change:
    options = {key: value for key, value in use.items() if key != "effect"}
    try:
        change: Change | None = registry.find(ctx.config, "effect", use["effect"])(ctx, **options)
    except (GateworkError, OSError):
        raise
    except Exception as error:
        raise GateworkError(
            "effect-failed",
            f"The effect {use['effect']} crashed: {type(error).__name__}: {error}",
            "Mend the cause; the step can then be run again.",
        ) from error
    return change if isinstance(change, Change) else Change()


def _add_effects(ctx: Context, move: Transition, batch: journal.Batch) -> list[Change]:
    item, changes, later = ctx.item, [], []
    ctx.closing = bool(move.record) and not item.is_run
    uses = [(visit.cycle.name, use) for visit in move.enter for use in visit.phase.effects]
    for cycle, use in uses:
        ctx.entered_cycle = cycle
        function = registry.find(ctx.config, "effect", use["effect"])
        if getattr(function, "gatework_afterwards", False):
            later.append(use)
        else:
            changes.append(run_effect(ctx, use))
    if later:
        waiting = ctx.project.relative(ctx.project.deferred_effects(item.id))
        batch.files[waiting] = sealed.render({"effects": later})
    for change in changes:
        batch.files.update(change.files)
        wanted = [(item.path, dict(change.fields))]
        for target, key, value in change.additions:
            top, *inner = key.split(".")
            saved = batch.splices.setdefault(target.path, {})
            found = saved[top] if top in saved else target.reread().meta.get(top)
            wanted.append((target.path, {top: _with(found, inner, value)}))
            saved.update(wanted[-1][1])
        keys = (key.lower() for _, changed in wanted for key in changed)
        if any(key in ("id", *OWNED_KEYS) for key in keys) or _rewrites_owned(ctx, change):
            raise GateworkError("effect-failed", "An effect set an owned key.", "Mend the effect.")
        batch.splices[item.path].update(change.fields)
    return changes


def _rewrites_owned(ctx: Context, change: Change) -> bool:
    """An effect may create an item, but not replace the state of one that exists."""
    project = ctx.project
    return any(
        text is None or Item(project, file.parent, text).owned != Item(project, file.parent).owned
        for path, text in change.files.items()
        if (file := project.root / path).name == FILE and file.exists()
    )


def _with(found: Any, inner: list[str], value: str) -> Any:
    """`found` with `value` in the list at the path `inner`."""
    if inner:
        table = found if isinstance(found, dict) else {"other": found} if found else {}
        return table | {inner[0]: _with(table.get(inner[0]), inner[1:], value)}
    listed = found if isinstance(found, list) else [] if found is None else [found]
    return listed if value in listed else [*listed, value]


def _end_of_run(run: Item, record: Json, ledger: Ledger) -> packing.Files:
    """A run keeps its files, since they hold what it has made."""
    texts = {run.folder / CLOSING: sealed.render(record)}
    texts[run.folder / LEDGER] = sealed.render(ledger.stored())
    for request in requests.of(run):
        if request.state == requests.OPEN:
            texts[request.file] = requests.render(request._replace(state=requests.WITHDRAWN))
    return {run.project.relative(file): text for file, text in texts.items()}


def _add_evidence(ctx: Context, move: Transition, now: str, batch: journal.Batch) -> None:
    item = ctx.item
    ledger = _ledger(item, move, ctx.caller)
    if move.record:
        record = {"id": item.id, "at": now} | move.record
        batch.files.update((_end_of_run if item.is_run else packing.packed)(item, record, ledger))
        if "outcome" in record:
            batch.splices[item.path]["outcome"] = record["outcome"]
    elif item.closing_record and (move.reopen or not item.is_closed):
        batch.files.update(packing.unpacked(item, ledger))
    elif ledger != ledgers.read(item) and not move.archive:
        batch.files[ctx.project.relative(item.folder / LEDGER)] = sealed.render(ledger.stored())


def _not_before(item: Item) -> str:
    """Now, unless another machine's clock has put the history ahead of this one."""
    last = clock.epoch(item.history[-1].get("entered")) if item.history else None
    return max(clock.now(), clock.stamp(last + 0.999)) if last and last > 0 else clock.now()


def _is_plain(ctx: Context, move: Transition, batch: journal.Batch) -> bool:
    """A step within a cycle, with no effect. A ledger that knows the phase early does no harm."""
    item = ctx.item
    own = {item.path, ctx.project.relative(item.folder / LEDGER)}
    within = {visit.cycle.name for visit in move.enter} == {item.entry.get("cycle")}
    return within and not batch.moves and {*batch.files, *batch.splices} == own


def _clear_leftover(folder: Path) -> None:
    """Merging a close with another branch's `start` leaves that branch's ledger behind, alone."""
    stray = folder / LEDGER
    if set(folder.rglob("*")) == {stray, stray.parent}:
        files.remove(stray)
        stray.parent.rmdir()
        folder.rmdir()


def apply(ctx: Context, move: Transition) -> tuple[Item, list[str]]:
    """Make the transition; return the item as it then is, and the effects' notes.

    Raises Changed if the item is no longer the one that the executor looked at.
    """
    item, project = ctx.item, ctx.project
    with project.lock():
        journal.recover(project)
        if not item.file.exists() or files.read_text(item.file, item.path) != item.text:
            raise files.Changed(item.file)
        item.require_known_formats()
        if ctx.caller.is_agent and not item.is_run:
            claims.require_free(item, ctx.caller)
        now, session = _not_before(item), _holder(ctx, move)
        keys = _owned(item, move, session, now) | dict(move.fields)
        batch = journal.Batch({}, {item.path: keys}, {})
        _add_evidence(ctx, move, now, batch)
        changes = _add_effects(ctx, move, batch)
        folder = item.folder
        if move.archive or any(change.archive for change in changes):
            folder = project.archive / folder.name
        elif item.is_archived and not move.record and (move.reopen or move.enter):
            folder = project.active / folder.name
        if folder != item.folder:
            logs.gather(item)
            _clear_leftover(folder)
            batch.moves[project.relative(item.folder)] = project.relative(folder)
        batch = batch._replace(splices={path: keys for path, keys in batch.splices.items() if keys})
        if _is_plain(ctx, move, batch):
            journal.write_in_order(project, batch)
        elif any(batch):
            journal.commit(project, batch)
        after = Item(project, folder)
        if move.record:
            packing.remove_empty_folders(after)
        sessions.note_written(project, after.id, fingerprint(after.owned))
        if not item.is_run:
            claims.update_sessions(item, after, ctx.caller)
    return after, [note for change in changes for note in change.notes]
