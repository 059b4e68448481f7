"""The merge queue: closed work goes on top of the target, is checked there, and only then lands."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from gatework.engine.moves import FINISHED
from gatework.features.loop.outcomes import Interrupted, Refusal
from gatework.features.loop.workplace import LOOP, Workplace
from gatework.service import audits
from gatework.support import prose
from gatework.teams import audit, audit_since, renumbering
from gatework.teams.reservations import Unreachable
from gatework.work import ids, index, loop_branches, store
from gatework.work.item import FILE


@contextlib.contextmanager
def _turn(place: Workplace) -> Iterator[None]:
    place.doing = "in the merge queue"
    while not place.crew.merge_queue.acquire(timeout=0.05):
        if place.crew.interrupted:
            raise Interrupted
    try:
        yield
    finally:
        place.crew.merge_queue.release()


def _renumber_clashes(place: Workplace, tip: str) -> None:
    """An item that the agent filed may have an ID that the target has gained meanwhile."""
    project, base = place.project(), place.base()
    work = project.relative(project.work)

    def new_items(commit: str) -> dict[str, str]:
        options = ("-r", "--name-only", "--relative", "--diff-filter=A", "-z")
        added = place.git.run("diff-tree", *options, base, commit, "--", work).split("\0")
        folders = (path.split("/")[-2] for path in added if path.endswith(f"/{FILE}"))
        return {
            ids.key(name): name
            for name in folders
            if not place.git.ask("ls-tree", base, f"{work}/active/{name}", f"{work}/archive/{name}")
        }

    ours = new_items(place.worktree.ref)
    for key in ours.keys() & new_items(tip).keys() if ours else ():
        new = renumbering.renumber(store.find(project, ours[key]), LOOP).item
        place.save(f"renumber {ours[key]} to {new.id}")


def _audit(place: Workplace, tip: str) -> Refusal | None:
    project = place.project()
    found = audit_since.findings(project, index.items(project), tip, audits.everything)
    errors = [f"{f.code}: {f.id} {f.message}" for f in found if f.severity == audit.ERROR]
    return Refusal(f"the audit finds {prose.some(errors, 2)}", errors) if errors else None


def _check_on(place: Workplace, tip: str) -> Refusal | None:
    if conflicts := place.try_on(tip):
        return place.conflict(conflicts)
    step = place.send("recheck")
    if step.state != FINISHED:
        summary, details = Refusal.of_step(step)
        together = f"it passed alone, and fails on top of {place.crew.target.name}: {summary}"
        return Refusal(together, details)
    return _audit(place, tip)


def _commit(place: Workplace, closed: str) -> str:
    item, branch = place.item(), place.worktree.branch
    done = "".join(f"- {prose.one_line(box.typed)}\n" for box in item.deliverables)
    said = {"state": loop_branches.LANDED, "item": item.id, "branch": branch, "closed": closed}
    parts = (prose.clip(item.title, 200), done.rstrip(), loop_branches.trailer(said))
    return place.save("\n\n".join(filter(None, parts)), even_if_empty=True)


def _publish(place: Workplace, tip: str, commit: str) -> bool:
    """False if the target has moved on from `tip`, so that the trial proves nothing."""
    crew = place.crew
    if crew.remote.pushes:
        try:
            if not crew.remote.push(commit):
                return False
            crew.target.merge(commit, place.row.id)
            return True
        except Unreachable as cause:
            crew.stop(f"{crew.target.name} could not be pushed: {cause}")
    return crew.target.move(tip, commit)


def land(place: Workplace) -> Refusal | None:
    """None if it has landed. Otherwise the item is open again, with its work on the target."""
    crew = place.crew
    place.record.refusal = None
    place.record.save(place.item())
    place.save("closed")
    with _turn(place):
        while True:
            place.doing = "landing"
            if crew.remote.pushes:
                with contextlib.suppress(Unreachable):  # The push will tell.
                    crew.remote.catch_up()
            tip = crew.target.tip()
            if place.changed_on(crew.target.ref, notes_too=False):
                changed = Refusal(f"the item itself was changed on {crew.target.name}")
                place.take_back_close(changed.summary)
                place.save("open again")
                return place.catch_up() or changed
            _renumber_clashes(place, tip)
            closed = place.git.run("rev-parse", place.worktree.ref).strip()
            if refusal := _check_on(place, tip):
                place.keep_trial(refusal)
                return refusal
            if _publish(place, tip, _commit(place, closed)):
                return None
            place.worktree.end_trial()
            place.set_up()
