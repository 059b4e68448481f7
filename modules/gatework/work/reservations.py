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
from gatework.support import prose, shell
from gatework.support.errors import GateworkError
from gatework.support.git import Git, GitError
from gatework.support.hashing import fingerprint
from gatework.work.evidence import Json

REF = "refs/gatework/reservations"
TIMEOUT = 8  # seconds, for each exchange with the remote
_ATTEMPTS = 30
_NO_PROMPT = {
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
    """The remote could not be read or written. The text says why."""


class _Remote:
    def __init__(self, project: Project) -> None:
        self.git, self.name = (
            Git(project.root, **_AUTHOR),
            project.config.settings["team"]["remote"],
        )
        if self.git.ask("remote", "get-url", "--", self.name) is None:
            raise Unreachable(f"there is no git remote '{self.name}'")
        folder = self.git.ask("rev-parse", "--show-prefix")
        self.ref = f"{REF}-{fingerprint(folder)[:8]}" if folder else REF  # One for each project.

    def _talk(self, *command: str, about: str) -> shell.Finished:
        """`shell.run` leaves ssh no terminal to ask on, and ends it with git at the timeout."""
        args = (*command, "--", self.name, about)
        done = shell.run(
            'exec git "$@"', self.git.folder, TIMEOUT, args=args, env=_NO_PROMPT, apart=True
        )
        if done.code is None:
            raise Unreachable(f"{self.name} did not answer in {TIMEOUT} s")
        return done

    def _failed(self, done: shell.Finished) -> Unreachable:
        said = done.err.strip().partition("\n")[0].removeprefix("fatal: ")
        return Unreachable(f"{self.name}: {prose.clip(prose.one_line(said), 160)}")

    def tip(self) -> str:
        """The commit that the ref holds now; empty if there is no ref yet."""
        done = self._talk("ls-remote", about=self.ref)
        if done.code:
            raise self._failed(done)
        tips = (line.split("\t") for line in done.out.splitlines())
        return next((commit for commit, ref in tips if ref == self.ref), "")

    def read(self, tip: str) -> Json | None:
        """What that commit says. None if it was replaced before it could be fetched."""
        if not tip:
            return {"highest": {}, "claims": {}}
        if self.git.ask("cat-file", "-e", tip) is None:
            done = self._talk("fetch", "--quiet", *_FETCH, about=self.ref)
            if done.code and self.tip() == tip:
                raise self._failed(done)
        if (commit := self.git.ask("cat-file", "commit", tip)) is None:
            return None
        try:
            state = json.loads(commit.partition("\n\n")[2])
            return {
                "highest": {name: int(number) for name, number in state["highest"].items()},
                "claims": {name: dict(claim) for name, claim in state["claims"].items()},
            }
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise Unreachable(
                f"{self.ref} is not as gatework wrote it; `git push {self.name} :{self.ref}` "
                "starts it afresh"
            ) from error

    def swap(self, tip: str, state: Json) -> str | None:
        """Put `state` in place of `tip`. If another clone was first, return its commit."""
        # Two clones that want one ID in one second must not make the same commit: both would win.
        message = json.dumps(state | {"nonce": os.urandom(8).hex()})
        nothing = self.git.run("mktree").strip()
        commit = self.git.run("commit-tree", "--no-gpg-sign", nothing, stdin=message).strip()
        lease = f"--force-with-lease={self.ref}:{tip}"
        done = self._talk("push", *_PUSH, lease, about=f"{commit}:{self.ref}")
        if not done.code:
            return None
        if (now := self.tip()) == tip and "cannot lock ref" not in done.err:
            raise self._failed(done)
        return None if now == commit else now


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
            result = edit(state := copy.deepcopy(before))
            if state == before or (newer := remote.swap(tip, state)) is None:
                return result
            tip = newer
            time.sleep(random.uniform(0, 0.02 * attempt))
    except GitError as error:
        raise Unreachable(error.message) from error
    raise GateworkError("locked", "Other clones keep changing the reservations.", "Try again.")
