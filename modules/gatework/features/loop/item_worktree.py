"""An item in its worktree: reading it, sending it events, and putting its work on the target."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from gatework.checks import Context, Mode
from gatework.config.project import Project
from gatework.engine import gates
from gatework.engine.moves import Event
from gatework.evidence import gate_config, ledgers
from gatework.evidence.ledgers import GateConfig
from gatework.features.loop import outcomes, rechecking, saving
from gatework.features.loop.loop_state import LoopState
from gatework.features.loop.outcomes import LOOP, CannotSetUp, Interrupted, Parked, Refusal
from gatework.features.loop.record import AttemptLog
from gatework.features.loop.repository import Repository
from gatework.features.loop.setting_up import SetUp
from gatework.features.loop.worktree import Worktree
from gatework.git import history
from gatework.git.command import names
from gatework.service import steps
from gatework.service.opening import open_at
from gatework.service.results import Step
from gatework.support import clock, prose
from gatework.support.errors import GateworkError
from gatework.work import logs, store
from gatework.work.index import Row
from gatework.work.item import Item


class ItemCopy:
    """An item as one of the loop's worktrees has it."""

    def __init__(self, loop: LoopState, row: Row, worktree: Worktree) -> None:
        self.loop, self.row, self.worktree = loop, row, worktree
        self.git = Repository(worktree.root, **worktree.git.own_env)
        self.doing = "waiting its turn"
        self.is_in_gate = False  # it waits for a command, and has nothing unsaved

    def project(self) -> Project:
        """Under the config that the worktree has, with the run's reviewer."""
        project = open_at(self.worktree.root)
        if reviewer := self.loop.reviewer:
            project.config.settings.reviewer_command = reviewer
        return project

    def item(self) -> Item:
        return store.find(self.project(), self.row.id)

    def unchecked_item(self) -> Item:
        """For the loop's own bookkeeping, which goes on if the config there is broken."""
        return store.find(self.worktree.as_home, self.row.id)

    def context(self) -> Context:
        return gates.context(self.item(), LOOP, Mode.LOOK)

    @contextmanager
    def busy(self, what: str) -> Iterator[None]:
        self.doing, self.is_in_gate = f"running {what}", True
        try:
            yield
        finally:
            self.is_in_gate = False
        if self.loop.interrupted:
            raise Interrupted

    def send(self, kind: str, **details: Any) -> Step:
        step = steps.take(self.item(), Event(kind, LOOP, busy=self.busy, **details))
        if self.loop.interrupted:  # Ctrl-C may have ended a git process that a gate relied on.
            raise Interrupted
        return step

    def take_back_close(self, reason: str) -> None:
        if self.item().is_closed:
            self.send("rework", decide=rechecking.rework, reason=prose.clip(reason, 200))


class Trial(ItemCopy):
    """An item's saved work on top of a commit of the target, away from the item's own worktree."""

    def add_work(self, tip: str, work: str, *, has_moved: bool) -> None:
        self.tip, rules = tip, gate_config.fingerprints(self.project())
        self.conflicts = self.worktree.squash(work)
        ours = self.git.prefix + self.loop.home.relative(self.loop.home.work)
        if stuck := [path for path in self.conflicts if path.startswith(f"{ours}/")]:
            reason = f"{prose.some(stuck)} was also changed on {self.loop.target.name}"
            raise Parked(outcomes.GATES, f"{reason}: merge that branch in the item's worktree")
        if has_moved:
            self._begin_at(tip, rules)

    def _begin_at(self, commit: str, rules: dict[str, str]) -> None:
        """The item's work is what differs from that commit, whose gate config it must keep."""
        item, now = self.item(), clock.now()
        with item.project.lock():
            ledger = ledgers.read(item)
            for moment in filter(None, (ledger.began, ledger.since)):
                moment.at, moment.commit = now, commit
            ledger.config = GateConfig(at=now, commit=commit, files=rules, own_files=True)
            ledgers.save(item, ledger)

    def commit(self, what: str) -> str:
        """It moves no branch."""
        git = self.worktree.git
        git.stage(git.uncommitted("--ignore-submodules=all"))
        return git.commit_index(self.tip, f"{self.row.id}: {what}")


