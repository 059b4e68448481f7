"""Where a branch began: its merge base with a given ref, or with the long-lived branches."""

from __future__ import annotations

import re
from typing import NamedTuple

from gatework.git.command import Git
from gatework.support.errors import GateworkError

_TRUNKS = ("main", "master", "develop", "development", "devel", "dev", "trunk")
_VERSION = r"v?\d+([._-](\d+|x))*"
# Long-lived too, but such a branch may also be one that work is merged into early, to try it out.
_RELEASE = re.compile(
    rf"(releases?|stable|support|maintenance)/.+|v\d+|v?\d+(\.(\d+|x))+|{_VERSION}-(stable|maint)"
    rf"|(release|rel|stable|maint|maintenance|lts)([/_-]{_VERSION})?"
    r"|staging|next|integration|production|prod",
    re.IGNORECASE,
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
    if name in trunk_names or _RELEASE.fullmatch(name):
        pushed = [ref for ref in refs if ref != own and (_name(ref) == name or ref == upstream)]
        return LongLived(trunks, pushed, is_checked_out=True)
    releases = [ref for ref in others if ref not in trunks and _RELEASE.fullmatch(_name(ref))]
    return LongLived([*trunks, *_grown_from(git, releases, trunks)], [], is_checked_out=False)


def _nearest(git: Git, refs: list[str]) -> str | None:
    """The merge base with any of them that leaves the fewest commits to HEAD."""
    found = (git.ask("merge-base", "--all", "HEAD", *refs) or "").split() if refs else []
    if len(found) > 1:
        found.sort(key=lambda commit: int(git.run("rev-list", "--count", f"{commit}..HEAD")))
    return next(iter(found), None)


def of_branch(git: Git) -> str | None:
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


def at_ref(git: Git, ref: str) -> str | None:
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


def or_empty(git: Git, commit: str | None) -> str:
    """Something to compare with: before the first commit, the tree that has no files."""
    return commit or git.run("hash-object", "-t", "tree", "--stdin").strip()
