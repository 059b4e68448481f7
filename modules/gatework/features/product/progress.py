"""Where the product stands, read from the runs of its cycles."""

from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.evidence import requests
from gatework.support import files, sealed
from gatework.support.sealed import Json
from gatework.work import index, store
from gatework.work.item import CLOSING, EVIDENCE, Item

DISCOVERY, ARCHITECT, CHANGE = "discovery", "architect", "change"
STORY_APPROVAL = "story-approval"  # asks again about the stories of a run that was cancelled
ABOUT_STORIES = (ARCHITECT, STORY_APPROVAL)
CYCLES = (DISCOVERY, CHANGE, *ABOUT_STORIES)
APPROVED, REJECTED = "approved", "rejected"
SCOPE, REPORT = "mvp_scope", "validation_report"
PUBLISHED = f"{EVIDENCE}/published.json"
FROZEN = f"{EVIDENCE}/diff.json"


class ProductRun(NamedTuple):
    id: str
    cycle: str
    is_open: bool
    outcome: str | None
    row: index.Row

    @property
    def is_approved(self) -> bool:
        return not self.is_open and self.outcome == APPROVED


def _evidence(project: Project, row: index.Row, name: str) -> Json:
    return sealed.read((project.root / row.path).parent / name) or {}


def _outcome(project: Project, row: index.Row) -> str | None:
    """From the closing record: anyone may edit the `outcome` in a run's frontmatter."""
    return _evidence(project, row, CLOSING).get("outcome")


def runs(project: Project, *cycles: str) -> list[ProductRun]:
    """Oldest first."""
    return [
        ProductRun(row.id, run["cycle"], not row.is_closed, _outcome(project, row), row)
        for row in index.runs(project)
        if (run := row.run) and run["cycle"] in (cycles or CYCLES)
    ]


def approved(project: Project, *cycles: str) -> list[ProductRun]:
    """The discovery, and then the others, oldest first."""
    found = (run for run in runs(project, *cycles) if run.is_approved)
    return sorted(found, key=lambda run: run.cycle != DISCOVERY)


def awaiting_architect(project: Project) -> list[ProductRun]:
    """The approved discovery and changes that no architect run has yet published work on."""
    waiting = approved(project, DISCOVERY, CHANGE)
    for run in runs(project, ARCHITECT):
        if waiting and published(project, run):
            dealt_with = (load(project, run).read_evidence(FROZEN) or {}).get("after", ())
            waiting = [one for one in waiting if one.id not in dealt_with]
    return waiting


def load(project: Project, run: ProductRun) -> Item:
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


def last_list(run: Item, field: str) -> tuple[str, list[Any]]:
    """The last gate whose answer fills this list, and the list. A blank one keeps the earlier.

    Both are empty if no answer has the list at all.
    """
    given = answers(run).items()
    lists = [(stage, one[field]) for stage, one in given if isinstance(one, dict) and field in one]
    filled = [(stage, entries) for stage, entries in lists if entries]
    return (filled or lists or [("", [])])[-1]


def published(project: Project, run: ProductRun) -> Json:
    """What an architect run published; empty if it has not yet."""
    return _evidence(project, run.row, PUBLISHED)


def evidence_of(run: Item, name: str) -> Json:
    """A file of the run's evidence that must be there."""
    label = run.project.relative(run.folder / name)
    return sealed.parse(files.read_text(run.folder / name, label, sealed.LIMIT), label)


def document(project: Project, run: str, stage: str) -> Path:
    folder = project.config.settings.paths.product
    return files.inside(project.root, f"{folder}/{run}/{stage}.md")


def text_of(project: Project, run: str, stage: str) -> str | None:
    """A run's document. None if it is missing, or is a link to some other file."""
    path = document(project, run, stage)
    if not path.is_file() or path.parts[-2:] != (run, f"{stage}.md"):
        return None
    return files.read_text(path, project.relative(path))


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
