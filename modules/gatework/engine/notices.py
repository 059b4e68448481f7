"""A line each on what `status` and a new session should know beyond the items in progress."""

from __future__ import annotations

from gatework.config.project import Project
from gatework.support import prose
from gatework.work import checkpoints, index, triage
from gatework.work.index import Row

_FEEDBACK = "feedback:"


def triage_due(project: Project) -> str | None:
    """A line, if the untriaged observations have reached their threshold."""
    limit = project.config.thresholds["pending_observations"]
    total = sum(filter(None, triage.pending(project).values())) if limit else 0
    said = f"{prose.count(total, 'observation')} to triage: gatework run observation-triage"
    return said if 0 < limit <= total else None


def _is_open_feedback(row: Row) -> bool:
    return not row.is_closed and any(label.lower().startswith(_FEEDBACK) for label in row.labels)


def of(project: Project, rows: list[Row]) -> list[str]:
    runs, lines = index.runs(project), []
    if checkpoint := checkpoints.latest(runs):
        lines.append(f"Latest checkpoint: {checkpoints.path_of(checkpoint)}")
    if going := [
        f"{row.id} ({row.run['cycle']})"
        for row in runs
        if row.run and not row.run["parent"] and (not row.is_closed or _owes(project, row))
    ]:
        lines.append(f"Unfinished runs, for `gatework advance`: {prose.some(going, 3)}.")
    if due := triage_due(project):
        lines.append(due)
    if feedback := [row.id for row in rows if _is_open_feedback(row)]:
        lines.append(f"Open feedback: {prose.some(feedback, 3)}.")
    if broken := [row.path for row in rows if row.is_broken]:
        lines.append(f"Unreadable: {prose.some(broken, 3)} (`gatework list` says why).")
    return lines


def _owes(project: Project, run: Row) -> bool:
    """Whether an effect that follows the run's last transition, such as a commit, has failed."""
    return project.deferred_effects(run.id).exists()
