"""The whole audit: gatework's own findings, and those of features and plug-ins."""

from gatework.config import registry
from gatework.config.project import Project
from gatework.teams import audit
from gatework.teams.audit import Finding
from gatework.work.index import Row


def everything(project: Project, rows: list[Row]) -> list[Finding]:
    audits = [audit.of_items, *registry.every(project.config, "audit").values()]
    return [finding for find in audits for finding in find(project, rows)]
