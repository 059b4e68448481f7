"""Where a branch began, and which commits were made here since a point in git's history."""

import re
from itertools import pairwise, takewhile
from typing import NamedTuple

from gatework.git.command import Git
from gatework.support import clock
from gatework.support.errors import GateworkError
from gatework.support.fields import Moment

_TRUNKS = ("main", "master", "develop", "development", "devel", "dev", "trunk")
_VERSION = r"v?\d+([._-](\d+|x))*"
# Long-lived too, but such a branch may also be one that work is merged into early, to try it out.
_RELEASE = (
    r"(?i)(releases?|stable|support|maintenance)/.+"
    rf"|v\d+|v?\d+(\.(\d+|x))+|{_VERSION}-(stable|maint)"
    rf"|(release|rel|stable|maint|maintenance|lts)([/_-]{_VERSION})?"
    r"|staging|next|integration|production|prod"
)
_UNSHALLOW = (
    "Run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`; "
    "in GitHub Actions, check out with `fetch-depth: 0`."
)


class LongLived(NamedTuple):
    """What the branch that is checked out is measured against."""

    others: list[str]  # the other long-lived branches, here and on each remote
    pushed: list[str]  # the remotes' copies of this branch, if it is long-lived itself
    is_checked_out: bool


def is_shallow(git: Git) -> bool:
    return git.ask("rev-parse", "--is-shallow-repository") == "true"


def cut_off(what: str) -> GateworkError:
    """The error for a base that a shallow clone lacks."""
    return GateworkError("shallow-clone", f"{what} in this clone, which is shallow.", _UNSHALLOW)


def _name(ref: str) -> str:
    return ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]


def _grown_from(git: Git, releases: list[str], trunks: list[str]) -> list[str]:
    """The latest commit that HEAD has of those branches' own line, as against what they merged."""
    if not releases:
        return []
    beyond = "".join(f"^{ref}\n" for ref in trunks)
    theirs = git.run("rev-list", "--first-parent", "--stdin", stdin="\n".join([*releases, beyond]))
    ours = git.run("rev-list", "--topo-order", "--stdin", stdin=f"HEAD\n{beyond}")
    on_their_line = set(theirs.split())
    return [commit for commit in ours.split() if commit in on_their_line][:1]


def long_lived(git: Git) -> LongLived:
    """They are known by their usual names, and as a remote's default branch. HEAD must exist."""
    fields = "--format=%(HEAD)\t%(refname)\t%(symref)\t%(upstream)"
    listed = git.run("for-each-ref", fields, "refs/heads", "refs/remotes")
    rows = [line.split("\t") for line in listed.split("\n") if line]
    refs = [ref for _, ref, target, _ in rows if not target]
    trunk_names = {*_TRUNKS, *(_name(target) for _, _, target, _ in rows if target)}
    own, upstream = next(((ref, up) for mark, ref, _, up in rows if mark == "*"), ("", ""))
    name = _name(own)
    others = [ref for ref in refs if _name(ref) != name]
    trunks = [ref for ref in others if _name(ref) in trunk_names]
    if name in trunk_names or re.fullmatch(_RELEASE, name):
        pushed = [ref for ref in refs if ref != own and (_name(ref) == name or ref == upstream)]
        return LongLived(trunks, pushed, is_checked_out=True)
    releases = [ref for ref in others if ref not in trunks and re.fullmatch(_RELEASE, _name(ref))]
    return LongLived([*trunks, *_grown_from(git, releases, trunks)], [], is_checked_out=False)


def _nearest(git: Git, refs: list[str]) -> str | None:
    """The merge base with any of them that leaves the fewest commits to HEAD."""
    found = (git.ask("merge-base", "--all", "HEAD", *refs) or "").split() if refs else []
    if len(found) > 1:
        found.sort(key=lambda commit: int(git.run("rev-list", "--count", f"{commit}..HEAD")))
    return next(iter(found), None)


def base_of_branch(git: Git) -> str | None:
    """Where this branch left the nearest long-lived one. On such a branch, its last push.

    With nothing to measure against, it is HEAD; before the first commit, None.
    """
    if (head := git.head()) is None:
        return None
    branches = long_lived(git)
    refs = branches.pushed if branches.is_checked_out else branches.others
    if found := _nearest(git, refs):
        return found
    if (refs or not branches.is_checked_out) and is_shallow(git):
        raise cut_off("The commit that this branch began on is not")
    if refs and not branches.is_checked_out:
        message = f"This branch shares no history with {_name(refs[0])}."
        raise GateworkError("bad-ref", message, "Say where the work began, with --since GIT_REF.")
    return head


