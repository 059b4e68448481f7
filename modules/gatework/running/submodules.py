"""Giving a workspace its submodules, from the checkout's own copies and with no network."""

import os
from collections.abc import Iterator
from pathlib import Path

from gatework.git import history
from gatework.git.command import Git, GitError
from gatework.running.leftovers import Leftovers
from gatework.support.errors import GateworkError

_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


def _has(git: Git, commit: str) -> bool:
    return history.has(git, f"{commit}^{{commit}}")


def _clone(origin: Path, top: Path, path: str) -> None:
    if (origin / path / ".git").exists():
        flags = ("--quiet", "--no-checkout", "--template=", "--origin=origin")
        Git(top).run("clone", *flags, "--", str(origin / path), str(top / path))
        url = Git(origin / path).ask("config", "remote.origin.url")
        change = ("remote.origin.url", url) if url else ("--remove-section", "remote.origin")
        Git(top / path).run("config", *change)  # So that no push leads into the checkout.
    else:  # The checkout does not know it yet.
        updating = ("submodule", "--quiet", "update", "--", path)
        Git(top, GIT_LITERAL_PATHSPECS="1").run(*_NO_HOOKS, "-c", "submodule.active=.", *updating)


def _bring(origin: Path, top: Path, path: str, commit: str, *, discard: bool) -> None:
    if is_new := not (top / path / ".git").exists():
        _clone(origin, top, path)
    git = Git(top / path)
    for source in (str(origin / path), "origin"):
        if not _has(git, commit):
            git.ask("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", source, commit)
    if is_new or discard or git.head() != commit:
        how = ["--force"] if is_new or discard else []
        git.run(*_NO_HOOKS, "checkout", "--quiet", "--detach", *how, commit)


def check_out(origin: Path, top: Path, *, discard: bool) -> None:
    """Put each submodule at the commit that the index has. One that `origin` leaves empty stays so.

    With `discard`, changes in a submodule are lost; without, they are carried along.
    """
    for path, commit in Leftovers(top).submodules.items():
        if (origin / path).is_dir() and not (origin / path / ".git").exists():
            continue
        try:
            _bring(origin, top, path, commit, discard=discard)
        except GitError as error:
            message = f"the submodule {path} cannot be checked out at {commit[:12]}"
            fix = "Run `git submodule update --init --recursive` in your checkout."
            raise GateworkError("workspace", f"{message}\n{error.message}", fix) from error
        check_out(origin / path, top / path, discard=discard)


def half_made(top: Path) -> list[str]:
    """What is in the submodules that were cloned and never checked out, as a kill leaves them."""
    return [
        way + entry.name
        for way, inner in Leftovers(top).everywhere()
        if way and (inner.top / ".git").is_dir() and not (inner.top / ".git/index").exists()
        for entry in inner.top.iterdir()
    ]


def with_own_commits(origin: Path, found: Leftovers) -> Iterator[str]:
    """The submodules that hold a commit which neither `origin` nor a remote is known to have."""
    for way, inner in found.everywhere():
        if way:
            git, theirs = Git(inner.top), origin / way
            tips = ("HEAD", "--branches", "--glob=refs/stas[h]")
            newest = git.ask("rev-list", "--max-count=20", *tips, "--not", "--remotes") or ""
            if not all(theirs.is_dir() and _has(Git(theirs), one) for one in newest.split()):
                yield way.rstrip("/")
