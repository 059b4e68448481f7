"""What the clones of a team have reserved, IDs and claims, kept in one ref on the remote.

The ref holds a commit with no parent and no files, whose message is JSON. It is replaced by
compare-and-swap, so of two clones that race, one wins and the other reads again. No branch, local
ref or index is touched.
"""

import copy
import json
import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from gatework.config.project import Project
from gatework.git import history
from gatework.git.command import Git, GitError
from gatework.git.remote import Failed, Remote, Unreachable
from gatework.support import clock, files, prose, worktrees
from gatework.support.errors import FORMAT, GateworkError, NewerFormat, require_known_format
from gatework.support.hashing import fingerprint
from gatework.support.sealed import Json
from gatework.work import claims, ids, people, store
from gatework.work.item import Item
from gatework.work.sessions import Caller

REF = "refs/gatework/reservations"
TIMEOUT = 8  # seconds, for each exchange with the remote
_ATTEMPTS = 30
_PAUSES = (0, 0.1, 0.5)  # before each try of a push: another clone's may have the ref locked
_AUTHOR = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "gatework"), ("EMAIL", "gatework@localhost"))
}
# The team's pre-push hook is about code, and none is pushed here.
_PUSH = ("--no-verify", "--no-signed", "--recurse-submodules=no")
T = TypeVar("T")


def _unusable(cause: str, fix: str) -> Unreachable:
    return Unreachable("Reservations do not work", cause, fix)


class _Ref:
    """The ref on the remote."""

    def __init__(self, project: Project) -> None:
        self.git, self.name = (
            Git(project.root, **_AUTHOR),
            project.config.settings.team.remote,
        )
        self.remote = Remote(self.git, self.name, TIMEOUT)
        if cause := self.git.too_old():
            raise _unusable(cause, "Upgrade git.")
        if not self.remote.exists:
            fix = "Add that remote, or name another as team.remote in gatework.yaml."
            raise _unusable(f"there is no git remote '{self.name}'", fix)
        folder = self.git.ask("rev-parse", "--show-prefix")
        self.ref = f"{REF}-{fingerprint(folder)[:8]}" if folder else REF  # One for each project.

    def tip(self) -> str:
        """The commit that the ref holds now; empty if there is no ref yet."""
        return self.remote.tips(self.ref).get(self.ref, "")

    def read(self, tip: str) -> Json | None:
        """What that commit says. None if it was replaced before it could be fetched."""
        if not tip:
            return {"highest": {}, "claims": {}}
        if not history.has(self.git, tip):
            try:
                self.remote.fetch(self.ref, "--no-write-fetch-head")
            except Failed as error:
                if self.tip() == tip:
                    fix = f"Check that `git fetch {self.name} {self.ref}` works."
                    raise _unusable(f"they could not be fetched: {error.cause}", fix) from error
        if (commit := self.git.ask("cat-file", "commit", tip)) is None:
            return None
        try:
            state = json.loads(commit.partition("\n\n")[2])
            require_known_format(state.get("version"), self.ref)
            return {
                "highest": {name: int(number) for name, number in state["highest"].items()},
                "claims": {name: dict(claim) for name, claim in state["claims"].items()},
            }
        except NewerFormat as error:
            raise _unusable(
                f"{self.ref} was {error.problem.message}", "Upgrade gatework."
            ) from error
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            afresh = f"`git push {self.name} :{self.ref}` starts it afresh"
            cause = f"{self.ref} is not as gatework wrote it; {afresh}"
            raise _unusable(cause, f"{afresh}.") from error

    def swap(self, tip: str, state: Json) -> str | None:
        """Put `state` in place of `tip`. If another clone was first, return its commit."""
        # Two clones that want one ID in one second must not make the same commit: both would win.
        message = json.dumps(state | {"version": FORMAT, "nonce": os.urandom(8).hex()})
        nothing = self.git.run("mktree").strip()
        commit = self.git.run("commit-tree", "--no-gpg-sign", nothing, stdin=message).strip()
        lease = f"--force-with-lease={self.ref}:{tip}"
        for pause in _PAUSES:
            time.sleep(pause)
            try:
                self.remote.push(f"{commit}:{self.ref}", *_PUSH, lease)
                return None
            except Failed as error:
                cause = error.cause
            if (now := self.tip()) == commit:
                return None
            if now != tip:
                return now
        # The remote answers, and nobody else changed the ref.
        raise Unreachable(
            f"{self.name} rejected the reservation",
            cause,
            f"Get permission to push {self.ref} to {self.name}, or set team.reserve to false.",
        )


def this_clone(project: Project) -> str:
    """A random name, which tells nothing about the machine. It outlives `.gatework/`."""
    path = (worktrees.clone_folder(project.root) or project.state) / "clone"
    with project.lock():
        if not path.exists() and worktrees.is_read_only(path.parent):
            return ""  # It has reserved nothing, and cannot now.
        if not path.exists():
            files.write(path, os.urandom(8).hex())
        return files.read_text(path, path.name)


