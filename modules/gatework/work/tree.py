"""The working tree's content as git would store it, which evidence is bound to.

Changed files are hashed into a copy of git's index, so line-end conversion, modes and links come
out as a commit would give them, and nothing is written into `.git`.
"""

import os
import re
import shutil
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
        top = Path(layout.repository_top(str(project.root)) or "")
        return _read(project.root, worktrees.git_folder(top), outside_work(project), {})
    with tempfile.TemporaryDirectory() as scratch:  # An empty repository gives git's rules.
        Git(Path(scratch)).run("init", "--quiet", "--bare", "--template=")
        env = {"GIT_DIR": scratch, "GIT_WORK_TREE": str(project.root)}
        return _read(project.root, Path(scratch), outside_work(project), env)


def _read(folder: Path, git_folder: Path, pathspec: list[str], env: dict[str, str]) -> Tree:
    git = Git(folder, **env)
    changes = ("diff-files", "--name-status", "--relative", "--ignore-submodules", "-z")
    others = ("ls-files", "--others", "--exclude-standard", "-z")
    started = [git.start(*command, *pathspec) for command in (_LIST, changes, others)]
    listing, changed, untracked = (git.finish(process) for process in started)
    states = dict(zip(names(changed)[1::2], names(changed)[::2], strict=True))
    nested = [path.rstrip("/") for path in names(untracked) if path.endswith("/")]
    new = {path for path in names(untracked) if not path.endswith("/")}
    # Git does not look at files marked assume-unchanged (lower case) or skip-worktree (S).
    hidden = [
        path
        for tag, path in re.findall(r"\0([a-zS]) [^\t]*\t([^\0]*)", f"\0{listing}")
        if tag not in "Ss" or os.path.lexists(folder / path)
    ]
    if states or new or hidden:
        with tempfile.TemporaryDirectory() as scratch:
            if (
                git_folder / "index"
            ).exists():  # The copy keeps its time, or git trusts it wrongly.
                shutil.copy2(git_folder / "index", f"{scratch}/index")
            copy = Git(folder, **env, GIT_INDEX_FILE=f"{scratch}/index")
            deleted = {path for path, state in states.items() if state == "D"}
            for flags, paths in (
                ("--no-assume-unchanged", hidden),
                ("--no-skip-worktree", hidden),
                ("--force-remove", deleted),
                ("--add --remove --replace --info-only", {*states, *hidden} - deleted | new),
            ):
                if paths:
                    listed = "".join(f"{path}\0" for path in sorted(paths))
                    copy.run("update-index", *flags.split(), "-z", "--stdin", stdin=listed)
            listing = copy.run(*_LIST, *pathspec)
    entries = (entry.partition("\t") for entry in listing.split("\0")[:-1])
    files = {path: blob[2:-2] for blob, _, path in entries}
    if f" {_SUBMODULE} " in listing:
        nested += [path for path, blob in files.items() if blob.startswith(_SUBMODULE)]
    for path in nested:
        inner = folder / path
        if (inner / ".git").exists():
            files.pop(path, None)
            if not worktrees.is_linked(inner):  # Another worktree holds other work.
                tree = _read(inner, worktrees.git_folder(inner), [], {})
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
