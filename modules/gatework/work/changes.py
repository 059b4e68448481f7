"""What was changed since some moment: by the work here, and by what a pull or merge brought."""

import contextlib
import re
from itertools import pairwise
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import clock, files
from gatework.support.errors import BadFile
from gatework.support.git import Git, names
from gatework.work import tree

# Reflog entries that move HEAD onto other people's commits. A true merge needs none: only
# first parents are followed.
_ARRIVAL = re.compile(r"^(pull|merge)\b.*Fast-forward|^(pull|rebase)\b[^:]*\(start\)")
_MOST_FILES = 300


class Changes(NamedTuple):
    base: str | None  # the commit to compare with
    own: list[str]  # committed or not
    untracked: list[str]
    brought: list[str]  # changed only by commits that arrived


def since(project: Project, moment: dict[str, Any] | None) -> Changes | None:
    """Changes since a ledger's moment, or else since the last commit. None outside git."""
    if not tree.in_git(project):
        return None
    git, pathspec = Git(project.root), tree.outside_work(project)
    states, head = git.uncommitted(*pathspec), git.head()
    base = moment["commit"] if moment else head
    if moment and base and base != head and git.ask("cat-file", "-e", base) is None:
        base = git.ask("rev-list", "-1", f"--before={moment['at']}", "HEAD") or None
    made = tree.byproducts(project)
    untracked = [p for p, s in states.items() if s == "??" and p not in made and p[-1] != "/"]
    own, touched = {path for path, state in states.items() if state != "??"}, set[str]()
    if moment and head and head != base:
        arrived = _arrived(git, clock.epoch(moment["at"]) or 0)
        span = f"{base}..HEAD" if base else "HEAD"
        options = ("--first-parent", "--format=%x01%H %P", "--name-only", "--no-renames", "-z")
        for record in git.run("log", *options, "--relative", "-m", span, *pathspec).split("\1")[1:]:
            header, *paths = (name.strip("\n") for name in names(record))
            commit, *parents = header.split()
            (touched if commit in arrived or len(parents) > 1 else own).update(paths)
    return Changes(base, sorted({*own, *untracked}), untracked, sorted(touched - own))


def on_this_branch(project: Project, began: float) -> list[str]:
    """The files changed since then by commits that no other branch has."""
    git = Git(project.root)
    name = git.ask("branch", "--show-current")
    others = (
        f"--exclude={name}",
        "--branches",
        f"--exclude=*/{name}",
        "--exclude=*/HEAD",
        "--remotes",
    )
    options = ("--first-parent", "--no-merges", "--format=", "--name-only", "--relative", "-z")
    span = (f"--since={clock.stamp(began)}", "HEAD", "--not", *others)
    return names(git.ask("log", *options, *span, *tree.outside_work(project)) or "")


def _arrived(git: Git, began: float) -> set[str]:
    log = git.ask("reflog", "--date=unix", "--format=%H\t%gd\t%gs") or ""
    found: set[str] = set()
    for (new, when, subject), (old, *_) in pairwise(e.split("\t", 2) for e in log.splitlines()):
        if int(when.partition("{")[2].rstrip("}")) < began:
            break
        if _ARRIVAL.search(subject):
            found.update((git.ask("rev-list", f"{old}..{new}") or "").split())
    return found


def patch(project: Project, changes: Changes) -> str:
    """The work as a unified diff, new files included."""
    git, parts = Git(project.root, GIT_LITERAL_PATHSPECS="1"), []
    if tracked := sorted(set(changes.own) - set(changes.untracked))[:_MOST_FILES]:
        base = changes.base or git.run("hash-object", "-t", "tree", "--stdin").strip()
        parts.append(git.run("diff-index", "--patch", "--relative", base, "--", *tracked))
    for path in changes.untracked[:_MOST_FILES]:
        parts.append(f"diff --git a/{path} b/{path}\nnew file\n+++ b/{path}\n")
        with contextlib.suppress(BadFile):  # Binary or very large: the name is enough.
            text = files.read_text(project.root / path, path)
            parts += (f"+{line}\n" for line in text.splitlines())
    if len(changes.own) > _MOST_FILES:
        parts.append(f"[cut: {len(changes.own)} files changed, and not all are shown]\n")
    return "".join(parts).encode("utf-8", "replace").decode()
