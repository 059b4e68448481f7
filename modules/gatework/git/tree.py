"""The working tree's content as git would store it, which evidence is bound to.

Changed files are hashed into a scratch index, so line-end conversion, modes and links come out
as a commit would give them, and nothing is written into `.git`.
"""

import contextlib
import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from gatework import agents
from gatework.config.project import Project
from gatework.git.command import Git, names
from gatework.support import cache, hashing, layout, stamps, worktrees

Files = dict[str, str]  # by path from the root: mode and blob ID
SUBMODULE = "160000"  # the mode of a link to another repository's commit
_LIST = ("ls-files", "--stage", "-v", "-z")
_KEPT_MANIFESTS = 12
_LARGE = 4 * 1024 * 1024  # bytes; the hash of such a file is kept while the file stays the same


class Tree(NamedTuple):
    files: Files
    untracked: frozenset[str]
    nested: tuple[str, ...] = ()  # the repositories inside this one
    unstaged: frozenset[str] = frozenset()  # the files whose content git may not have

    def without(self, byproducts: Files, paths: Sequence[str] = ()) -> Files:
        """The files that count. A by-product counts once something else has changed it."""
        files = dict(self.files)
        for path, blob in byproducts.items():
            if files.get(path) == blob:
                del files[path]
        return {path: files[path] for path in matching(files, paths)} if paths else files


def matching(files: Iterable[str], paths: Sequence[str]) -> list[str]:
    """Those that a gate's `paths` name: files, folders or globs. With none, all of them."""
    globs = [path.removeprefix("./").rstrip("/") for path in paths]
    if not globs or {".", ""} & set(globs):
        return list(files)
    globs += [g.replace("**/", "") for g in globs] + [f"{glob}/*" for glob in globs]
    return [file for file in files if any(fnmatchcase(file, glob) for glob in globs)]


_last_digest: list[tuple[Files, str]] = []  # One step asks for the same several times.


def digest(files: Files) -> str:
    for known, found in _last_digest:
        if known == files:
            return found
    found = hashing.of_text("\0".join([f"{path}\0{files[path]}" for path in sorted(files)]))
    _last_digest[:] = [(dict(files), found)]
    return found


def differing(before: Files, after: Files) -> list[str]:
    return sorted({path for path, _ in before.items() ^ after.items()})


def in_git(project: Project) -> bool:
    top = layout.repository_top(str(project.root))
    if top is None or Path(top) == project.root:
        return top is not None
    return Git(project.root).ask("check-ignore", "--quiet", "--no-index", str(project.root)) is None


def outside_work(project: Project) -> list[str]:
    """A pathspec for the project without gatework's own files and agents' local settings."""
    left_out = [project.relative(project.work), layout.STATE]
    left_out += filter(None, (agent.local_settings_file for agent in agents.every()))
    return ["--", ".", *(f":(exclude,literal){path}" for path in left_out)]


