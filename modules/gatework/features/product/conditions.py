"""What must hold before a cycle may start. Each function says why not, or returns None."""

from __future__ import annotations

from gatework.config.project import Project
from gatework.features.product import chains, diff, feedback, progress, risks, stories
from gatework.features.product.chains import CAPABILITY, FUNCTIONAL
from gatework.features.product.progress import DISCOVERY
from gatework.work import index


def busy(project: Project, cycle: str) -> str | None:
    for run in progress.runs(project, cycle):
        if run.is_open:
            return f"{run.id} is not finished: `gatework advance {run.id}`"
    return None


def discovered(project: Project) -> str | None:
    for run in progress.approved(project, DISCOVERY):
        return f"{run.id} ended in a go; to alter the product, use `gatework run change`"
    return None


def undiscovered(project: Project) -> str | None:
    if progress.approved(project, DISCOVERY):
        return None
    first = "no discovery has ended in an approved go: `gatework run discovery --input idea=…`"
    return busy(project, DISCOVERY) or first


def no_functional_capability(project: Project) -> str | None:
    if FUNCTIONAL in map(chains.subtype, chains.load(project).current(CAPABILITY)):
        return None
    return "no current capability is functional"


def no_scope(project: Project) -> str | None:
    if progress.scope(project):
        return None
    for run in progress.approved(project, DISCOVERY):
        return f"{project.relative(progress.document(project, run.id, progress.SCOPE))} is missing"
    return "there is no approved MVP scope"


def nothing_to_do(project: Project) -> str | None:
    rows = index.items(project)
    if any(diff.compute(chains.load(project), stories.load(project, rows))):
        return None
    if feedback.unsettled(rows) or risks.new(project):
        return None
    return "nothing to do: the diff is empty and no feedback is open"
