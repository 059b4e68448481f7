"""The merge queue: closed work becomes one commit on the target, and lands if that passes."""

from __future__ import annotations

import contextlib

from gatework.features.loop import branches, preflight, rechecking
from gatework.features.loop.crew import Crew
from gatework.features.loop.outcomes import LOOP, CannotSetUp, Refusal
from gatework.features.loop.workplace import Trial, Workplace
from gatework.features.loop.worktree import Worktree
from gatework.git.remote import Unreachable
from gatework.running.leftovers import IGNORED, UNTRACKED
from gatework.service import audits
from gatework.support import prose
from gatework.support.errors import GateworkError
from gatework.teams import audit, audit_since, renumbering
from gatework.work import ids, index, store
from gatework.work.item import FILE


def _renumber_clashes(place: Workplace, tip: str, closed: str) -> str:
    """An item that the agent filed may have an ID that the target has gained meanwhile.

    Returns the commit that has the work now.
    """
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

    ours = new_items(closed)
    for key in ours.keys() & new_items(tip).keys() if ours else ():
        new = renumbering.renumber(store.find(project, ours[key]), LOOP).item
        closed = place.save(f"renumber {ours[key]} to {new.id}")
    return closed


def _audit(trial: Trial) -> Refusal | None:
    project = trial.project()
    found = audit_since.findings(project, index.items(project), trial.tip, audits.everything)
    errors = [f"{f.code}: {f.id} {f.message}" for f in found if f.severity == audit.ERROR]
    return Refusal(f"the audit finds {prose.some(errors, 2)}", errors) if errors else None


def _commit(place: Workplace, tip: str, closed: str) -> str | Refusal:
    """The commit that will land, if its gates pass."""
    with place.on_top_of(tip, closed) as trial:
        if trial.conflicts:
            return place.conflict(trial.conflicts)
        item, branch = trial.send("renew", decide=rechecking.renew).item, place.worktree.branch
        done = "".join(f"- {prose.one_line(box.typed)}\n" for box in item.deliverables)
        said = {"state": branches.LANDED, "item": item.id, "branch": branch, "closed": closed}
        parts = (prose.clip(item.title, 200), done.rstrip(), branches.trailer(said))
        return _audit(trial) or trial.commit("\n\n".join(filter(None, parts)))


def _recheck(place: Workplace, commit: str) -> Refusal | None:
    """If nothing can run there, the target alone shows whether that is the work's fault."""
    try:
        report = place.crew.clean.recheck(commit, place.row.id, place.busy)
    except CannotSetUp as cause:
        refusal = cause.refusal
    else:
        if report.passed:
            return None
        refusal = Refusal.of_report(report)
    if refusal.cannot_run:
        preflight.try_gates(place)
    return refusal


def _explained(place: Workplace, tip: str, refusal: Refusal) -> Refusal:
    """The same gates have just passed in the item's worktree. Say what differs."""
    if place.base() != tip:
        summary = f"it passed alone, and fails on top of {place.crew.target.name}"
    else:
        summary = "it passed in its worktree, and fails in a clean checkout of its commit"
    details = [
        *refusal.details,
        "A clean checkout has only what is committed, with the packages that the lock files name.",
    ]
    if left_out := [p for p in place.contents().left_out() if not place.crew.clean.has(p)]:
        summary += f", which lacks {prose.some(left_out)} (git does not keep that)"
        details.append(
            f"No commit holds {prose.some(left_out, 30)}. Such a file is ignored, or a run of the "
            "tests made it. If it is part of the work, change .gitignore or use `git add -f`."
        )
    return refusal._replace(summary=f"{summary}: {refusal.summary}", details=details)


def _drop_what_the_gates_made(place: Workplace) -> None:
    """A file that the clean checkout has made again, such as a build, is not worth keeping."""
    top = place.worktree.top
    with contextlib.suppress(GateworkError, OSError):  # Then it is set aside.
        for path, state in place.worktree.loose().items():
            if state in (IGNORED, UNTRACKED) and place.crew.clean.has_same(path, top):
                (top / path).unlink()


def _publish(place: Workplace, tip: str, commit: str) -> bool:
    """False if the target has moved on from `tip`, so that the trial proves nothing."""
    crew = place.crew
    if crew.shared.pushes:
        try:
            if not crew.shared.push(commit):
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
    closed = place.save("closed")
    with place.merge_queue():
        while True:
            place.doing = "landing"
            if crew.shared.pushes:
                with contextlib.suppress(Unreachable):  # The push will tell.
                    crew.shared.catch_up()
            tip = crew.target.tip()
            if place.changed_on(tip, notes_too=False, branch=closed):
                changed = Refusal(f"the item itself was changed on {crew.target.name}")
                place.take_back_close(changed.summary)
                return place.catch_up(changed)
            closed = _renumber_clashes(place, tip, closed)
            if isinstance(commit := _commit(place, tip, closed), Refusal):
                return place.catch_up(commit)
            if refusal := _recheck(place, commit):
                return place.catch_up(_explained(place, tip, refusal))
            if _publish(place, tip, commit):
                _drop_what_the_gates_made(place)
                return None


def remove_landed(crew: Crew, worktree: Worktree, name: str) -> None:
    """Its worktree and its branch, unless that has gained a commit since."""
    git = crew.target.git
    tip = git.run("rev-parse", worktree.ref).strip()
    landings = branches.landings(crew.home, crew.target.tip(), f"^{tip}")
    # The second: it was parked here, and another clone has finished it.
    is_spent = any(one["closed"] == tip for one in landings) or (
        any(one["item"] == name for one in landings) and crew.shared.has_had(worktree.branch, tip)
    )
    if is_spent:
        worktree.remove(crew.spares)
        git.run("update-ref", "-d", worktree.ref, tip)
    else:
        crew.warn(
            f"{name} is closed, and the loop's unfinished work on it is still on "
            f"{worktree.branch}. Remove that branch and its worktree when you like."
        )
