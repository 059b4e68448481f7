"""What was changed since some moment: by the work here, and by what a pull or merge brought."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from gatework.config.project import Project
from gatework.git import history, tree
from gatework.git.command import Git, names
from gatework.support import clock, sealed
from gatework.support.sealed import Json
from gatework.work.item import CLOSING, LEDGER, Item


class Changes(NamedTuple):
    base: str | None  # the commit to compare with
    own: list[str]  # committed or not
    untracked: list[str]
    brought: list[str]  # changed only by commits that arrived
    nested: Mapping[str, "Changes"] = {}  # by the path of each repository inside this one

    @property
    def every_path(self) -> list[str]:
        """The work's files, those in nested repositories included."""
        inner = (f"{top}/{path}" for top, found in self.nested.items() for path in found.own)
        return sorted({*self.own, *inner} - self.nested.keys())


def _arrived(git: Git, moment: Json, span: str, ledger: str) -> set[str]:
    """The commits in `span` that are other people's. `ledger` is the path of the item's."""
    moves, found = history.moves_since(git, moment), set[str]()
    for move in moves:
        # To check out a branch that has the item's ledger is to come back to its work.
        left_it = move.is_checkout and git.ask("cat-file", "-e", f"{move.new}:./{ledger}") is None
        if move.is_pull or left_it:
            found.update((git.ask("rev-list", f"{move.old}..{move.new}") or "").split())
    if trunks := history.trunks(git):
        unshared = git.run("rev-list", span, "--not", *trunks).split()
        found.update(set(git.run("rev-list", span).split()) - set(unshared))
    return found - {move.new for move in moves if move.is_commit}


def _in_repository(git: Git, moment: Json | None, pathspec: list[str], ledger: str) -> Changes:
    states, head = git.uncommitted(*pathspec), git.head()
    base = moment["commit"] if moment else head
    if moment and base and base != head and git.ask("cat-file", "-e", base) is None:
        base = git.ask("rev-list", "-1", f"--before={moment['at']}", "HEAD") or None
    untracked = [path for path, state in states.items() if state == "??" and path[-1] != "/"]
    own, touched = {path for path, state in states.items() if state != "??"}, set[str]()
    if moment and head and head != base:
        span = f"{base}..HEAD" if base else "HEAD"
        arrived = _arrived(git, moment, span, ledger)
        options = ("--first-parent", "--format=%x01%H %P", "--name-only", "--no-renames", "-z")
        log = git.run("log", *options, "--full-history", "--relative", "-m", span, *pathspec)
        began_on, base = base, head
        for record in log.split("\1")[1:]:  # The latest first.
            header, *paths = (name.strip("\n") for name in names(record))
            commit, *parents = header.split()
            if commit in arrived or len(parents) > 1:
                touched.update(paths)
            else:  # What arrived before the work's first commit belongs to the base.
                own.update(paths)
                base = parents[0] if parents else None
        if began_on and not touched and git.ask("merge-base", began_on, head) == began_on:
            base = began_on  # Nothing arrived, so there is no reason to move it.
    return Changes(base, sorted({*own, *untracked}), untracked, sorted(touched - own))


def _without(found: Changes, paths: set[str]) -> Changes:
    return found._replace(
        own=[path for path in found.own if path not in paths],
        untracked=[path for path in found.untracked if path not in paths],
    )


def since(project: Project, moment: Json | None, item: Item | None = None) -> Changes | None:
    """Changes since a moment, or else since the last commit. None outside git."""
    if not tree.in_git(project):
        return None
    ledger = project.relative(item.folder / LEDGER) if item else LEDGER
    found = _in_repository(Git(project.root), moment, tree.outside_work(project), ledger)
    return _without(found, tree.byproducts(project).keys() & set(found.untracked))


def _closed_by_others(item: Item, moment: Json, code: Callable[[], tree.Tree]) -> set[str]:
    """The files that stand exactly as another item left them, which was closed since then."""
    project, git = item.project, Git(item.project.root)
    pattern = f":(glob){project.relative(project.archive)}/*/{CLOSING}"
    paths = set(git.uncommitted("--", pattern))
    if moment["commit"]:
        options = ("-r", "--name-only", "--relative", "-z", moment["commit"], "HEAD", "--", pattern)
        paths.update(names(git.ask("diff-tree", *options) or ""))
    paths.discard(project.relative(item.folder / CLOSING))
    records = (sealed.read(project.root / path, path) or {} for path in paths)
    return {
        path
        for record in records
        if record.get("id") != item.id
        for path, blob in record.get("files", {}).items()
        if code().files.get(path) == blob
    }


def of_item(item: Item, ledger: Json, code: Callable[[], tree.Tree]) -> Changes | None:
    """The item's work: all since it began, less what other items closed and what pulls brought."""
    project = item.project
    if not tree.in_git(project):
        return None
    moment = ledger.get("since") or ledger.get("began") or ledger.get("started")
    moment = moment or history.branch_start(Git(project.root))
    found = since(project, moment, item)
    assert found
    heads, nested = moment.get("nested", {}), {}
    for path in code().nested:
        git = Git(project.root / path)
        base = heads.get(path) or git.ask("rev-list", "-1", f"--before={moment['at']}", "HEAD")
        inner = {"at": moment["at"], "commit": base or None}
        made = {name.removeprefix(f"{path}/") for name in tree.byproducts(project)}
        nested[path] = _without(_in_repository(git, inner, [], LEDGER), made)
    if found.own:
        found = _without(found, _closed_by_others(item, moment, code))
    return found._replace(nested=nested)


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