def fork_point(git: Git, ref: str) -> str | None:
    """Where this branch left `ref`: what that has gained since is not this branch's doing."""
    if ref == "HEAD":
        return git.head()  # None while the first commit is being made.
    commit = git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if found := commit and _nearest(git, [commit]):
        return found
    said = f"'{ref[:80]}' {'shares no history with HEAD' if commit else 'names no commit'}"
    if is_shallow(git):
        raise cut_off(said)
    fix = "Give a fetched branch or commit, such as origin/main."
    raise GateworkError("bad-ref", f"{said}.", fix)


def base_or_empty(git: Git, commit: str | None) -> str:
    """Something to compare with: before the first commit, the tree that has no files."""
    return commit or git.run("hash-object", "-t", "tree", "--stdin").strip()


# git's own words in the reflog, for a commit that was made here…
_MADE = (
    r"^(commit|cherry-pick|revert|am)\b"
    r"|^(pull|rebase)\b[^:]*\((pick|reword|edit|squash|fixup|continue)\)"
)
# …and for moving onto other people's commits. A true merge needs none: only first parents count.
_PULLED = r"^(pull|merge)\b.*Fast-forward|^(pull|rebase)\b[^:]*\(start\)"
_CHECKED_OUT = r"^checkout: moving"


class ReflogEntry(NamedTuple):
    """One entry of HEAD's reflog."""

    old: str
    new: str
    subject: str

    @property
    def is_commit(self) -> bool:
        return re.search(_MADE, self.subject) is not None

    @property
    def is_pull(self) -> bool:
        return re.search(_PULLED, self.subject) is not None

    @property
    def is_checkout(self) -> bool:
        return re.search(_CHECKED_OUT, self.subject) is not None


def now(git: Git) -> Moment:
    return Moment(at=clock.now(), commit=git.head())


def count_moves(git: Git) -> int:
    return int(git.ask("rev-list", "--walk-reflogs", "--count", "HEAD") or 0)


def moves_since(git: Git, moment: Moment, counted: int | None = None) -> list[ReflogEntry] | None:
    """How HEAD has moved in this clone since then, the latest first. None if git keeps no reflog.

    `counted` is what `count_moves` gave at that moment, if that is known.
    """
    if not (log := git.ask("reflog", "--date=unix", "--format=%H\t%gd\t%gs")):
        return None
    began, lines = clock.epoch(moment.at) or 0, [line.split("\t", 2) for line in log.split("\n")]
    moves = [ReflogEntry(old[0], new[0], new[2]) for new, old in pairwise([*lines, [""]])]
    times = [int(when.partition("{")[2].rstrip("}")) for _, when, _ in lines]
    later = len(list(takewhile(lambda at: at > began, times)))
    recent = len(list(takewhile(lambda at: at >= began, times)))
    # Within that very second, the time cannot tell which entries came before.
    if counted is not None:
        return moves[: max(later, min(recent, len(moves) - counted))]
    arrivals = (n for n, move in enumerate(moves[: recent + 1]) if move.new == moment.commit)
    return moves[: max((n for n in arrivals if n >= later), default=recent)]


def made_here(git: Git, moment: Moment, moves: list[ReflogEntry] | None) -> set[str]:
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
    if is_shallow(git):  # Its first commit may be the work's own, and of that very second.
        at -= 1
    return git.ask("rev-list", "-1", f"--before={clock.stamp(at)}", "HEAD", "--") or None


def branch_start(git: Git, or_else: Moment | None = None) -> Moment:
    """The moment at which the branch began; `or_else`, if given, where this clone cannot tell."""
    try:
        return Moment(at=clock.now(), commit=base_of_branch(git))
    except GateworkError:
        if or_else is None:
            raise
        return or_else


def at_ref(git: Git, ref: str) -> Moment:
    """The moment at which this branch left `ref`."""
    return Moment(at=clock.now(), commit=fork_point(git, ref))


def earlier(git: Git, first: Moment, second: Moment) -> Moment:
    """Of two moments, the one whose commit came first; for one commit, the earlier time."""
    if first.commit == second.commit:
        return min(first, second, key=lambda moment: moment.at)
    if first.commit is None or second.commit is None:
        return first if first.commit is None else second
    is_before = contains(git, first.commit, second.commit)
    return Moment(at=min(first.at, second.at), commit=second.commit) if is_before else first