class ItemWorktree(ItemCopy):
    """The item in its own worktree, where its agents work."""

    def __init__(self, loop: LoopState, row: Row) -> None:
        super().__init__(loop, row, Worktree(loop.home, row.id))
        self.logs = loop.home.state / "loop" / row.id
        self.record = AttemptLog(self.logs / "refusal.log")
        self.landed = ""  # the commit that has landed, or was proposed
        self.url: str | None = None  # of its pull request

    @property
    def attempt_log(self) -> Path:
        """That of the latest attempt."""
        return self.logs / f"attempt-{len(self.record.attempts)}.log"

    def say(self, text: str) -> None:
        self.loop.news.put(f"{self.row.id} {text}")

    def open(self) -> bool:
        """Make the worktree, or put right what a kill left of it. True if work had begun."""
        worktree, git = self.worktree, self.loop.target.git
        self.doing = "making its worktree"
        self.loop.branches.taken(worktree.ref)
        own, theirs = git.commit_at(worktree.ref), self.loop.shared.tip_of(worktree.branch)
        proposed = self.loop.proposals.head(self.row) if self.loop.proposals else None
        commit = own or theirs or proposed or self.loop.target.tip()
        if own is None:
            worktree.remove()  # While it still shows what its last commit had.
            git.run("update-ref", "--create-reflog", worktree.ref, commit, "")
        if not worktree.is_whole:
            worktree.make(commit)
        worktree.remove_dead_locks()
        worktree.attach()
        self.setting_up().after_a_kill()
        if own and theirs and self.is_behind(theirs) and not self.contents().unsaved():
            worktree.move_to(theirs)  # Someone has gone on with it in another clone.
        self.record = self.record.read_from(item := self.unchecked_item())
        if not (own or theirs or proposed):
            self.record.base = commit
        self._lend_notes(item)
        return bool(own or theirs or proposed)

    def _lend_notes(self, item: Item) -> None:
        """Let the agent and the reviewer read the checkout's notes. No commit gets them."""
        home = self.loop.home
        item.project.state_path()  # It makes git ignore the folder.
        for file in logs.entries(home, (home.root / self.row.path).parent, logs.NOTES):
            copy = logs.lent(item.project, item.folder, logs.NOTES) / file.parent.name
            shutil.copytree(file.parent, copy, dirs_exist_ok=True)

    def take_back_from_agent(self, before: str) -> bool:
        """Whatever it did to its branch. `before` is the commit that it was given.

        False if it has destroyed the worktree, which is then as it was at that commit.
        """
        worktree, git = self.worktree, self.loop.target.git
        began_on = git.run("merge-base", self.loop.target.tip(), before).strip()
        is_whole = worktree.is_whole and worktree.root.is_dir()
        if not (git.commit_at(worktree.ref) and git.contains(worktree.ref, began_on)):
            git.run("update-ref", "--create-reflog", worktree.ref, before)
        if not is_whole:
            worktree.make(worktree.ref)
        worktree.remove_dead_locks()
        worktree.forget_unfinished_command()
        worktree.attach()
        return is_whole

    def is_behind(self, theirs: str) -> bool:
        """Whether the remote's branch has gone on from ours."""
        own = self.loop.target.git.run("rev-parse", self.worktree.ref).strip()
        return own != theirs and self.loop.shared.has_had(self.worktree.branch, own)

    def save(self, what: str, *, even_if_empty: bool = False) -> str:
        message = f"{self.row.id}: {what}"
        saving.show_hidden_changes(self.worktree)
        return saving.commit(self.contents(), self.base(), message, even_if_empty=even_if_empty)

    def save_with_record(self, what: str, *, even_if_empty: bool = False) -> str:
        with suppress(GateworkError):  # An agent may have left the item unreadable.
            self.record.save(self.unchecked_item())
        return self.save(what, even_if_empty=even_if_empty)

    def contents(self) -> saving.Contents:
        return saving.Contents(self.worktree, self.loop.copied)

    def setting_up(self) -> SetUp:
        return SetUp(self.worktree, self.loop.origin, self.loop.copied, self.loop.is_interrupted)

    def set_up(self) -> Refusal | None:
        """Once there is work, that may be why it fails, as with a conflict in a lock file."""
        self.doing = "setting up"
        try:
            self.setting_up().as_needed(self.loop.spares)
        except CannotSetUp as cause:
            if not self.changed_code(self.base(), self.worktree.ref):
                raise
            return cause.refusal
        return None

    def changed_code(self, old: str, new: str) -> bool:
        """Whether those commits differ outside the work folder."""
        work = f"{self.loop.home.relative(self.loop.home.work)}/"
        return any(not path.startswith(work) for path in self.git.changed(old, new))

    def base(self) -> str:
        """The commit of the target that the work stands on."""
        target = self.loop.target
        return target.git.run("merge-base", target.tip(), self.worktree.ref).strip()

    def would_publish_more(self) -> bool:
        """With --pr: whether its branch has commits that are neither its own nor on the base."""
        if (proposals := self.loop.proposals) is None:
            return False
        base = self.record.base  # No other branch may have that any more.
        if base and not self.loop.target.git.contains(self.loop.target.tip(), base):
            return True
        return proposals.has_others_commits(self.row, self.worktree.ref)

    def changed_on(self, ref: str, *, notes_too: bool, branch: str | None = None) -> bool:
        """Whether someone has changed the item on `ref` since the item's branch left that."""
        work = branch or self.worktree.ref
        return self.loop.target.git.item_changed(ref, work, self.row.path, notes_too=notes_too)

    def other_items_changed_by(self, work: str, base: str, tip: str) -> set[str]:
        """What the work has merged from the target's `tip` is no change of its own."""
        found = self._other_items_changed(base, work)
        return found and found & self._other_items_changed(tip, work)

    def _other_items_changed(self, old: str, new: str) -> set[str]:
        """Those of `old` that `new` changes or deletes. To add a note is no change."""
        home, git, found = self.loop.home, self.git, set()
        folders = [f"{home.relative(folder)}/" for folder in (home.active, home.archive)]
        for path in git.changed(old, new, *folders):
            _, name, *inner = PurePosixPath(path).relative_to(home.relative(home.work)).parts
            is_note = "/".join(inner).startswith(f"{logs.NOTES.folder}/")
            if not is_note or history.has(git, f"{old}:./{path}"):
                found.add(name)
        found.discard(self.row.path.split("/")[-2])
        listed = names(git.run("ls-tree", "-z", "--name-only", old, *folders)) if found else []
        return found & {PurePosixPath(path).name for path in listed}

    @contextmanager
    def merge_queue(self) -> Iterator[None]:
        self.doing = "in the merge queue"
        while not self.loop.merge_queue.acquire(timeout=0.05):
            if self.loop.interrupted:
                raise Interrupted
        try:
            yield
        finally:
            self.loop.merge_queue.release()

    @contextmanager
    def on_top_of(self, tip: str, work: str) -> Iterator[Trial]:
        base = self.base()
        has_moved = base != tip
        ours = self.other_items_changed_by(work, base, tip) if has_moved else set()
        if both := ours and ours & self._other_items_changed(base, tip):
            # Items are so alike that git could take another for the one that has moved.
            reason = (
                f"it changes {prose.some(sorted(both))}, as {self.loop.target.name} has done since"
            )
            folder = self.loop.home.relative(self.loop.home.work)
            paths = (f"{folder}/*/{name}/*" for name in sorted(both))
            undo = shlex.join(["git", "restore", f"--source={base[:12]}", *paths])
            raise Parked(outcomes.GATES, f"{reason}. Undo that in its worktree: {undo}")
        with self.loop.target.scratch(tip) as scratch:
            trial = Trial(self.loop, self.row, scratch)
            trial.add_work(tip, work, has_moved=has_moved)
            yield trial

    def conflict(self, paths: list[str]) -> Refusal:
        self.record.conflicts = paths
        advice = (
            f"The work was put on top of {self.loop.target.name}, where other work had landed. "
            "Settle each conflict in the files so that both hold, and remove its markers."
        )
        summary = f"it conflicts with {self.loop.target.name} in {prose.some(paths)}"
        return Refusal(summary, [advice, *paths])

    def catch_up(self, refusal: Refusal | None = None) -> Refusal | None:
        """Put the work on the target as it stands. A conflict is left for an agent.

        With a refusal, its own or the one given, the item is open again.
        """
        if (tip := self.loop.target.tip()) == self.base():
            self._note(self, refusal)
            return refusal
        with self.on_top_of(tip, self.save("before it is moved")) as trial:
            refusal = self.conflict(trial.conflicts) if trial.conflicts else refusal
            self.record.base = tip
            self._note(trial, refusal)
            commit = trial.commit(f"the work so far, on {self.loop.target.name}")
        self.worktree.move_to(commit)
        return refusal

    def _note(self, copy: ItemCopy, refusal: Refusal | None) -> None:
        if refusal:
            copy.take_back_close(refusal.summary)
            self.record.refusal = refusal
        self.record.save(copy.unchecked_item())
