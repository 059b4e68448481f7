"""The items that the loop has in hand, in the words that `status` and the board show."""

import contextlib
import json
import shlex
from pathlib import Path
from typing import NamedTuple

from gatework.config.project import Project
from gatework.features.loop import branches
from gatework.features.loop.branches import INTERRUPTED, LANDED, PARKED, PROPOSED, WORKING
from gatework.support import clock, files, layout, locks, prose, sealed
from gatework.support.sealed import Json
from gatework.work import ids
from gatework.work.elsewhere import Driver, Hold
from gatework.work.item import EVIDENCE

REJECTED = "its pull request was closed without a merge"


class Proposal(NamedTuple):
    """What the last run with --pr learned of a pull request. Nothing else asks GitHub."""

    state: str  # proposed, parked or landed
    url: str
    base: str
    moved: float  # when the item last moved on the base


def _proposals_folder(project: Project) -> Path:
    return branches.folder(project) / "proposals" / branches.branch_prefix(project)


def proposals(project: Project) -> dict[str, Proposal]:
    """By the item's ID."""
    found = {}
    for file in _proposals_folder(project).glob("*.json"):
        with contextlib.suppress(OSError, ValueError, TypeError):  # The next run writes it again.
            found[file.stem] = Proposal(**json.loads(file.read_bytes()))
    return found


def keep(project: Project, name: str, proposal: Proposal | None) -> None:
    """None forgets it."""
    file = _proposals_folder(project) / f"{name}.json"
    if proposal:
        files.write(file, json.dumps(proposal._asdict()), sync=False)
    else:
        files.remove(file)


def _has_arrived(project: Project, name: str, proposal: Proposal) -> bool:
    """Whether this checkout has had the merge, and has reopened the item since."""
    earlier = map(sealed.read, (project.active / name / EVIDENCE).glob("closing-*.json"))
    return any((clock.epoch(one["at"]) or 0) > proposal.moved for one in earlier if one)


def _is_running(project: Project) -> bool:
    try:
        return locks.is_locked(branches.lock(project))
    except OSError:  # A sandbox keeps git's folder read-only.
        return False


class _Standing(NamedTuple):
    """Where the loop has got to with an item, as the item's JSON gives it."""

    state: str
    branch: str  # the item's; once it has landed, the target
    reason: str = ""  # why it is parked
    worktree: str | None = None
    is_answered: bool = False  # by a person, since it was parked
    target: str = "HEAD"  # what a parked item's branch is compared with
    url: str | None = None  # of its pull request
    pr: bool = False  # it is for a run with --pr

    @property
    def next(self) -> str:
        if self.state == LANDED:
            return f"git merge {shlex.quote(self.branch)}"
        if self.url and not self.worktree:
            return f"gh pr view {shlex.quote(self.url)} --web"
        if self.state == PARKED and not self.is_answered:
            return f"git diff {shlex.quote(f'{self.target}...{self.branch}')}"
        if self.state == WORKING:
            return "gatework status"
        return "gatework loop --pr" if self.pr else "gatework loop"

    def as_hold(self, name: str, folder: Path | None = None) -> Hold:
        answered = "a person has answered; the next run goes on with it"
        why = answered if self.is_answered else prose.clip(self.reason, 200)
        label, remark = {
            WORKING: ("The loop is on it", "the loop is working on it"),
            INTERRUPTED: ("The loop was interrupted", "the loop has more to do on it"),
            PARKED: ("Parked", f"parked by the loop: {why}"),
            PROPOSED: ("Proposed", "proposed"),
            LANDED: (f"Landed on {self.branch}", f"landed on {self.branch}"),
        }[self.state]
        account = [f"Parked by the loop: {self.reason}" if self.reason else "The loop has it."]
        if self.state == LANDED:
            account = [f"The loop has landed it. To get its work, run `{self.next}`."]
        elif self.state == PROPOSED:
            account = [
                f"The loop has proposed it, on the branch {self.branch}.",
                f'For a change, run `gatework note {name} "TEXT"` and then `gatework loop --pr`.',
            ]
        elif self.reason == REJECTED:
            account.append("A new note, or --retry, has `gatework loop --pr` begin it again.")
        elif self.worktree:
            account.append(f"Its work is in {self.worktree}, on the branch {self.branch}.")
            account.append(f"The logs of its attempts are in {layout.STATE}/loop/{name}.")
        else:
            account.append(f"Its work is on the branch {self.branch}.")
        return Hold(
            "loop",
            self.branch,
            self.worktree,
            label,
            remark,
            account,
            self.reason,
            self.next,
            is_at_work=self.state == WORKING,
            waits=self.state == PARKED,
            is_closed=self.state == LANDED,
            folder=folder,
            details=self._asdict(),
            url=self.url,
        )


class _Loop:
    def __init__(self, project: Project) -> None:
        self.project, self.log = project, branches.log_file(project)

    def owns_checkout(self) -> bool:
        return branches.is_loops_worktree(self.project)

    def note_answer(self, name: str, line: str) -> None:
        branches.add_to_log(self.project, line)
        with contextlib.suppress(OSError):
            branches.answered_mark(self.project, name).touch()

    def _proposed(self, name: str, known: Proposal) -> Hold:
        is_merged = known.state == LANDED
        branch = known.base if is_merged else branches.proposed_branch(self.project, name)
        reason = REJECTED if known.state == PARKED else ""
        return _Standing(known.state, branch, reason, url=known.url, pr=True).as_hold(name)

    def _begun(self, name: str, said: Json, unparked: str, known: Proposal | None) -> Hold:
        project, root = self.project, branches.worktree_root(self.project, name)
        has_target = said.get("pr") or said.get("target") in branches.targets(project)
        standing = _Standing(
            PARKED if said.get("state") == PARKED else unparked,
            branches.item_branch(project, name),
            prose.one_line(str(said.get("reason", ""))),
            project.relative(root) if root.is_dir() else None,
            branches.answered_mark(project, name).exists(),
            said["target"] if has_target else "HEAD",
            known.url if known else None,
            bool(known or said.get("pr")),
        )
        there = root / project.relative(project.active) / str(said.get("folder"))
        is_closed_here = (project.archive / there.name).is_dir()  # by a person, meanwhile
        asks_there = standing.state == PARKED and there.is_dir() and not is_closed_here
        return standing.as_hold(name.upper(), there if asks_there else None)

    def holds(self) -> dict[str, Hold]:
        """Each item that the loop has begun or proposed, or has landed where HEAD lacks it."""
        project = self.project
        if not branches.folder(project).is_dir() or self.owns_checkout():
            return {}
        unparked = WORKING if _is_running(project) else INTERRUPTED
        known = {
            name: one
            for name, one in proposals(project).items()
            if not _has_arrived(project, name, one)
        }
        found = {ids.key(name): self._proposed(name, one) for name, one in known.items()}
        for name, said in branches.of_items(project).items():
            found[ids.key(name)] = self._begun(name, said, unparked, known.get(name.upper()))
        return found | {
            ids.key(landing["item"]): _Standing(LANDED, target).as_hold(landing["item"])
            for target in branches.targets(project)
            for landing in branches.unmerged(project, target)
        }


def loop(project: Project) -> Driver:
    """How the core learns what the loop holds."""
    return _Loop(project)
