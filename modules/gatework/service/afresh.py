"""`check` answers only from runs made for it, though an agent may need several calls for them."""

from __future__ import annotations

import time
from collections.abc import Callable

from gatework.config.project import Project
from gatework.engine.gates import Report
from gatework.support import cache, files
from gatework.support.hashing import fingerprint
from gatework.work.sessions import Caller


def checked(
    project: Project, caller: Caller, what: str, evaluate: Callable[[float], Report]
) -> Report:
    """`evaluate` gets the time from which runs count. While one is under way, that time stays."""
    name = f"checks/{fingerprint([what, caller.session])}"
    began = cache.load(str(project.root), name)
    since = began if isinstance(began, float) else time.time()
    report = evaluate(since)
    if any(line.found.running for line in report.lines):
        cache.save(str(project.root), name, since)
    elif began is not None:
        files.remove(project.state / "cache" / name)
    return report
