"""The other checkouts of this clone, read from git's files: a hook has no time to run git."""

import contextlib
import os
from pathlib import Path

from gatework.support.layout import repository_top


def _follow(file: Path) -> Path:
    target = os.fsdecode(file.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
    return Path(os.path.realpath(file.parent / target))


def git_folder(top: Path) -> Path:
    """Where the checkout at `top` keeps its HEAD and index."""
    return _follow(top / ".git") if (top / ".git").is_file() else top / ".git"


def is_linked(top: Path) -> bool:
    """Whether `git worktree add` made the checkout at `top`."""
    return (git_folder(top) / "commondir").is_file()


def clone_folder(root: Path) -> Path | None:
    """gatework's folder inside git's, which all worktrees of this clone see; None outside git."""
    top = repository_top(str(root))
    if top is None:
        return None
    folder = git_folder(Path(top))
    common = _follow(folder / "commondir") if is_linked(Path(top)) else folder
    return common / "gatework"


def shared_folder(root: Path) -> Path | None:
    """The clone's folder, if the clone has several worktrees."""
    folder = clone_folder(root)
    return folder if folder and (folder.parent / "worktrees").is_dir() else None


def is_read_only(folder: Path) -> bool:
    """Whether a sandbox, such as Codex's, keeps this process from writing in the clone's folder."""
    return not os.access(folder if folder.exists() else folder.parent, os.W_OK)


def siblings(root: Path) -> list[Path]:
    """This project's root in each other worktree."""
    shared, top = shared_folder(root), repository_top(str(root))
    if shared is None or top is None:
        return []
    tops = []
    with contextlib.suppress(FileNotFoundError):  # The last one has just been removed.
        for name in sorted(os.listdir(shared.parent / "worktrees")):
            with contextlib.suppress(OSError):  # It is being made, or removed.
                tops.append(_follow(shared.parent / "worktrees" / name / "gitdir").parent)
    if shared.parent.name == ".git":
        tops.append(shared.parent.parent)
    roots = [other / root.relative_to(top) for other in tops]
    return [other for other in roots if other != root and other.is_dir()]
