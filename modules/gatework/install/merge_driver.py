"""Telling git to merge items with gatework's driver."""

import json
import re
import shutil
from pathlib import Path, PurePosixPath

from gatework.git.command import Git
from gatework.install.plan import Plan
from gatework.support import layout

KEY = "merge.gatework.driver"
# Git takes any failure for a conflict, and what is in %A for the merge. If gatework is missing or
# broken, that would be our side alone, with no markers. So a failure that left %A as it was gets
# git's ordinary text merge.
DRIVER = (
    "ours=$(git hash-object --no-filters %A); "
    "gatework merge-driver %O %A %B %P || { "
    'test "$ours" = "$(git hash-object --no-filters %A)" && '
    "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B; "
    "} || exit 1"
)
EARLIER = ("gatework merge-driver %O %A %B %P",)  # as other versions of gatework set it


def attributes(work: str) -> list[str]:
    folder = re.sub(r"[*?\[\\!#]", r"\\\g<0>", PurePosixPath(work).as_posix())
    patterns = [f"{folder}/**/{name}" for name in ("WORK.md", "evidence/work.json")]
    quoted = (json.dumps(p, ensure_ascii=False) if re.search(r'[\s"]', p) else p for p in patterns)
    return [f"{pattern} merge=gatework" for pattern in quoted]


def clone(root: Path) -> Git | None:
    """git, if it is installed and the project is in a repository."""
    return Git(root) if shutil.which("git") and layout.repository_top(str(root)) else None


def sync(plan: Plan, *, wanted: bool = True) -> None:
    """git never shares a driver's command, so each clone needs its own. Another one is kept."""
    if git := clone(plan.root):
        git.run("rev-parse", "--git-dir")  # If git refuses the repository, say why, and early.
        driver = git.ask("config", "--local", "--get", KEY)
        if wanted and driver in (None, *EARLIER):
            plan.git.append((KEY, DRIVER))
        elif not wanted and driver in (DRIVER, *EARLIER):
            plan.git.append(("--unset-all", KEY))
