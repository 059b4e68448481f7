"""A change: the commit that it starts from, its files, and its diff.

Every part of gatework asks here. A change is that of a branch, of the work since some moment, or
of an agent's turn. It includes what is not committed, and leaves out gatework's own files.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.git import history, tree
from gatework.git.command import Git, names
from gatework.support import clock, files, prose
from gatework.support.fields import Moment

_NAMES = ("-r", "--name-only", "--relative", "-z")
_MOST_BYTES = 20 * files.MAX_BYTES  # of new files' text in a diff; after that they are only named
_MOST_OF_A_FILE = 5 * files.MAX_BYTES
_BINARY_PROBE = 8000  # bytes; like git, it takes a file with a NUL among those for binary


class Change(NamedTuple):
    base: str | None  # the commit to compare with; None before the first
    own: list[str]  # committed or not
    untracked: list[str]
    brought: list[str]  # changed only by commits that arrived
    nested: Mapping[str, "Change"] = {}  # by the path of each repository inside this one
    before: Mapping[str, str | None] = {}  # own files' old versions, in place of the base's

    @property
    def every_path(self) -> list[str]:
        """The work's files, those in nested repositories included."""
        inner = (f"{top}/{path}" for top, found in self.nested.items() for path in found.own)
        return sorted({*self.own, *inner} - self.nested.keys())

    def without(self, paths: Collection[str]) -> "Change":
        return self._replace(
            own=[path for path in self.own if path not in paths],
            untracked=[path for path in self.untracked if path not in paths],
        )

    def diff(self, root: Path, importance: Callable[[str], Any]) -> dict[str, str]:
        """Each file's diff. Where the new files are too much, `importance` sorts those to show."""
        found, new, room = dict[str, str](), list[str](), _MOST_BYTES
        for top, one in {"": self, **{f"{p}/": c for p, c in self.nested.items()}}.items():
            found |= _diff_of_tracked(root / top, top, one)
            new += (top + path for path in one.untracked)
        for path in sorted(new, key=importance):
            remark, text = _read_new(root / path, room)
            room -= len(text)
            head = [f"diff --git a/{path} b/{path}", "new file", remark, f"+++ b/{path}"]
            lines = text.removesuffix("\n").split("\n") if text else []
            found[path] = "\n".join([*filter(None, head), *(f"+{line}" for line in lines), ""])
        return found


def _read_new(file: Path, room: int) -> tuple[str, str]:
    """What its reader must know of a new file, such as why it is not shown; and its text."""
    try:
        if file.is_symlink():  # What it leads to is not the work.
            return f"a symbolic link to {prose.one_line(str(file.readlink()))}", ""
        if not file.is_file():
            return "not shown: it is no regular file", ""
        size = file.stat().st_size
        if size > _MOST_OF_A_FILE:
            return f"not shown: it has {size:,} bytes, and the limit is 5 MiB", ""
        if size > room:
            return "not shown: the new files have more than 20 MiB in all", ""
        data = file.read_bytes()
    except OSError as error:
        return f"not shown: {error.strerror}", ""
    if b"\0" in data[:_BINARY_PROBE]:
        return f"not shown: it is binary or UTF-16, and has {size:,} bytes", ""
    text = data.decode("utf-8", "replace")
    if text.encode() != data:
        return "not UTF-8: \ufffd stands for what cannot be read", text
    return "" if text else "empty", text


def _diff_of_tracked(folder: Path, top: str, change: Change, index: str = "") -> dict[str, str]:
    """The new side is the checkout, or else the index file `index`."""
    env = {"GIT_INDEX_FILE": index} if index else {}
    git, found = Git(folder, GIT_LITERAL_PATHSPECS="1", **env), dict[str, str]()
    options = ["--patch", "--relative", f"--src-prefix=a/{top}", f"--dst-prefix=b/{top}"]
    options += ["--cached"] if index else []
    left = iter(sorted(set(change.own) - set(change.untracked) - change.nested.keys()))
    while batch := list(islice(left, 200)):  # A command line has its limits.
        text = git.run(
            "diff-index", *options, history.base_or_empty(git, change.base), "--", *batch
        )
        for part in re.split(r"(?m)^(?=diff --git )", text)[1:]:
            header = part.partition("\n")[0]
            named = (top + path for path in batch if header.endswith(f" b/{top}{path}"))
            name = next(named, header.rpartition(" b/")[2])
            found[name] = found.get(name, "") + part
    return found


