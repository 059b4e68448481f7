"""What the clones of a team have reserved, kept in one ref on the remote.

The ref holds a commit with no parent and no files, whose message is JSON. It is replaced by
compare-and-swap, so of two clones that race, one wins and the other reads again. No branch, local
ref or index is touched.
"""

from __future__ import annotations

import copy
import json
import os
import random
import time
from collections.abc import Callable
from typing import TypeVar

from gatework.config.project import Project
from gatework.git import history, settings
from gatework.git.command import Git, GitError
from gatework.support import files, prose, shell, worktrees
from gatework.support.errors import FORMAT, GateworkError, NewerFormat, require_known_format
from gatework.support.hashing import fingerprint
from gatework.support.sealed import Json
from gatework.work import people

REF = "refs/gatework/reservations"
TIMEOUT = 8  # seconds, for each exchange with the remote
_ATTEMPTS = 30
_PAUSES = (0, 0.1, 0.5)  # before each try of a push: another clone's may have the ref locked
NO_PROMPT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C",
}
_AUTHOR = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "gatework"), ("EMAIL", "gatework@localhost"))
}
_FETCH = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
# The team's pre-push hook is about code, and none is pushed here.
_PUSH = ("--porcelain", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no")
T = TypeVar("T")


class Unreachable(Exception):
    """The remote could not be read or written. The text begins a sentence, and says why."""

    def __init__(self, what: str, cause: str, fix: str) -> None:
        super().__init__(f"{what} ({prose.clip(prose.one_line(cause), 300)})")
        self.fix = fix


def _unusable(cause: str, fix: str) -> Unreachable:
    return Unreachable("Reservations do not work", cause, fix)


def _first_line(done: shell.Finished) -> str:
    return done.err.strip().partition("\n")[0].removeprefix("fatal: ")


def _why_rejected(push: shell.Finished) -> str:
    """What the remote's hooks printed, and the summary that `--porcelain` gives for the ref."""
    lines = push.err.splitlines()
    printed = [line.removeprefix("remote:").strip() for line in lines if line.startswith("remote:")]
    summary = [line.split("\t")[-1] for line in push.out.splitlines() if line.startswith("!\t")]
    return " ".join([*summary, *printed]) or _first_line(push)


class _Remote:
    def __init__(self, project: Project) -> None:
        self.git, self.name = (
            Git(project.root, **_AUTHOR),
            project.config.settings.team.remote,
        )
        if cause := self.git.too_old():
            raise _unusable(cause, "Upgrade git.")
        if self.git.ask("remote", "get-url", "--", self.name) is None:
            fix = "Add that remote, or name another as team.remote in gatework.yaml."
            raise _unusable(f"there is no git remote '{self.name}'", fix)
        folder = self.git.ask("rev-parse", "--show-prefix")
        self.ref = f"{REF}-{fingerprint(folder)[:8]}" if folder else REF  # One for each project.

    def _talk(self, *command: str, about: str) -> shell.Finished:
        """`shell.run` leaves ssh no terminal to ask on, and ends it with git at the timeout."""
        script, args = settings.for_shell((*command, "--", self.name, about))
        done = shell.run(script, self.git.folder, TIMEOUT, args=args, env=NO_PROMPT, apart=True)
        if done.code is None:
            raise self._offline(f"{self.name} did not answer in {TIMEOUT} s")
        return done

    def _offline(self, cause: str) -> Unreachable:
        """Git fails in the same way with no network, a wrong address and a refused key."""
        fix = f"Check that `git ls-remote {self.name}` works without asking for a password."
        return Unreachable("Offline or no access", cause, fix)

    def tip(self) -> str:
        """The commit that the ref holds now; empty if there is no ref yet."""
        done = self._talk("ls-remote", about=self.ref)
        if done.code:
            raise self._offline(f"{self.name}: {_first_line(done)}")
        tips = (line.split("\t") for line in done.out.splitlines())
        return next((commit for commit, ref in tips if ref == self.ref), "")

    def read(self, tip: str) -> Json | None:
        """What that commit says. None if it was replaced before it could be fetched."""
        if not tip:
            return {"highest": {}, "claims": {}}
        if not history.has(self.git, tip):
            done = self._talk("fetch", "--quiet", *_FETCH, about=self.ref)
            if done.code and self.tip() == tip:
                raise _unusable(
                    f"they could not be fetched: {_first_line(done)}",
                    f"Check that `git fetch {self.name} {self.ref}` works.",
                )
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
            done = self._talk("push", *_PUSH, lease, about=f"{commit}:{self.ref}")
            if not done.code or (now := self.tip()) == commit:
                return None
            if now != tip:
                return now
        # The remote answers, and nobody else changed the ref.
        raise Unreachable(
            f"{self.name} rejected the reservation",
            _why_rejected(done),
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
    remote = _Remote(project)
    for _ in range(2):  # Some let a ref be made, and then hide it or refuse to replace it.
        tip = remote.tip()
        if (state := remote.read(tip)) is not None:
            remote.swap(tip, state)


def change(project: Project, edit: Callable[[Json], T]) -> T:
    """Let `edit` change the reservations, again if another clone was first, and give its result.

    `highest` has the last number of each prefix, and `claims` the holder of each item.
    """
    try:
        remote = _Remote(project)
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
