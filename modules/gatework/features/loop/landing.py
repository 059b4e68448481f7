"""The merge queue: closed work becomes one commit on the target, and lands if that passes."""

import contextlib

from gatework.checks import Context, Mode, commands
from gatework.engine import gates, routing
from gatework.features.loop import branches, outcomes, rechecking
from gatework.features.loop.item_worktree import ItemWorktree, Trial
from gatework.features.loop.loop_state import LoopState
from gatework.features.loop.outcomes import LOOP, CannotSetUp, Parked, Refusal
from gatework.features.loop.proposals import Proposals
from gatework.features.loop.worktree import Worktree
from gatework.features.proof import report
from gatework.git.remote import Unreachable
from gatework.running.leftovers import IGNORED, UNTRACKED
from gatework.service import checking
from gatework.service.opening import open_at
from gatework.support import prose
from gatework.support.errors import GateworkError
from gatework.teams import audit, audit_since, renumbering
from gatework.work import ids, index, store
from gatework.work.item import FILE

_THE_SET_UP = ""  # stands beside the gates' names, since an item may have no command gate


def first_cycle(ctx: Context) -> str | None:
    """The quick cycle, unless the item has begun, or a route singles it out (a plan does)."""
    if routing.here(ctx) or ctx.item.is_interrupted:
        return None
    routes = ctx.config.routing["start"].get("routes", [])
    with contextlib.suppress(routing.Undecided):
        if not any(way.get("when") and routing.applies(ctx, way["when"]) for way in routes):
            return str(ctx.config.routing["quick"])
    return None


def _gates(place: ItemWorktree) -> list[str]:
    with place.loop.target.project() as project:
        ctx = gates.context(store.find(project, place.row.id), LOOP, Mode.LOOK)
        return rechecking.command_gates_ahead(ctx, first_cycle(ctx))


def try_gates(place: ItemWorktree, names: list[str] | None = None) -> Refusal | None:
    """On the target, with none of the item's work. Hold the merge queue. Raises CannotSetUp."""
    loop, place.doing = place.loop, "trying the gates in a fresh workspace"
    names = _gates(place) if names is None else names
    found = loop.clean.try_gates(loop.target.tip(), place.row.id, place.busy, names)
    return None if found.passed else Refusal.of_report(found)


def require_gates_to_run(place: ItemWorktree) -> None:
    """Each gate is tried once in a run, for each type of item. Raises CannotSetUp."""
    loop = place.loop
    wanted = {(name, place.row.type) for name in (_THE_SET_UP, *_gates(place))}
    if wanted <= loop.shown_to_run:
        return
    with place.merge_queue():
        if loop.stopped or not (untried := wanted - loop.shown_to_run):
            return
        loop.news.put("Trying the gates in a fresh workspace")
        failure = try_gates(place, sorted(name for name, _ in untried if name))
        loop.shown_to_run |= untried
    if failure and failure.has_output:
        commands.write_log(log := place.logs.parent / "before.log", failure.details)
        loop.warn(
            f"Before any work, {failure.summary} ({loop.home.relative(log)}). If that is a "
            "surprise, install your packages again, as after a merge. If it passes in your "
            "checkout, name what it needs in loop.copy or loop.setup."
        )


def _renumber_clashes(place: ItemWorktree, tip: str, closed: str) -> str:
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
    found = audit_since.findings(project, index.items(project), trial.tip, checking.whole_audit)
    errors = [f"{f.code}: {f.id} {f.message}" for f in found if f.severity == audit.ERROR]
    return Refusal(f"the audit finds {prose.some(errors, 2)}", errors) if errors else None


def _commit(place: ItemWorktree, tip: str, closed: str) -> str | Refusal:
    """The commit that will land, if its gates pass."""
    with place.on_top_of(tip, closed) as trial:
        if trial.conflicts:
            return place.conflict(trial.conflicts)
        item, branch = trial.send("renew", decide=rechecking.renew).item, place.worktree.branch
        done = "".join(f"- {prose.one_line(box.typed)}\n" for box in item.deliverables)
        said = {"state": branches.LANDED, "item": item.id, "branch": branch, "closed": closed}
        parts = (prose.clip(item.title, 200), done.rstrip(), branches.trailer(said))
        return _audit(trial) or trial.commit("\n\n".join(filter(None, parts)))


def _recheck(place: ItemWorktree, commit: str) -> Refusal | None:
    """If nothing can run there, the target alone shows whether that is the work's fault."""
    try:
        found = place.loop.clean.recheck(commit, place.row.id, place.busy)
    except CannotSetUp as cause:
        refusal = cause.refusal
    else:
        if found.passed:
            return None
        refusal = Refusal.of_report(found)
    if refusal.cannot_run:
        try_gates(place)
    return refusal