def read(project: Project) -> Tree:
    if in_git(project):
        return _read(project, Git(project.root), outside_work(project))
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:  # An empty repository gives git's rules.
        Git(Path(scratch)).run("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
        env = {"GIT_DIR": scratch, "GIT_WORK_TREE": str(project.root)}
        return _read(project, Git(project.root, **env), outside_work(project))


def at(git: Git, commit: str | None, *paths: str) -> Files:
    """The files of a commit, or those of `paths` that it has."""
    listing = git.run("ls-tree", "-r", "-z", commit, "--", *paths) if commit else ""
    entries = (entry.partition("\t") for entry in names(listing))
    return {path: " ".join(about.split()[::2]) for about, _, path in entries}


def _parsed(listing: str) -> Files:
    entries = (entry.partition("\t") for entry in listing.split("\0")[:-1])
    return {path: blob[2:-2] for blob, _, path in entries}


def hashed(git: Git, paths: set[str], staged: Files, *, write: bool = False) -> Files:
    """Those files as `git add` would store them. What is staged has a say in mode and line ends."""
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        own = Git(git.folder, **git.own_env, GIT_INDEX_FILE=f"{scratch}/index")
        if known := "".join(f"{staged[p]}\t{git.prefix}{p}\0" for p in paths if p in staged):
            own.run("update-index", "-z", "--index-info", stdin=known)
        flags = ["--add", "--remove", "--replace", "-z", "--stdin"]
        flags = flags if write else ["--info-only", *flags]
        own.run("update-index", *flags, stdin="".join(f"{path}\0" for path in sorted(paths)))
        return _parsed(own.run(*_LIST))


def _blobs(project: Project, git: Git, paths: set[str], staged: Files) -> Files:
    """The same as `hashed`, which is asked about a large file only once."""
    clock, places = stamps.Clock(), {path: f"{git.folder}/{path}" for path in paths}
    large = {
        path: stamps.of(place)
        for path, place in places.items()
        if sum(layout.signature(place)[2:3]) >= _LARGE
    }
    saved = cache.load(str(project.root), "blobs") if large else None
    known = saved if isinstance(saved, dict) else {}
    found = {p: known[places[p]][1] for p in large if known.get(places[p], [None])[0] == large[p]}
    if left := paths - found.keys():
        found |= hashed(git, left, staged)
    if fresh := [p for p in left & large.keys() & found.keys() if clock.trusts(large[p])]:
        known |= {places[path]: (large[path], found[path]) for path in fresh}
        cache.save(str(project.root), "blobs", known)
    return found


def _repositories_under(folder: Path, ignored: str) -> list[str]:
    """An ignored folder that is a repository, or the repositories straight inside it."""
    if (folder / ignored / ".git").exists():
        return [ignored]
    with contextlib.suppress(OSError):
        inside = os.listdir(base := f"{folder}/{ignored}")
        return [f"{ignored}/{name}" for name in inside if os.path.isdir(f"{base}/{name}/.git")]
    return []


def _read(project: Project, git: Git, pathspec: list[str]) -> Tree:
    folder, listing = git.folder, git.start(*_LIST, *pathspec)
    states = git.uncommitted("--ignored=matching", "--ignore-submodules=all", *pathspec)
    files = _parsed(listed := git.finish(listing))
    # Git does not look at files marked assume-unchanged (lower case) or skip-worktree (S).
    hidden = [
        path
        for tag, path in re.findall(r"\0([a-zS]) [^\t]*\t([^\0]*)", f"\0{listed}")
        if tag not in "Ss" or os.path.lexists(folder / path)
    ]
    folders = {path.rstrip("/"): state for path, state in states.items() if path.endswith("/")}
    new = {path for path, state in states.items() if state == "??" and not path.endswith("/")}
    changed = {path for path, state in states.items() if state[1] not in " ?!"}
    present = {
        *hidden,
        *new,
        *(path for path in changed if states[path][1] != "D" or "U" in states[path]),
    }
    unstaged = _blobs(project, git, present, files)
    for path in (*changed, *hidden):
        files.pop(path, None)
    files |= unstaged
    ignored = [
        found
        for path, state in folders.items()
        if state == "!!" and not _is_left_out(path, pathspec)
        for found in _repositories_under(folder, path)
    ]
    candidates = [*ignored, *(path for path, state in folders.items() if state == "??")]
    if f" {SUBMODULE} " in listed:
        candidates += [path for path, blob in files.items() if blob.startswith(SUBMODULE)]
    nested = []
    for path in candidates:
        inner = folder / path
        if (inner / ".git").exists():
            files.pop(path, None)
            if not worktrees.is_linked(inner):  # Another worktree holds other work.
                tree = _read(project, Git(inner), [])
                files.update({f"{path}/{name}": blob for name, blob in tree.files.items()})
                new.update(f"{path}/{name}" for name in tree.untracked)
                nested += [path, *(f"{path}/{name}" for name in tree.nested)]
    return Tree(files, frozenset(new), tuple(nested), frozenset(unstaged))


def _is_left_out(path: str, pathspec: list[str]) -> bool:
    """Git lists an ignored folder even where the pathspec excludes it."""
    return f":(exclude,literal){path}" in pathspec


def unmatched(code: Tree, paths: Sequence[str]) -> list[str]:
    """Those of a gate's `paths` that name no file."""
    return [path for path in paths if not code.without({}, [path])]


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
            with contextlib.suppress(OSError):  # It is in use, and goes the next time.
                old.unlink()
    return name


def kept(project: Project, name: str) -> Files | None:
    found = cache.load(str(project.root), f"trees/{name}")
    return found if isinstance(found, dict) else None