def _keep_claims(project: Project, state: Json) -> None:
    """For `ready`, which does not wait for the network."""
    others = {
        key: prose.clip(prose.one_line(str(claim.get("who") or "someone")), 80)
        for key, claim in state["claims"].items()
        if claim.get("clone") != this_clone(project)
    }
    people.keep_claims_elsewhere(project, others)


def fetch(project: Project) -> None:
    """Learn the other clones' claims, and change nothing."""
    change(project, lambda state: None)


def try_out(project: Project) -> None:
    """Push the reservations back as they are. A dry run would not reach the remote's rules."""
    remote = _Ref(project)
    for _ in range(2):  # Some let a ref be made, and then hide it or refuse to replace it.
        tip = remote.tip()
        if (state := remote.read(tip)) is not None:
            remote.swap(tip, state)


def change(project: Project, edit: Callable[[Json], T]) -> T:
    """Let `edit` change the reservations, again if another clone was first, and give its result.

    `highest` has the last number of each prefix, and `claims` the holder of each item.
    """
    try:
        remote = _Ref(project)
        tip = remote.tip()
        for attempt in range(_ATTEMPTS):
            if (before := remote.read(tip)) is None:
                tip = remote.tip()
                continue
            _keep_claims(project, before)  # `edit` may refuse, because of one of them.
            result = edit(state := copy.deepcopy(before))
            if state == before or (newer := remote.swap(tip, state)) is None:
                _keep_claims(project, state)
                return result
            tip = newer
            time.sleep(random.uniform(0, 0.02 * attempt))
    except GitError as error:
        raise _unusable(error.message, error.fix) from error
    raise GateworkError("locked", "Other clones keep changing the reservations.", "Try again.")


# Claims that all clones see. One belongs to a clone, and lasts until it is released or taken.


def _describe(claim: Json) -> str:
    who, branch, since = (
        prose.clip(prose.one_line(str(claim.get(key) or "")), 80)
        for key in ("who", "branch", "since")
    )
    place = f" on the branch {branch}" if branch else ""
    return f"{who or 'someone'} in another clone{place}, since {since}"


def acquire_claim(item: Item, caller: Caller, *, take: bool) -> Json | None:
    """Claim the item for this clone, and return the claim that stood before."""
    git, key = Git(item.project.root), ids.key(item.id)
    ours = {
        "clone": this_clone(item.project),
        "who": (git.ask("var", "GIT_AUTHOR_IDENT") or "").partition(" <")[0],
        "branch": git.ask("branch", "--show-current"),
        "since": clock.now(),
    }

    def claim(state: Json) -> Json | None:
        found: Json | None = state["claims"].get(key)
        if numbered := ids.numbered(item.id):  # It may have been drawn offline.
            prefix, number = numbered
            state["highest"][prefix] = max(number, state["highest"].get(prefix, 0))
        if found and found.get("clone") == ours["clone"]:
            return found
        if found and not take:
            raise claims.refusal(item, _describe(found), caller)
        state["claims"][key] = ours
        return found

    return change(item.project, claim)


def give_up_claim(
    project: Project, name: str, *, to: Json | None = None, as_name: str = ""
) -> None:
    """Drop this clone's claim, if it has one: back `to` another's, or to hold it `as_name`."""
    clone, key = this_clone(project), ids.key(name)

    def drop(state: Json) -> None:
        if state["claims"].get(key, {}).get("clone") == clone:
            ours = state["claims"].pop(key)
            state["claims"] |= {key: to} if to else {ids.key(as_name): ours} if as_name else {}

    change(project, drop)


def rename_claim(project: Project, old: str, new: str) -> list[str]:
    """Let this clone's claim follow an item to its new ID."""
    try:
        give_up_claim(project, old, as_name=new)
    except Unreachable as cause:
        return [f"{cause}: a claim on {old} stays under that ID."]
    return []


@contextmanager
def _starting(item: Item, caller: Caller, notes: list[str], *, take: bool) -> Iterator[None]:
    """Claim the item before it starts, and put things back if it then does not."""
    try:
        before = acquire_claim(item, caller, take=take and not caller.is_agent)
    except Unreachable as cause:
        notes.append(f"{cause}: {item.id} is claimed in this clone only.")
        yield
        return
    started = False
    try:
        yield
        started = bool(store.find(item.project, item.id).entry.get("cycle"))
    finally:
        if not started:
            with suppress(Unreachable, GateworkError):
                give_up_claim(item.project, item.id, to=before)
    if started and before and before.get("clone") != this_clone(item.project):
        notes.append(f"Taken from {_describe(before)}.")


@contextmanager
def claimed_around(item: Item, kind: str, caller: Caller, *, take: bool) -> Iterator[list[str]]:
    """Keep the remote in step with a command's event. Gives notes, complete once it is left."""
    notes: list[str] = []
    if kind == "start" and not item.is_closed:
        with _starting(item, caller, notes, take=take):
            yield notes
        return
    yield notes
    if kind == "pause" or store.find(item.project, item.id).is_closed:
        try:
            give_up_claim(item.project, item.id)
        except Unreachable as cause:
            notes.append(f"{cause}: other clones may still see {item.id} as claimed.")
