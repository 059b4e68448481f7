"""Questions to git's history: where a branch began, and which commits were made here."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from gatework.git.command import Git
from gatework.support import clock
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json

_TRUNKS = ("main", "master", "develop", "development", "dev", "trunk")
# git's own words in the reflog, for a commit that was made here…
_MADE = re.compile(
    r"^(commit|cherry-pick|revert|am)\b|^(pull|rebase)\b[^:]*\((pick|reword|edit|squash|fixup|continue)\)"
)
# …and for moving onto other people's commits. A true merge needs none: only first parents count.
_PULLED = re.compile(r"^(pull|merge)\b.*Fast-forward|^(pull|rebase)\b[^:]*\(start\)")
_CHECKED_OUT = re.compile(r"^checkout: moving")


class Move(NamedTuple):
    """One entry of HEAD's reflog."""

    old: str
    new: str
    subject: str

    @property
    def is_commit(self) -> bool:
        return _MADE.search(self.subject) is not None

    @property
    def is_pull(self) -> bool:
        return _PULLED.search(self.subject) is not None

    @property
    def is_checkout(self) -> bool:
        return _CHECKED_OUT.search(self.subject) is not None


def now(git: Git) -> Json:
    """A moment: the time, and the commit that is checked out."""
    return {"at": clock.now(), "commit": git.head()}


def count_moves(git: Git) -> int:
    return int(git.ask("rev-list", "--walk-reflogs", "--count", "HEAD") or 0)


def moves_since(git: Git, moment: Json, counted: int | None = None) -> list[Move]:
    """How HEAD has moved in this clone since then, the latest first.

    `counted` is what `count_moves` gave at that moment, if that is known.
    """
    log = git.ask("reflog", "--date=unix", "--format=%H\t%gd\t%gs") or ""
    began, found = clock.epoch(moment["at"]) or 0, list[Move]()
    entries = [*(line.split("\t", 2) for line in log.splitlines()), [""]]
    for (new, when, subject), (old, *_) in pairwise(entries):
        at = int(when.partition("{")[2].rstrip("}"))
        # Within that very second, the time cannot tell which entries came before.
        if counted is None:
            came_before = new == moment["commit"]
        else:
            came_before = len(entries) - 1 - len(found) <= counted
        if at < began or (at == began and came_before):
            break
        found.append(Move(old, new, subject))
    return found


def trunks(git: Git) -> list[str]:
    """The long-lived branches, here and on each remote, other than the one that is checked out."""
    listed = git.ask("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    current, found = git.ask("branch", "--show-current"), []
    for ref, _, target in (line.partition(" ") for line in (listed or "").splitlines()):
        ref = target or ref  # A remote's HEAD points at its default branch.
        name = ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]
        if (target or name in _TRUNKS) and name != current:
            found.append(ref)
    return found


def branch_start(git: Git) -> Json:
    """The moment of the branch's merge base. On a long-lived branch, that is its last push."""
    moment = now(git)
    on_trunk = git.ask("branch", "--show-current") in _TRUNKS
    others = ["@{upstream}"] if on_trunk else trunks(git)
    if moment["commit"] and others:
        moment["commit"] = git.ask("merge-base", "HEAD", *others) or moment["commit"]
    return moment


def at_ref(git: Git, ref: str) -> Json:
    """The moment at which this branch left `ref`."""
    commit = git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if not (base := commit and git.ask("merge-base", commit, "HEAD")):
        message = f"'{ref[:80]}' names no commit that this branch comes from."
        raise GateworkError("bad-ref", message, "Give a fetched branch or commit, such as main.")
    return {"at": clock.now(), "commit": base}


def earlier(git: Git, first: Json, second: Json) -> Json:
    """Of two moments, the one whose commit came first; for one commit, the earlier time."""
    if first["commit"] == second["commit"]:
        return min(first, second, key=lambda moment: str(moment["at"]))
    if first["commit"] is None or second["commit"] is None:
        return first if first["commit"] is None else second
    is_before = git.ask("merge-base", "--is-ancestor", second["commit"], first["commit"])
    return second | {"at": min(first["at"], second["at"])} if is_before is not None else first