def diff_of_stored(root: Path, start: str, left: Mapping[str, str | None]) -> dict[str, str]:
    """The diffs from a commit to those files, as far as they were removed or git has them."""
    import tempfile

    git = Git(root)
    entries = {path: entry for path, entry in left.items() if entry}  # each "MODE HASH"
    hashes = "".join(f"{entry.split()[-1]}\n" for entry in entries.values())
    stored = git.run("cat-file", "--batch-check=%(objectname)", stdin=hashes).splitlines()
    lost = {path for path, entry in entries.items() if entry.split()[-1] not in stored}
    listing = (f"{entry}\t{git.prefix}{p}\0" for p, entry in entries.items() if p not in lost)
    with tempfile.TemporaryDirectory() as scratch:
        own = Git(root, GIT_INDEX_FILE=(index := f"{scratch}/index"))
        own.run("update-index", "-z", "--index-info", stdin="".join(listing))
        return _diff_of_tracked(root, "", Change(start, list(left.keys() - lost), [], []), index)


def _uncommitted(git: Git, start: str | None, pathspec: Collection[str]) -> Change:
    states = git.uncommitted(*pathspec)
    untracked = [path for path, state in states.items() if state == "??" and path[-1] != "/"]
    own = [path for path, state in states.items() if state != "??"]
    return Change(start, sorted({*own, *untracked}), untracked, [])


def from_commit(git: Git, start: str | None, *pathspec: str) -> Change:
    """All that may differ from that commit, whoever changed it."""
    found, head = _uncommitted(git, start, pathspec), git.head()
    if head is None or head == start:
        return found
    committed = git.run("diff-tree", *_NAMES, history.base_or_empty(git, start), head, *pathspec)
    return found._replace(own=sorted({*found.own, *names(committed)}))


def staged(git: Git, start: str | None) -> Change:
    """What differs from that commit in the index alone."""
    listed = git.run("diff-index", "--cached", *_NAMES, history.base_or_empty(git, start))
    return Change(start, names(listed), [], [])


def _without_byproducts(project: Project, change: Change, top: str = "") -> Change:
    made = tree.byproducts(project)
    return change.without({path for path in change.untracked if top + path in made})


def of_branch(project: Project, ref: str | None = None) -> Change | None:
    """All since this branch left `ref`, or else since it began. None outside git."""
    if not tree.in_git(project):
        return None
    git = Git(project.root)
    start = history.base_of_branch(git) if ref is None else history.fork_point(git, ref)
    return _without_byproducts(project, from_commit(git, start, *tree.outside_work(project)))


def _from_elsewhere(
    git: Git, moves: list[history.ReflogEntry] | None, span: str, marker: str | None
) -> set[str]:
    """The commits that a pull or a checkout brought, and those in `span` that are shared."""
    branches = history.long_lived(git)
    found, shared = set[str](), branches.others
    for move in moves or ():
        has_left = move.is_checkout and not (marker and history.has(git, f"{move.new}:./{marker}"))
        if move.is_pull or has_left:
            found.update((git.ask("rev-list", f"{move.old}..{move.new}") or "").split())
    if moves is None:  # No pull is on record, so only the remote can tell what came from it.
        shared = [*shared, *branches.pushed]
    if shared:
        unshared = git.run("rev-list", span, "--not", *shared, "--").split()
        found.update(set(git.run("rev-list", span, "--").split()) - set(unshared))
    return found


class _Commit(NamedTuple):
    name: str
    parents: list[str]
    paths: list[str]


def _commits(git: Git, span: str, pathspec: Collection[str]) -> Iterator[_Commit]:
    """Those on the branch's own line that touch the pathspec, the latest first."""
    options = ("--first-parent", "--full-history", "-m", "--no-renames", "--format=%x01%H %P")
    for record in git.run("log", *options, *_NAMES, span, *pathspec).split("\1")[1:]:
        header, *paths = (name.strip("\n") for name in names(record))
        name, *parents = header.split()
        yield _Commit(name, parents, paths)


def _base_after_merges(git: Git, start: str, first: str, merged: list[str]) -> str:
    """What was merged in belongs to the base, if it has all before the work and none of that."""
    for theirs in merged:
        if history.contains(git, theirs, start) and not history.contains(git, theirs, first):
            return theirs
    return start


