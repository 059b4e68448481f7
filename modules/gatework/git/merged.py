"""Whether a file differs from what some work left only by what a merge, rebase or squash added.

The work's own commits may be gone, and its version of the file with them. So the other branch's
changes are taken out of today's file again, and what remains must have the recorded hash.
"""

from pathlib import Path

from gatework.git import history, tree
from gatework.git.command import Git, GitError, names

_MOST_VERSIONS = 30  # of one file, to try as the one that the work was built on


def _text(git: Git, entry: str) -> str:
    return git.run("cat-file", "blob", entry.split()[1])


def _hash(git: Git, text: str) -> str:
    return git.run("hash-object", "--stdin", stdin=text).strip()


def _merge(git: Git, ours: str, ancestor: str, theirs: str) -> str:
    """Raises GitError on a conflict, and for a binary file."""
    import tempfile

    if ours == ancestor or theirs == ancestor:
        return theirs if ours == ancestor else ours
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in ("ours", "ancestor", "theirs")]
        for path, text in zip(paths, (ours, ancestor, theirs), strict=True):
            path.write_bytes(text.encode("utf-8", "surrogateescape"))
        return git.run("merge-file", "--stdout", *map(str, paths))


def _is_merge(git: Git, now: str, left: str, old: str, new: str) -> bool:
    """Whether `now` is `left` with the changes from `old` to `new`. Each is "MODE HASH"."""
    (mode, blob), (old_mode, new_mode) = left.split(), (old.split()[0], new.split()[0])
    if now.split()[0] != (new_mode if mode == old_mode else mode):
        return False
    try:
        today, was, became = (_text(git, entry) for entry in (now, old, new))
        ours = _text(git, left) if history.has(git, blob) else _merge(git, today, became, was)
        return _hash(git, ours) == blob and _merge(git, ours, was, became) == today
    except GitError:  # Or today's text is in no commit, and so came from no merge.
        return False


def _new_name(git: Git, path: str, old: str, new: str) -> str:
    options = ("-r", "-z", "--relative", "--name-status", "--find-renames", "--diff-filter=R")
    words = names(git.run("diff-tree", *options, old, new))
    return dict(zip(words[1::3], words[2::3], strict=True)).get(path, path)


def explains(
    root: Path, path: str, left: str | None, now: tree.Files, *, began: str | None, onto: str
) -> bool:
    """Whether the file is the work's version `left`, merged with what commit `onto` has gained.

    `began` is the commit that the work began on. If a rebase has replaced that, the work may have
    been built on any of the file's recent versions.
    """
    git = Git(root, GIT_LITERAL_PATHSPECS="1")
    if left is None:
        return False
    fork = began and git.ask("merge-base", "--end-of-options", began, onto)
    span = f"{fork}..{onto}" if fork else onto
    later = git.run("rev-list", f"--max-count={_MOST_VERSIONS}", span, "--", path).split()
    theirs, tried = tree.at(git, onto, path), set[str]()
    for commit in [fork, *later] if fork else later:
        old = tree.at(git, commit, path).get(path)
        if old is None or old in tried:
            continue
        tried.add(old)
        name = path if path in theirs else _new_name(git, path, commit, onto)
        new, today = (theirs or tree.at(git, onto, name)).get(name), now.get(name)
        # With no fork to go by, to undo work that restored an old version looks like a merge.
        if new and today and (fork or today != new) and _is_merge(git, today, left, old, new):
            return name == path or path not in now
    return False
