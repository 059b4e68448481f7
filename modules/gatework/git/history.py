"""Moments in git's history, and which commits were made here since one."""

from __future__ import annotations

import re
from itertools import pairwise, takewhile
from typing import NamedTuple

from gatework.git import base
from gatework.git.command import Git
from gatework.support import clock
from gatework.support.errors import GateworkError
from gatework.support.fields import Moment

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


def now(git: Git) -> Moment:
    return Moment(at=clock.now(), commit=git.head())


def count_moves(git: Git) -> int:
    return int(git.ask("rev-list", "--walk-reflogs", "--count", "HEAD") or 0)


def moves_since(git: Git, moment: Moment, counted: int | None = None) -> list[Move] | None:
    """How HEAD has moved in this clone since then, the latest first. None if git keeps no reflog.

    `counted` is what `count_moves` gave at that moment, if that is known.
    """
    if not (log := git.ask("reflog", "--date=unix", "--format=%H\t%gd\t%gs")):
        return None
    began, lines = clock.epoch(moment.at) or 0, [line.split("\t", 2) for line in log.split("\n")]
    moves = [Move(old[0], new[0], new[2]) for new, old in pairwise([*lines, [""]])]
    times = [int(when.partition("{")[2].rstrip("}")) for _, when, _ in lines]
    later = len(list(takewhile(lambda at: at > began, times)))
    recent = len(list(takewhile(lambda at: at >= began, times)))
    # Within that very second, the time cannot tell which entries came before.
    if counted is not None:
        return moves[: max(later, min(recent, len(moves) - counted))]
    arrivals = (n for n, move in enumerate(moves[: recent + 1]) if move.new == moment.commit)
    return moves[: max((n for n in arrivals if n >= later), default=recent)]


def made_here(git: Git, moment: Moment, moves: list[Move] | None) -> set[str]:
    """The commits made in this clone since then. With no reflog, those that bear our address."""
    if moves is not None:
        return {move.new for move in moves if move.is_commit}
    began = int(clock.epoch(moment.at) or 0)
    us = (git.ask("var", "GIT_COMMITTER_IDENT") or "").partition("<")[2].partition(">")[0]
    span = ("HEAD", f"^{moment.commit}") if moment.commit else ("HEAD",)
    log = git.ask("log", "--ignore-missing", f"--max-age={began}", "--format=%H %ce", *span, "--")
    entries = (line.partition(" ") for line in (log or "").splitlines())
    return {commit for commit, _, address in entries if address == us or not us}


def has(git: Git, name: str) -> bool:
    """Whether this clone has that commit or file."""
    return git.ask("cat-file", "-e", name) is not None


def contains(git: Git, commit: str, ancestor: str) -> bool:
    return git.ask("merge-base", "--is-ancestor", ancestor, commit) is not None


def commit_at(git: Git, moment: Moment) -> str | None:
    """The moment's commit; if a rebase has replaced that, the last one before it."""
    commit = moment.commit
    if commit is None or has(git, commit):
        return commit
    at = clock.epoch(moment.at) or 1
    if base.is_shallow(git):  # Its first commit may be the work's own, and of that very second.
        at -= 1
    return git.ask("rev-list", "-1", f"--before={clock.stamp(at)}", "HEAD", "--") or None


def branch_start(git: Git, or_else: Moment | None = None) -> Moment:
    """The moment at which the branch began; `or_else`, if given, where this clone cannot tell."""
    try:
        return Moment(at=clock.now(), commit=base.of_branch(git))
    except GateworkError:
        if or_else is None:
            raise
        return or_else


def at_ref(git: Git, ref: str) -> Moment:
    """The moment at which this branch left `ref`."""
    return Moment(at=clock.now(), commit=base.at_ref(git, ref))


def earlier(git: Git, first: Moment, second: Moment) -> Moment:
    """Of two moments, the one whose commit came first; for one commit, the earlier time."""
    if first.commit == second.commit:
        return min(first, second, key=lambda moment: moment.at)
    if first.commit is None or second.commit is None:
        return first if first.commit is None else second
    is_before = contains(git, first.commit, second.commit)
    return Moment(at=min(first.at, second.at), commit=second.commit) if is_before else first
