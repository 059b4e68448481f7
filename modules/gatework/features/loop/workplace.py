"""An item in its worktree: reading it, sending it events, and putting its work on the target."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gatework.checks import Context, Mode
from gatework.config.project import Project
from gatework.engine import gates
from gatework.engine.moves import Event
from gatework.evidence import gate_config, ledgers
from gatework.features.loop import outcomes, setting_up
from gatework.features.loop.crew import Crew
from gatework.features.loop.outcomes import Interrupted, Parked, Refusal
from gatework.features.loop.record import Record
from gatework.features.loop.repository import Repository
from gatework.features.loop.worktree import CHECKED_OUT, ON_TRIAL, Worktree
from gatework.service import steps
from gatework.service.opening import open_at
from gatework.service.results import Step
from gatework.support import clock, prose
from gatework.work import store
from gatework.work.index import Row
from gatework.work.item import EVIDENCE, Item
from gatework.work.sessions import Caller

# What the loop does to an item is an agent's doing: it may neither approve nor sign off.
LOOP = Caller("loop", unseen=True, is_loop=True)


class Workplace:
    def __init__(self, crew: Crew, row: Row) -> None:
        self.crew, self.row = crew, row
        self.worktree = Worktree(crew.home, row.id)
        self.git = Repository(self.worktree.root, **self.worktree.git.own_env)
        self.record = Record()
        self.doing = "making its worktree"
        self.is_in_gate = False  # it waits for a command, and has nothing unsaved

    def open(self) -> bool:
        """Make the worktree, or put right what a kill left of it. True if work had begun."""
        worktree, git = self.worktree, self.crew.target.git
        own, theirs = git.commit_at(worktree.ref), self.crew.remote.tip_of(worktree.branch)
        commit = own or theirs or self.crew.target.tip()
        if own is None:
            git.run("update-ref", worktree.ref, commit, "")
        if own is None or not worktree.has(CHECKED_OUT):
            worktree.make(commit)
        worktree.remove_dead_locks()
        if worktree.has(ON_TRIAL):
            worktree.end_trial()
        worktree.attach()
        if own and theirs and self.is_behind(theirs) and not worktree.unsaved():
            worktree.mark(ON_TRIAL)  # Someone has gone on with it in another clone.
            git.run("update-ref", worktree.ref, theirs, own)
            worktree.end_trial()
        self.record = Record.of(self.unchecked_item())
        return bool(own or theirs)

    def is_behind(self, theirs: str) -> bool:
        """Whether the remote's branch has gone on from ours."""
        own = self.crew.target.git.run("rev-parse", self.worktree.ref).strip()
        return own != theirs and self.crew.remote.has_had(self.worktree.branch, own)

    def project(self) -> Project:
        """Under the config that the worktree has, with the run's reviewer."""
        project = open_at(self.worktree.root)
        if reviewer := self.crew.reviewer:
            settings = project.config.settings | {"reviewer_command": reviewer}
            project.config = project.config._replace(settings=settings)
        return project

    def item(self) -> Item:
        return store.find(self.project(), self.row.id)

    def unchecked_item(self) -> Item:
        """For the loop's own bookkeeping, which goes on if the config there is broken."""
        return store.find(self.worktree.as_home, self.row.id)

    def context(self) -> Context:
        return gates.context(self.item(), LOOP, Mode.LOOK)

    @contextmanager
    def _busy(self, what: str) -> Iterator[None]:
        self.doing, self.is_in_gate = f"running {what}", True
        try:
            yield
        finally:
            self.is_in_gate = False
        if self.crew.interrupted:
            raise Interrupted

    def send(self, kind: str, **details: Any) -> Step:
        step = steps.take(self.item(), Event(kind, LOOP, busy=self._busy, **details))
        if self.crew.interrupted:  # Ctrl-C may have ended a git process that a gate relied on.
            raise Interrupted
        return step

    def save(self, what: str, *, even_if_empty: bool = False) -> str:
        return self.worktree.commit(f"{self.row.id}: {what}", even_if_empty=even_if_empty)

    def set_up(self) -> None:
        self.doing = "setting up"
        setting_up.set_up(self.worktree, self.crew.is_interrupted)

    def base(self) -> str:
        """The commit of the target that the work stands on."""
        return self.git.run("merge-base", self.crew.target.ref, self.worktree.ref).strip()

    def changed_on(self, ref: str, *, notes_too: bool, branch: str | None = None) -> bool:
        """Whether someone has changed the item on `ref` since the item's branch left that."""
        git = self.crew.target.git
        base = git.ask("merge-base", ref, branch or self.worktree.ref)
        folder = self.row.path.rpartition("/")[0]
        changed = git.changed(base, ref, folder) if base else []
        return any(notes_too or not path.startswith(f"{folder}/{EVIDENCE}/") for path in changed)

    def take_back_close(self, reason: str) -> None:
        if self.item().is_closed:
            self.send("rework", reason=prose.clip(reason, 200))

    def try_on(self, tip: str) -> list[str]:
        """Begin a trial: the saved work on top of that commit. Returns the files that conflict."""
        worktree, has_moved = self.worktree, self.base() != tip
        worktree.mark(ON_TRIAL)
        worktree.go_to(tip)
        rules = gate_config.fingerprints(self.project())
        conflicts = worktree.squash(worktree.ref)
        ours = self.git.prefix + self.crew.home.relative(self.crew.home.work)
        if stuck := [path for path in conflicts if path.startswith(f"{ours}/")]:
            reason = f"{prose.some(stuck)} was also changed on {self.crew.target.name}"
            raise Parked(outcomes.GATES, f"{reason}: merge that branch in the item's worktree")
        if has_moved:
            self._begin_at(tip, rules)
            self.doing = "setting up"
            setting_up.set_up_again(worktree, self.crew.is_interrupted)
        return conflicts

    def _begin_at(self, commit: str, rules: dict[str, str]) -> None:
        """The item's work is what differs from that commit, whose gate config it must keep."""
        item, moment = self.item(), {"at": clock.now(), "commit": commit}
        with item.project.lock():
            ledger = ledgers.read(item)
            ledger |= {key: ledger[key] | moment for key in ("began", "since") if key in ledger}
            ledgers.save(item, ledger | {"config": moment | {"files": rules, "own_files": True}})

    def keep_trial(self, refusal: Refusal | None) -> None:
        """Go on from the trial: it becomes the item's branch."""
        if refusal:
            self.take_back_close(refusal.summary)
            self.record.refusal = refusal
        self.record.save(self.unchecked_item())
        commit = self.save(f"the work so far, on {self.crew.target.name}", even_if_empty=True)
        self.git.run("update-ref", self.worktree.ref, commit)
        self.worktree.attach()
        self.worktree.unmark(ON_TRIAL)

    def conflict(self, paths: list[str]) -> Refusal:
        self.record.conflicts = paths
        advice = (
            f"Your work was put on top of {self.crew.target.name}, where other work had landed. "
            "Settle each conflict in the files so that both hold, and remove its markers."
        )
        summary = f"it conflicts with {self.crew.target.name} in {prose.some(paths)}"
        return Refusal(summary, [advice, *paths])

    def catch_up(self) -> Refusal | None:
        """Put the saved, open work on the target as it stands. A conflict is left for an agent."""
        if (tip := self.crew.target.tip()) == self.base():
            return None
        conflicts = self.try_on(tip)
        refusal = self.conflict(conflicts) if conflicts else None
        self.keep_trial(refusal)
        return refusal
