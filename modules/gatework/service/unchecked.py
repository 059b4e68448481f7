"""Changes whose session ended before its checks did. They are named until the checks pass."""

import time

from gatework.config.project import Project
from gatework.engine.gates import GateReport
from gatework.support import cache, prose
from gatework.work import sessions

_LAST_PASS = "checks-passed"


def note_checked(project: Project, report: GateReport) -> None:
    """`checks_pass` has run to its end in this checkout."""
    if report.passed or report.has_only_known_failures:
        cache.save(str(project.root), _LAST_PASS, time.time())


def notice(project: Project, resumed: str | None) -> str:
    """`resumed` is a session that lives again, and counts as one that had ended."""
    last = cache.load(str(project.root), _LAST_PASS)
    changed = [
        file
        for state in sessions.all_here(project)
        if state.unchecked and not (isinstance(last, float) and last > state.unchecked.began)
        if state.session == resumed or not sessions.is_live(project, state.session)
        for file in state.unchecked.files
    ]
    if not changed:
        return ""
    named = prose.some(list(dict.fromkeys(changed)), 3)
    said = f"no whole run of the checks has passed since a session changed {named}"
    return f"gatework: {said}. Run `gatework check`."
