"""The working tree's content as git would store it, which evidence is bound to.

Changed files are hashed into a scratch index, so line-end conversion, modes and links come out
as a commit would give them, and nothing is written into `.git`.
"""

import os
import re
import tempfile
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from gatework.config.project import Project
from gatework.support import cache, hashing, layout, worktrees
from gatework.support.git import Git, names

Files = dict[str, str]  # by path from the root: mode and blob ID
_SUBMODULE = "160000"
_LIST = ("ls-files", "--stage", "-v", "-z")
_KEPT_MANIFESTS = 12


class Tree(NamedTuple):
    files: Files
    untracked: frozenset[str]

    def without(self, byproducts: Files, paths: Sequence[str] = ()) -> Files:
        """The files that count. A by-product counts once something else has changed it."""
        files = dict(self.files)
        for path, blob in byproducts.items():
            if files.get(path) == blob:
                del files[path]
        globs = [path.removeprefix("./").rstrip("/") for path in paths]
        if not globs or "." in globs:
            return files
        globs += [g.replace("**/", "") for g in globs] + [f"{glob}/*" for glob in globs]
        return {p: blob for p, blob in files.items() if any(fnmatchcase(p, g) for g in globs)}


def digest(files: Files) -> str:
    return hashing.of_text("\0".join([f"{path}\0{files[path]}" for path in sorted(files)]))


def differing(before: Files, after: Files) -> list[str]:
    return sorted({path for path, _ in before.items() ^ after.items()})


def in_git(project: Project) -> bool:
    top = layout.repository_top(str(project.root))
    if top is None or Path(top) == project.root:
        return top is not None
    return Git(project.root).ask("check-ignore", "--quiet", "--no-index", str(project.root)) is None


def outside_work(project: Project) -> list[str]:
    """A pathspec for the project without gatework's own files and Claude Code's local settings."""
    left_out = (project.relative(project.work), layout.STATE, ".claude/settings.local.json")
    return ["--", ".", *(f":(exclude,literal){path}" for path in left_out)]


def read(project: Project) -> Tree:
    if in_git(project):
        return _read(Git(project.root), outside_work(project))
    with tempfile.TemporaryDirectory() as scratch:  # An empty repository gives git's rules.
        Git(Path(scratch)).run("init", "--quiet", "--bare", "--template=")
        env = {"GIT_DIR": scratch, "GIT_WORK_TREE": str(project.root)}
        return _read(Git(project.root, **env), outside_work(project))


def _parsed(listing: str) -> Files:
    entries = (entry.partition("\t") for entry in listing.split("\0")[:-1])
    return {path: blob[2:-2] for blob, _, path in entries}


def _hashed(git: Git, paths: set[str], staged: Files) -> Files:
    """Those files as `git add` would store them. What is staged has a say in mode and line ends."""
    with tempfile.TemporaryDirectory() as scratch:
        own = Git(git.folder, **git.own_env, GIT_INDEX_FILE=f"{scratch}/index")
        if known := "".join(f"{staged[p]}\t{git.prefix}{p}\0" for p in paths if p in staged):
            own.run("update-index", "-z", "--index-info", stdin=known)
        flags = ("--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
        own.run("update-index", *flags, stdin="".join(f"{path}\0" for path in sorted(paths)))
        return _parsed(own.run(*_LIST))


def _read(git: Git, pathspec: list[str]) -> Tree:
    folder = git.folder
    changes = ("diff-files", "--name-status", "--relative", "--ignore-submodules", "-z")
    others = ("ls-files", "--others", "--exclude-standard", "-z")
    started = [git.start(*command, *pathspec) for command in (_LIST, changes, others)]
    files = _parsed(listing := git.finish(started[0]))
    # Git does not look at files marked assume-unchanged (lower case) or skip-worktree (S).
    hidden = [
        path
        for tag, path in re.findall(r"\0([a-zS]) [^\t]*\t([^\0]*)", f"\0{listing}")
        if tag not in "Ss" or os.path.lexists(folder / path)
    ]
    changed, untracked = (names(git.finish(process)) for process in started[1:])
    states = dict(zip(changed[1::2], changed[::2], strict=True))
    nested = [path.rstrip("/") for path in untracked if path.endswith("/")]
    new = {path for path in untracked if not path.endswith("/")}
    present = {*hidden, *new, *(path for path, state in states.items() if state != "D")}
    hashed = _hashed(git, present, files) if present else {}
    for path in (*states, *hidden):
        files.pop(path, None)
    files |= hashed
    if f" {_SUBMODULE} " in listing:
        nested += [path for path, blob in files.items() if blob.startswith(_SUBMODULE)]
    for path in nested:
        inner = folder / path
        if (inner / ".git").exists():
            files.pop(path, None)
            if not worktrees.is_linked(inner):  # Another worktree holds other work.
                tree = _read(Git(inner), [])
                files.update({f"{path}/{name}": blob for name, blob in tree.files.items()})
                new.update(f"{path}/{name}" for name in tree.untracked)
    return Tree(files, frozenset(new))


def byproducts(project: Project) -> Files:
    """The untracked files that gatework's own runs of command gates made."""
    found = cache.load(str(project.root), "byproducts")
    return found if isinstance(found, dict) else {}


def note_byproducts(project: Project, made: Files, now: Tree) -> None:
    known = {path: blob for path, blob in byproducts(project).items() if path in now.files}
    cache.save(str(project.root), "byproducts", known | made)


def keep(project: Project, files: Files) -> str:
    """The digest of `files`. The list is cached, so that a lapse can name what changed."""
    name, folder = digest(files), project.state / "cache" / "trees"
    if not (folder / name).exists():
        cache.save(str(project.root), f"trees/{name}", files)
        kept = sorted(folder.glob("[!.]*"), key=lambda path: layout.signature(str(path)))
        for old in kept[:-_KEPT_MANIFESTS]:
            old.unlink(missing_ok=True)
    return name


def kept(project: Project, name: str) -> Files | None:
    found = cache.load(str(project.root), f"trees/{name}")
    return found if isinstance(found, dict) else None