def _explained(place: ItemWorktree, tip: str, refusal: Refusal) -> Refusal:
    """The same gates have just passed in the item's worktree. Say what differs."""
    if place.base() != tip:
        summary = f"it passed alone, and fails on top of {place.loop.target.name}"
    else:
        summary = "it passed in its worktree, and fails in a clean checkout of its commit"
    details = [
        *refusal.details,
        "A clean checkout has only what is committed, with the packages that the lock files name.",
    ]
    if left_out := [p for p in place.contents().left_out() if not place.loop.clean.has(p)]:
        summary += f", which lacks {prose.some(left_out)} (git does not keep that)"
        details.append(
            f"No commit holds {prose.some(left_out, 30)}. Such a file is ignored, or a run of the "
            "tests made it. If it is part of the work, change .gitignore or use `git add -f`."
        )
    return refusal._replace(summary=f"{summary}: {refusal.summary}", details=details)


def _drop_what_the_gates_made(place: ItemWorktree) -> None:
    """A file that the clean checkout has made again, such as a build, is not worth keeping."""
    top = place.worktree.top
    with contextlib.suppress(GateworkError, OSError):  # Then it is set aside.
        for path, state in place.worktree.loose().items():
            if state in (IGNORED, UNTRACKED) and place.loop.clean.has_same(path, top):
                (top / path).unlink()


def _propose(place: ItemWorktree, proposals: Proposals, commit: str) -> None:
    """If that fails, the closed work stays on the item's branch, and the next run proposes it."""
    place.doing = "proposing"
    with place.loop.target.scratch(commit) as scratch:
        text = report.markdown(None, [store.find(open_at(scratch.root), place.row.id)])
    try:
        place.url = proposals.propose(place.row, place.worktree.ref, commit, text)
    except Unreachable as cause:
        place.loop.stop(f"{cause}. {cause.fix}")
        reason = "it has passed, and could not be proposed"
        raise Parked(outcomes.CIRCUMSTANCES, f"{reason}; the next run does that") from cause


def take_up_again(place: ItemWorktree, due: str) -> None:
    """Open work that was closed, to be proposed again. `due` says why."""
    _renumber_clashes(place, place.loop.target.tip(), place.save("before it is taken up"))
    place.take_back_close(due)
    place.record.count_afresh()
    place.save_with_record("open again")


def _publish(place: ItemWorktree, tip: str, commit: str) -> bool:
    """False if the target has moved on from `tip`, so that the trial proves nothing."""
    loop = place.loop
    if loop.proposals:
        _propose(place, loop.proposals, commit)
        return True
    if loop.shared.pushes:
        try:
            if not loop.shared.push(commit):
                return False
            loop.target.merge(commit, place.row.id)
            return True
        except Unreachable as cause:
            loop.stop(f"{loop.target.name} could not be pushed: {cause}")
    return loop.target.move(tip, commit)


def land(place: ItemWorktree) -> Refusal | None:
    """None if it has landed. Otherwise the item is open again, with its work on the target."""
    loop = place.loop
    place.record.refusal = None
    place.record.save(place.item())
    closed = place.save("closed")
    with place.merge_queue():
        while True:
            place.doing = "landing"
            if loop.shared.pushes or loop.proposals:
                with contextlib.suppress(Unreachable):  # The push will tell.
                    loop.shared.catch_up()
            tip = loop.target.tip()
            if place.changed_on(tip, notes_too=False, branch=closed):
                changed = Refusal(f"the item itself was changed on {loop.target.name}")
                place.take_back_close(changed.summary)
                return place.catch_up(changed)
            closed = _renumber_clashes(place, tip, closed)
            if isinstance(commit := _commit(place, tip, closed), Refusal):
                return place.catch_up(commit)
            if refusal := _recheck(place, commit):
                return place.catch_up(_explained(place, tip, refusal))
            if _publish(place, tip, commit):
                place.landed = commit
                _drop_what_the_gates_made(place)
                return None


def remove_landed(loop: LoopState, worktree: Worktree, name: str, landed: str) -> None:
    """Its worktree and its branch, unless that has a commit whose work `landed` lacks."""
    git = loop.target.git
    tip = git.run("rev-parse", worktree.ref).strip()
    landings = branches.landings(loop.home, landed, f"^{tip}")
    # The second: it was parked here, and another clone has finished it.
    is_spent = any(one["closed"] == tip for one in landings) or (
        any(one["item"] == name for one in landings) and loop.shared.has_had(worktree.branch, tip)
    )
    if is_spent:
        worktree.remove(loop.spares)
        git.run("update-ref", "-d", worktree.ref, tip)
    else:
        loop.warn(
            f"{name} is closed, and the loop's unfinished work on it is still on "
            f"{worktree.branch}. Remove that branch and its worktree when you like."
        )
