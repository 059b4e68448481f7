"""Giving an item a worktree of its own, and finding it from a worktree that lacks it."""

import contextlib
import shlex
import shutil

from gatework import agents
from gatework.config.project import Project
from gatework.evidence import ledgers
from gatework.git import history, tree
from gatework.git.command import Git, GitError
from gatework.service.opening import open_at
from gatework.support import files, layout, worktrees
from gatework.support.errors import GateworkError, Refused
from gatework.work import claims, store
from gatework.work.item import LEDGER, Item
from gatework.work.sessions import Caller


def others(project: Project) -> list[Project]:
    """This project in each other worktree where it can be opened."""
    found = []
    for root in worktrees.siblings(project.root):
        with contextlib.suppress(GateworkError):
            found.append(open_at(root))
    return found


def _bring(item: Item, target: Project, caller: Caller) -> Item:
    """Put the item, as it stands, into that checkout. Its work there begins with what is there."""
    source, folder = item.project, target.root / item.project.relative(item.folder)
    with source.lock():
        claims.require_free(item, caller)
        shutil.copytree(item.folder, folder, dirs_exist_ok=True)
        # Git would refuse to merge the branch over an untracked copy.
        if not Git(source.root).ask("ls-files", "--", item.path):
            files.patiently(lambda: shutil.rmtree(item.folder))
        if caller.session:
            claims.remember(item, caller.session, holds=False)
    brought = Item(target, folder)
    if (folder / LEDGER).exists():
        ledger = ledgers.read(brought)
        if ledger.began:
            ledger.began.others = None
        ledgers.save(brought, ledger)
    return brought


def _elsewhere(project: Project, name: str) -> Item | None:
    for other in others(project):
        with contextlib.suppress(GateworkError):
            item = store.find(other, name)
            if not (item.is_closed or item.is_run):
                return item
    return None


def _is_in_own_worktree(item: Item) -> bool:
    branch = Git(item.project.root).ask("branch", "--show-current")
    return branch == item.id.lower() and worktrees.is_linked(item.project.top)


def find_or_bring(project: Project, name: str, caller: Caller, *, worktree: bool = False) -> Item:
    """A new worktree lacks an item that was never committed: it is fetched from where it is.

    With `worktree`, an item that has moved to one of its own is found there.
    """
    try:
        return store.find(project, name)
    except GateworkError as error:
        item = _elsewhere(project, name) if error.code == "not-found" else None
        if item is None:
            raise
    if worktree and _is_in_own_worktree(item):
        return item
    claims.require_free(item, caller)
    root = item.project.root
    if item.entry.get("phase") or Git(root).ask("ls-files", "--", item.path):
        message = f"{item.id} is not in this checkout, but in the worktree {root}."
        raise GateworkError("not-found", message, f"cd {shlex.quote(str(root))}")
    return _bring(item, project, caller)


def require_committed_setup(project: Project, git: Git) -> None:
    if not tree.in_git(project) or git.head() is None:
        raise GateworkError(
            "git", "A worktree needs a git repository with a commit.", "Commit first."
        )
    marker = f"{project.config_folder}/{layout.MARKER}"
    if project.config_folder and not history.has(git, f"HEAD:./{marker}"):
        message = "gatework's config is not committed, so a worktree would lack it."
        raise GateworkError("git", message, "Commit it first.")


def ignore_worktrees(project: Project) -> None:
    file = project.root / agents.DEFAULT.worktrees_folder / ".gitignore"
    if not file.exists():
        files.write(file, "*\n")


def in_new_worktree(item: Item, caller: Caller) -> Item:
    """The item in a worktree and on a branch that are named after it, made if need be."""
    project, git, name = item.project, Git(item.project.root), item.id.lower()
    if item.is_closed or item.is_run:
        raise Refused("closed", f"{item.id} is no open item.", "gatework ready")
    require_committed_setup(project, git)
    claims.require_free(item, caller)
    if _is_in_own_worktree(item):
        return item
    # Inside the project, since an agent's client keeps it from working anywhere else.
    folder = project.root / agents.DEFAULT.worktrees_folder
    root = folder / name / project.root.relative_to(project.top)
    if (root / item.path).exists():
        return Item(open_at(root), (root / item.path).parent)
    exists = git.ask("rev-parse", "--verify", "--quiet", f"refs/heads/{name}")
    try:
        git.run(
            "worktree", "add", "--quiet", str(folder / name), *([name] if exists else ["-b", name])
        )
    except GitError as error:
        fix = (
            "In a sandbox, make the worktree with the client's own tool, and start the item there."
        )
        raise GateworkError("git", error.message, fix) from error
    ignore_worktrees(project)
    if exists and (root / item.path).exists():  # The branch has the item's later state.
        return Item(open_at(root), (root / item.path).parent)
    return _bring(item, open_at(root), caller)
