"""Which item the loop takes next, and which it leaves alone."""

import contextlib
from collections.abc import Collection, Iterator

from gatework import agents
from gatework.config.project import Project
from gatework.features.loop import branches, outcomes
from gatework.features.loop.item_worktree import ItemWorktree
from gatework.features.loop.loop_state import LoopState
from gatework.features.loop.proposals import Proposals
from gatework.service import queries
from gatework.support.errors import GateworkError
from gatework.teams import audit_since
from gatework.work import claims, elsewhere, ids, index, store, withdrawn
from gatework.work.family import Family
from gatework.work.index import Row
from gatework.work.item import COMPLETE
from gatework.work.schedule import Schedule


def uncommitted(home: Project, rows: list[Row]) -> list[Row]:
    """The items that are new or changed in the person's checkout. The loop cannot see that."""
    folders = branches.uncommitted_items(home)
    return [row for row in rows if (home.root / row.path).parent in folders]


class _LoopsSchedule(Schedule):
    """To the loop, the items that it has begun are not someone else's."""

    def __init__(self, rows: list[Row], taken: Collection[str]) -> None:
        super().__init__(rows)
        self._taken = taken

    def claimed(self, project: Project) -> Collection[str]:
        return self._taken


class Chooser:
    def __init__(self, loop: LoopState) -> None:
        self.loop, home = loop, loop.home
        self._in_checkout = index.items(home)
        # With --pr, what counts is whether the remote has an item.
        self.uncommitted = [] if loop.proposals else uncommitted(home, self._in_checkout)
        self.passed_over = {row.key for row in self.uncommitted}  # also what was taken
        # The target does not know of a withdrawal that is not committed yet.
        unwanted = withdrawn.among(home, self._in_checkout, Family(self._in_checkout))
        self.passed_over.update(ids.key(one.item) for one in unwanted.values())
        self.left: dict[str, str] = {}  # by ID: why a ready item is not taken
        self.leaves_parked = False
        self._holds = elsewhere.holds(home)
        self._known: set[str] | None = None

    def ready(self, project: Project, rows: list[Row]) -> tuple[Schedule, list[Row]]:
        """Of the target's items, those that the run may take, the most urgent first."""
        if self._known is None or self.loop.options.take_new:
            self._known = {row.key for row in rows}
        schedule = _LoopsSchedule(rows, self.loop.shared.claims())
        found = queries.select(project, rows, self.loop.options.query, schedule)
        allowed = self._known - self.passed_over
        return schedule, [row for row in found if row.key in allowed]

    def compare_with_base(self, proposals: Proposals, rows: list[Row]) -> list[str]:
        """`rows` are the base's. Returns the items that are ready only in the person's checkout."""
        proposals.note_merges(rows)
        home, there = self.loop.home, index.by_key(rows)
        schedule = _LoopsSchedule(self._in_checkout, ())
        for row in queries.select(home, self._in_checkout, self.loop.options.query, schedule):
            if row.key not in there:
                self.left[row.id] = f"it is not on {self.loop.target.name}: commit and push it"
            elif (
                there[row.key].is_closed
                and row.id not in proposals.merged
                and proposals.is_changed_here(row)
            ):
                self.left[row.id] = proposals.lacks_changes
        return list(self.left)

    def without_deliverables(self) -> list[Row]:
        """Of the items that are ready in the person's checkout. A parent needs none."""
        rows, schedule = self._in_checkout, Schedule(self._in_checkout)
        ready = queries.select(self.loop.home, rows, self.loop.options.query, schedule)
        return [row for row in ready if not (row.total or schedule.family.is_finished_parent(row))]

    def is_new(self, row: Row) -> bool:
        return self._known is not None and row.key not in self._known

    def _why_it_stays_parked(self, row: Row) -> str | None:
        loop, name, target = self.loop, row.id.lower(), self.loop.target.ref
        place = ItemWorktree(loop, row)
        own, theirs = branches.of_items(loop.home), loop.shared.branches()
        tip = loop.shared.tip_of(place.worktree.branch) if name in theirs else None
        is_ours = name in own and not (tip and place.is_behind(tip))
        said = own[name] if is_ours else theirs.get(name, {})
        if said.get("state") != branches.PARKED:
            return None
        if unfinished := place.worktree.unfinished_command():
            return f"finish or abort the `git {unfinished}` in its worktree"
        if loop.options.retry or said["cause"] == outcomes.CIRCUMSTANCES:
            return None
        if branches.answered_mark(loop.home, row.id).exists():
            return None
        if said["cause"] == outcomes.REVIEW and loop.reviewer:
            return None
        if place.worktree.is_whole and place.contents().unsaved():  # Such as an approval.
            return None
        branch = None if is_ours else tip
        if loop.proposals and loop.proposals.has_new_note(row, branch or place.worktree.ref):
            return None
        refs = [target] if loop.proposals else [target, "HEAD"]  # A dry run has not merged HEAD.
        if any(place.changed_on(ref, notes_too=True, branch=branch) for ref in refs):
            return None
        where = "" if is_ours else f" on {loop.shared.name}/{place.worktree.branch}"
        return f"parked{where}: {said['reason']}"

    def _why_its_proposal_waits(self, row: Row) -> str | None:
        """Work that a run with --pr has finished is not done again without, nor the other way."""
        proposals, hold = self.loop.proposals, self._holds.get(row.key)
        if proposals is None:
            return f"it is left to --pr: {hold.url}" if hold and hold.url else None
        if hold and hold.is_closed and not hold.url:
            return hold.remark
        why = proposals.why_it_waits(row, retry=self.loop.options.retry)
        self.leaves_parked |= bool(why) and proposals.is_rejected(row)
        return why

    def may_take(self, project: Project, row: Row) -> bool:
        """Each item is asked about once."""
        self.passed_over.add(row.key)
        why, own = None, self.loop.home.root / agents.DEFAULT.worktrees_folder / row.id.lower()
        with contextlib.suppress(GateworkError):  # A dry run's item may be on the target only.
            if holder := claims.holder(store.load(project, row)):
                why = f"held by {holder}"
        if own.is_dir():
            why = f"someone has it in the worktree {self.loop.home.relative(own)}"
        why = why or self._why_its_proposal_waits(row)
        if why is None and (why := self._why_it_stays_parked(row)):
            self.leaves_parked = True
        if why:
            self.left[row.id] = why
        return why is None

    def _rows_after_merging(self) -> list[Row]:
        """The items as the target would have them once it has taken in the person's branch."""
        home, target = self.loop.home, self.loop.target
        if self.loop.proposals:
            with audit_since.as_it_was(home, target.tip()) as (_, theirs):
                self.compare_with_base(self.loop.proposals, theirs)
                return theirs
        rows = index.items(home)
        if not target.exists:
            return rows
        if not branches.unmerged(home, target.name):
            return rows
        base = target.git.ask("merge-base", "HEAD", target.ref) or "HEAD"
        changed = set(target.git.changed(base, target.ref, home.relative(home.work)))
        with audit_since.as_it_was(home, target.tip()) as (_, theirs):
            newer = {row.key: row for row in theirs if row.path in changed}
        merged = {row.key: row for row in rows} | newer
        return sorted(merged.values(), key=lambda row: row.order)

    def order(self) -> Iterator[Row]:
        """What a run with one job would take, if every item landed. It changes nothing."""
        home, rows = self.loop.home, self._rows_after_merging()
        awaited = {ids.key(name) for row in rows for name in row.blocked_by}
        waiting, done = self.ready(home, rows)[1], set[str]()
        while waiting:
            if not self.may_take(home, row := waiting.pop(0)):
                continue
            yield row
            done.add(row.key)
            frees_others = row.parent or awaited & {row.key, *row.aliases}
            if frees_others and not self.loop.proposals:  # Those wait for the merge.
                rows = [r._replace(status=COMPLETE) if r.key in done else r for r in rows]
                waiting = self.ready(home, rows)[1]