def _since(git: Git, moment: Moment, pathspec: Collection[str], marker: str | None) -> Change:
    head = git.head()
    began_on = head if moment.commit == head else history.commit_at(git, moment)
    found = _uncommitted(git, began_on, pathspec)
    if head is None or head == began_on:
        return found
    span, moves = f"{began_on}..{head}" if began_on else head, history.moves_since(git, moment)
    elsewhere = _from_elsewhere(git, moves, span, marker)
    arrived = elsewhere - history.made_here(git, moment, moves)
    commits = list(_commits(git, span, pathspec))
    ours = [one for one in commits if one.name not in arrived and len(one.parents) < 2]
    own = {*found.own, *(path for one in ours for path in one.paths)}
    # What arrived before the work's first commit belongs to the base.
    start = next(iter(ours[-1].parents), None) if ours else head
    if start is None and moment.commit and history.is_shallow(git):
        raise history.cut_off("The commit that the work began on is not")
    if began_on and len(ours) == len(commits) and history.contains(git, head, began_on):
        start = began_on  # Nothing arrived, so there is no reason to move it.
    elif start and ours:
        merged = [parent for one in commits for parent in one.parents[1:] if parent in elsewhere]
        start = _base_after_merges(git, start, ours[-1].name, merged)
    brought = {path for one in commits for path in one.paths} - own
    return Change(start, sorted(own), found.untracked, sorted(brought))


def since(project: Project, moment: Moment | None, marker: str | None = None) -> Change | None:
    """The work since a moment, or else since the last commit. None outside git.

    What a pull, a merge or a checkout brought is not the work. But to check out a branch that has
    the file `marker` is to come back to it.
    """
    if not tree.in_git(project):
        return None
    git, pathspec = Git(project.root), tree.outside_work(project)
    if moment is None:
        return _without_byproducts(project, _uncommitted(git, git.head(), pathspec))
    return _without_byproducts(project, _since(git, moment, pathspec, marker))


def in_nested(
    project: Project, moment: Moment, heads: Mapping[str, str | None], code: tree.Tree
) -> dict[str, Change]:
    """The work since that moment in each repository inside the project's.

    `heads` has the commit that each was on then, as far as that is known.
    """
    found = {}
    for path in code.nested:
        git = Git(project.root / path)
        start = heads.get(path) or git.ask("rev-list", "-1", f"--before={moment.at}", "HEAD")
        inner = _since(git, Moment(at=moment.at, commit=start or None), [], None)
        found[path] = _without_byproducts(project, inner, f"{path}/")
    return found


def touched_here(git: Git, moment: Moment, counted: int | None) -> set[str]:
    """The files that are uncommitted, or in a commit made here since then, on any branch."""
    commits = history.made_here(git, moment, history.moves_since(git, moment, counted))
    options = ("--stdin", "--root", "--no-commit-id", *_NAMES)
    committed = git.run("diff-tree", *options, stdin="".join(f"{c}\n" for c in commits))
    return {*git.uncommitted("."), *names(committed)}


def of_turn(
    project: Project, moment: Moment, counted: int | None, before: tree.Tree, now: tree.Tree
) -> Change:
    """What differs between two trees, of which the first is that moment's."""
    made, git = tree.byproducts(project), Git(project.root)
    differing = tree.differing(before.without(made), now.without(made))
    own = differing = [path for path in differing if path in now.files or path not in made]
    if differing and git.head() != moment.commit:  # A pull or a checkout is not the turn's.
        touched, inside = touched_here(git, moment, counted), tuple(f"{p}/" for p in now.nested)
        own = [path for path in differing if path in touched or path.startswith(inside)]
    untracked = [path for path in own if path in now.untracked]
    return Change(moment.commit, own, untracked, sorted(set(differing) - set(own)))


def only_on_this_branch(project: Project, began: float) -> list[str]:
    """The files changed since then by commits that no other branch has."""
    git = Git(project.root)
    name = git.ask("branch", "--show-current")
    others = (f"--exclude={name}", "--branches", f"--exclude=*/{name}", "--exclude=*/HEAD")
    options = ("--first-parent", "--no-merges", "--format=", *_NAMES)
    span = (f"--since={clock.stamp(began)}", "HEAD", "--not", *others, "--remotes")
    return names(git.ask("log", *options, *span, *tree.outside_work(project)) or "")
