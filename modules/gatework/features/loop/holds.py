"""The items that the loop has in hand, in the words that `status` and the board show."""

import contextlib
import functools
import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gatework.config.project import Project
from gatework.features.loop import branches
from gatework.features.loop.branches import INTERRUPTED, LANDED, PARKED, PROPOSED, WORKING
from gatework.features.loop.repository import Repository
from gatework.support import clock, files, layout, locks, prose, sealed
from gatework.support.sealed import Json
from gatework.work import ids
from gatework.work.elsewhere import NOTED, Driver, Hold
from gatework.work.item import EVIDENCE, FILE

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
    since: str = ""  # what a person has done, so that the next run takes it: it was …
    target: str = "HEAD"  # what a parked item's branch is compared with
    url: str | None = None  # of its pull request
    pr: bool = False  # it is for a run with --pr
    uncommitted: str = ""  # the item's folder, if the loop leaves it out for changes there

    @property
    def next(self) -> str:
        if self.state == LANDED:
            return f"git merge {shlex.quote(self.branch)}"
        if self.uncommitted:
            return f"git add {shlex.quote(self.uncommitted)} && git commit"
        if self.url and not (self.worktree or self.since):
            return f"gh pr view {shlex.quote(self.url)} --web"
        if self.state == PARKED and not self.since:
            return f"git diff {shlex.quote(f'{self.target}...{self.branch}')}"
        if self.state == WORKING:
            return "gatework status"
        return "gatework loop --pr" if self.pr else "gatework loop"

    @property
    def _remark(self) -> str:
        said = {
            WORKING: "the loop is working on it",
            INTERRUPTED: "the loop was interrupted, and has more to do on it",
            PARKED: "parked by the loop",
            PROPOSED: "proposed",
            LANDED: f"landed on {self.branch}",
        }[self.state]
        if self.uncommitted:
            return f"{said}, and changed since: the loop leaves it out until that is committed"
        if self.since:
            return f"{said}, and {self.since} since: the next run goes on with it"
        return f"{said}: {self.reason}" if self.reason else said

    def _account(self, name: str) -> Iterator[str]:
        if self.reason not in self._remark:
            yield f"Why it was parked: {self.reason}"
        if self.state == LANDED:
            yield "Its gates have passed. It closes here once that branch is merged."
        elif self.state == PROPOSED:
            yield f"Its gates have passed, and its work is on the branch {self.branch}."
            yield f'For a change, run `gatework note {name} "TEXT"` and then `gatework loop --pr`.'
        elif self.reason == REJECTED:
            yield "A new note, or --retry, has `gatework loop --pr` begin it again."
        elif self.worktree:
            yield f"Its work is in {self.worktree}, on the branch {self.branch}."
            yield f"The logs of its attempts are in {layout.STATE}/loop/{name}."
        else:
            yield f"Its work is on the branch {self.branch}."

    def as_hold(self, name: str, folder: Path | None = None) -> Hold:
        details = {k: v for k, v in self._asdict().items() if k not in ("since", "uncommitted")}
        return Hold(
            "loop",
            self.branch,
            self.worktree,
            self.state,
            self._remark,
            list(self._account(name)),
            self.reason,
            self.next,
            waits=bool(self.uncommitted) or (self.state == PARKED and not self.since),
            is_finished=self.state == LANDED or (self.state == PROPOSED and not self.since),
            is_closed=self.state == LANDED,
            folder=folder,
            details=details | {"is_answered": bool(self.since)},
            url=self.url,
        )


@functools.lru_cache(maxsize=256)
def _has_changed(root: Path, head: str, work: str, item_file: str) -> bool:
    """Both are commits, so the answer holds for good."""
    return Repository(root).item_changed(head, work, item_file, notes_too=True)


class _Loop:
    def __init__(self, project: Project) -> None:
        self.project, self.log = project, branches.log_file(project)

    def owns_checkout(self) -> bool:
        return branches.is_loops_worktree(self.project)

    def note_answer(self, name: str, what: str) -> None:
        branches.add_to_log(self.project, f"{name} was {what}")
        done = [*self._answers(name), what]
        with contextlib.suppress(OSError):
            # A note takes back no verdict, and of two verdicts the later one stands.
            kept = [one for one in done if one != NOTED][-1:] + [NOTED] * (NOTED in done)
            branches.answered_mark(self.project, name).write_text("\n".join(kept), "utf-8")

    def _answers(self, name: str) -> list[str]:
        try:
            text = branches.answered_mark(self.project, name).read_text("utf-8", "replace")
        except OSError:
            return []
        return text.splitlines() or ["answered"]

    @functools.cached_property
    def _uncommitted(self) -> set[Path]:
        return branches.uncommitted_items(self.project)

    @functools.cached_property
    def _tips(self) -> dict[str, str]:
        listed = Repository(self.project.root).ask("show-ref", "--head", "--heads") or ""
        return {ref: commit for commit, ref in map(str.split, listed.splitlines())}

    def _as_changed_here(self, standing: _Standing, folder: Path) -> _Standing:
        """With what the person has done to a parked item in their own checkout."""
        project, path = self.project, self.project.relative(folder)
        if folder in self._uncommitted:
            return standing._replace(uncommitted=path)
        if standing.since:
            return standing
        head, work = self._tips.get("HEAD"), self._tips.get(f"refs/heads/{standing.branch}")
        is_changed = head and work and _has_changed(project.root, head, work, f"{path}/{FILE}")
        return standing._replace(since="changed") if is_changed else standing

    def _proposed(self, name: str, known: Proposal) -> Hold:
        is_merged = known.state == LANDED
        branch = known.base if is_merged else branches.proposed_branch(self.project, name)
        reason = REJECTED if known.state == PARKED else ""
        since = "" if is_merged else " and ".join(self._answers(name))
        standing = _Standing(known.state, branch, reason, since=since, url=known.url, pr=True)
        return standing.as_hold(name)

    def _begun(self, name: str, said: Json, unparked: str, known: Proposal | None) -> Hold:
        project, root = self.project, branches.worktree_root(self.project, name)
        has_target = said.get("pr") or said.get("target") in branches.targets(project)
        is_parked = said.get("state") == PARKED
        standing = _Standing(
            PARKED if is_parked else unparked,
            branches.item_branch(project, name),
            prose.one_line(str(said.get("reason", ""))),
            project.relative(root) if root.is_dir() else None,
            " and ".join(self._answers(name)) if is_parked else "",
            said["target"] if has_target else "HEAD",
            known.url if known else None,
            bool(known or said.get("pr")),
        )
        there = root / project.relative(project.active) / str(said.get("folder"))
        is_closed_here = (project.archive / there.name).is_dir()  # by a person, meanwhile
        asks_there = is_parked and there.is_dir() and not is_closed_here
        if is_parked and not standing.pr:
            standing = self._as_changed_here(standing, project.active / there.name)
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
