"""Where the product stands, read from the runs of its three cycles."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import files
from gatework.work import evidence, index, requests, store
from gatework.work.evidence import Json
from gatework.work.item import Item

DISCOVERY, ARCHITECT, CHANGE = CYCLES = ("discovery", "architect", "change")
APPROVED = "approved"
SCOPE, REPORT = "mvp_scope", "validation_report"
PUBLISHED = f"{evidence.FOLDER}/published.json"


class Run(NamedTuple):
    id: str
    cycle: str
    is_open: bool
    outcome: str | None
    row: index.Row

    @property
    def is_approved(self) -> bool:
        return not self.is_open and self.outcome == APPROVED


def _outcome(project: Project, row: index.Row) -> str | None:
    """From the closing record: anyone may edit the `outcome` in a run's frontmatter."""
    record = evidence.read((project.root / row.path).parent / evidence.CLOSING)
    return record.get("outcome") if record else None


def runs(project: Project, *cycles: str) -> list[Run]:
    """Oldest first."""
    found = [
        ((str(run["created"]), str(run["number"]).zfill(9)), row, run)
        for row in index.runs(project)
        if (run := row.run) and run["cycle"] in (cycles or CYCLES)
    ]
    return [
        Run(row.id, run["cycle"], not row.is_closed, _outcome(project, row), row)
        for _, row, run in sorted(found, key=lambda one: one[0])
    ]


def approved(project: Project, *cycles: str) -> list[Run]:
    return [run for run in runs(project, *cycles) if run.is_approved]


def load(project: Project, run: Run) -> Item:
    return store.load(project, run.row)


def answers(run: Item) -> dict[str, Any]:
    """The answers that count, by gate. Going back to a stage drops those of the later ones."""
    found: dict[str, Any] = {}
    for request in requests.of(run):
        if request.state == requests.ANSWERED:
            while request.question.key in found:
                found.popitem()
            found[request.question.key] = request.answer
    return found


def published(project: Project, run: Run) -> Json:
    """What an architect run published; empty if it has not yet."""
    return evidence.read((project.root / run.row.path).parent / PUBLISHED) or {}


def sealed(run: Item, name: str) -> Json:
    """A file of the run's evidence that must be there."""
    label = run.project.relative(run.folder / name)
    return evidence.parse(files.read_text(run.folder / name, label, evidence.LIMIT), label)


def document(project: Project, run: str, stage: str) -> Path:
    folder = project.config.settings["paths"]["product"]
    return files.inside(project.root, f"{folder}/{run}/{stage}.md")


def scope(project: Project) -> Path | None:
    """The MVP scope in force: discovery's, or that of the latest approved revision."""
    paths = (document(project, run.id, SCOPE) for run in approved(project, DISCOVERY, CHANGE)[::-1])
    return next((path for path in paths if path.is_file()), None)


def risks(run: Item) -> list[Json]:
    given = (answer for answer in answers(run).values() if isinstance(answer, dict))
    return [risk for answer in given for risk in answer.get("risks", [])]


def pivot(run: Item) -> Json | None:
    """The option that a person chose."""
    given = answers(run)
    choice = given.get("pivot_choice", {}).get("choice")
    options = given.get("pivot_options", {}).get("options", [])
    return next((option for option in options if option["name"] == choice), None)
