"""A line each on what `status` and a new session should know beyond the items in progress."""

from gatework.config import registry
from gatework.config.project import Project
from gatework.running import activity
from gatework.running.timings import Timings
from gatework.support import prose
from gatework.work import index
from gatework.work.index import Row


def _is_unfinished(project: Project, run: Row) -> bool:
    """Also where an effect that follows the run's last transition, such as a commit, failed."""
    return not run.is_closed or project.deferred_effects(run.id).exists()


def _last_failures(project: Project) -> list[str]:
    """It may have ended in the background, with nobody there."""
    command = project.config.settings.test_command
    failing = Timings.of(project, command).failing_files if command else ()
    said = f"When `{prose.clip(command, 80)}` last ran, tests newly failed in"
    return [f"{said} {prose.some(list(failing), 3)}."] if failing else []


def of(project: Project, rows: list[Row]) -> list[str]:
    notices = registry.every(project.config, "notice").values()
    lines = [line for notice in notices if (line := notice(project, rows))]
    if unfinished := [
        f"{row.id} ({row.run['cycle']})"
        for row in index.runs(project)
        if row.run and not row.run["parent"] and _is_unfinished(project, row)
    ]:
        lines.append(f"Unfinished runs, for `gatework advance`: {prose.some(unfinished, 3)}.")
    lines += list(map(str, activity.under_way(project))) or _last_failures(project)
    if broken := [row.path for row in rows if row.is_broken]:
        lines.append(f"Unreadable: {prose.some(broken, 3)} (`gatework list` says why).")
    return lines
