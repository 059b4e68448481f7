"""Telling git to merge items with gatework's driver."""

from __future__ import annotations

import json
import re
import shutil
from pathlib import Path, PurePosixPath

from gatework.install.plan import Plan
from gatework.support import layout
from gatework.support.git import Git

KEY, DRIVER = "merge.gatework.driver", "gatework merge-driver %O %A %B %P"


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
        driver = git.ask("config", "--local", "--get", KEY)
        if wanted and driver is None:
            plan.git.append((KEY, DRIVER))
        elif not wanted and driver == DRIVER:
            plan.git.append(("--unset-all", KEY))
