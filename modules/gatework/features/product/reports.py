"""What a person reads before approving a product run."""

from __future__ import annotations

from gatework.checks import Mode
from gatework.engine import gates
from gatework.features.product import progress, publishing, stories, withdrawals, write_up
from gatework.features.product.document_effects import report
from gatework.support import prose
from gatework.work import sessions
from gatework.work.item import Item


def _edited_stories(run: Item) -> list[str]:
    """The plan has the stories as they were published, and an approval frees them as they are."""
    project, edited = run.project, []
    published = (run.read_evidence(progress.PUBLISHED) or {}).get("stories", [])
    for story, entry in stories.as_published(published, stories.load(project)):
        was = criteria = list(map(prose.one_line, entry.get("acceptance_criteria", [])))
        if not story.task:
            item = Item(project, (project.root / story.path).parent)
            criteria = [box.typed for box in item.deliverables]
        if (story.title, criteria) != (entry["title"], was):
            edited.append({"name": f"{story.id} {story.title}", "acceptance_criteria": criteria})
    return [write_up.page("edited_since_they_were_published", edited)] if edited else []


def of(run: Item) -> str | None:
    """Markdown; None for an item, or a run of another cycle."""
    cycle = run.meta.get("cycle")
    if not run.is_run or cycle not in progress.CYCLES:
        return None
    if cycle == progress.ARCHITECT and (
        plan := progress.text_of(run.project, run.id, publishing.PLAN)
    ):
        return "\n\n".join([*_edited_stories(run), plan])
    name = progress.REPORT if cycle == progress.DISCOVERY else f"{cycle}_report"
    # An effect only describes a change; the writer never sees this one.
    change = report(gates.context(run, sessions.PERSON, Mode.LOOK), name, withdrawals.shown(run))
    return next(iter(change.files.values()))
